"""Turns plain Python on Lanes into straight machine code, one instruction for each operation.

A traced function runs once, as the kernels are compiled, so its loops and lists cost nothing. The
filters need this: they use every register, and run a third slower in the order that Numba gives.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from denoise_score.engine.kernels.lanes import FUSE, LANES, VECTOR, shuffle, vector_at


@dataclass(frozen=True)
class Value:
    """Lanes in a traced function."""

    builder: Any
    vector: Any

    def __add__(self, other: "Value") -> "Value":
        return Value(self.builder, self.builder.fadd(self.vector, other.vector, flags=FUSE))

    def times(self, factor: float, from_memory: bool = False) -> "Value":
        """The product. A factor that is read from memory each time takes no register."""
        builder, vector = self.builder, VECTOR([factor] * LANES)
        if from_memory:
            name = f"factor.{factor.hex()}"
            place = builder.module.globals.get(name) or cgutils.global_constant(
                builder.module, name, vector
            )
            vector = _VolatileLoad(builder.block, place)
            builder._insert(vector)
        return Value(builder, builder.fmul(self.vector, vector, flags=FUSE))


class _VolatileLoad(ir.LoadInstr):  # type: ignore[misc]
    """A load that the optimiser must leave where it is. llvmlite has no flag for that."""

    def descr(self, text: list[str]) -> None:
        text.append(f"load volatile {VECTOR}, ptr {self.operands[0].get_reference()}\n")


@dataclass(frozen=True)
class Memory:
    """A pointer in a traced function. Item i is the i-th Lanes from there."""

    builder: Any
    pointer: Any

    def _place(self, i: int) -> Any:
        return vector_at(self.builder, self.pointer, cgutils.intp_t(i * LANES))

    def __getitem__(self, i: int) -> Value:
        return Value(self.builder, self.builder.load(self._place(i), align=8))

    def __setitem__(self, i: int, value: Value) -> None:
        self.builder.store(value.vector, self._place(i), align=8)


def transposed(rows: Sequence[Value]) -> list[Value]:
    """The columns of LANES rows."""
    builder, lines = rows[0].builder, [row.vector for row in rows]
    # Swap the two off-diagonal quarters of each 2 x 2 square, then of each 4 x 4, and so on.
    for half in (1 << power for power in range(LANES.bit_length() - 1)):
        picks = [i + LANES - half if i & half else i for i in range(LANES)]
        for upper in (i for i in range(LANES) if not i & half):
            pair = lines[upper], lines[upper + half]
            lines[upper] = shuffle(builder, *pair, picks)
            lines[upper + half] = shuffle(builder, *pair, [pick + half for pick in picks])
    return [Value(builder, line) for line in lines]


def traced(function: Callable[..., None], *settings: Any) -> Any:
    """`function(*settings, *memories)` for the kernels, which call it with a tuple of pointers."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> None:
        pointers = cgutils.unpack_tuple(builder, args[0])
        function(*settings, *(Memory(builder, pointer) for pointer in pointers))

    return intrinsic(lambda _, pointers: (types.void(pointers), emit))
