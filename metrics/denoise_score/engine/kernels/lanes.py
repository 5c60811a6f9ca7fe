"""Teaches Numba one type, `Lanes`: four or eight float64 values that compute as one SIMD register.

With it the kernels do not depend on what a compiler chooses to vectorise.
"""

import operator
import os
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    intrinsic,
    lower_builtin,
    models,
    register_jitable,
    register_model,
    type_callable,
)

from denoise_score.engine.layout import FEWEST_LANES, LANES_VARIABLE

LANES = int(os.environ.get(LANES_VARIABLE, FEWEST_LANES))

Lanes: TypeAlias = Any
Pointer: TypeAlias = Any
Function = TypeVar("Function", bound=Callable[..., Any])

# No exceptions and no reference counting: the machine code runs without Numba's runtime.
OPTIONS = {"error_model": "numpy", "_nrt": False}

VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_INDEX = ir.IntType(32)


def inlined(function: Function) -> Function:
    """Compile a function into the kernels that call it."""
    return cast(Function, register_jitable(forceinline=True, **OPTIONS)(function))


def called(function: Function) -> Function:
    """Let the kernels call a function."""
    return cast(Function, register_jitable(**OPTIONS)(function))


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Lanes")


_lanes = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, VECTOR)


def shuffle(builder: Any, a: Any, b: Any, picks: list[int]) -> Any:
    """Emit a choice of lanes from a and b, with those of b numbered after those of a."""
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_INDEX, LANES), picks))


def _as_vector(builder: Any, value: Any) -> Any:
    if value.type == VECTOR:
        return value
    first = builder.insert_element(VECTOR(ir.Undefined), value, _INDEX(0))
    return shuffle(builder, first, first, [0] * LANES)


def _define(operation: Any, emit: Callable[[Any, Any, Any], Any]) -> None:
    """Let a binary operation take Lanes on both sides, or a float on one."""
    operands = [(_lanes, _lanes), (_lanes, types.float64), (types.float64, _lanes)]
    type_callable(operation)(lambda _: lambda a, b: _lanes if (a, b) in operands else None)
    for pair in operands:
        lower_builtin(operation, *pair)(
            lambda _, builder, __, args: emit(builder, *(_as_vector(builder, a) for a in args))
        )


FUSE = ["contract"]  # allows fused multiply-add, and no reordering
_define(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=FUSE))
_define(operator.iadd, lambda builder, a, b: builder.fadd(a, b, flags=FUSE))
_define(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=FUSE))
_define(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=FUSE))
_define(operator.truediv, lambda builder, a, b: builder.fdiv(a, b))
_define(max, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


def only_where(flags: Lanes, values: Lanes) -> Lanes:
    """The values where the flag is not 0, and 0 elsewhere, even in place of a NaN."""
    raise TypeError("only the kernels can call this")


_define(
    only_where,
    lambda builder, a, b: builder.select(builder.fcmp_ordered("!=", a, VECTOR(None)), b, a),
)

type_callable(abs)(lambda _: lambda a: _lanes if a == _lanes else None)


@lower_builtin(abs, _lanes)
def _absolute(_: Any, builder: Any, __: Any, args: Any) -> Any:
    kind = ir.FunctionType(VECTOR, [VECTOR])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fabs.v{LANES}f64")
    return builder.call(function, args)


def vector_at(builder: Any, pointer: Any, index: Any) -> Any:
    """Emit the address of `pointer[index : index + LANES]`."""
    return builder.bitcast(builder.gep(pointer, [index]), VECTOR.as_pointer())


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """The value in every lane."""
    return _lanes(types.float64), lambda _, builder, __, args: _as_vector(builder, args[0])


@intrinsic
def load(_: Any, pointer: Any, index: Any) -> Any:
    """The values `pointer[index : index + LANES]`."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.load(vector_at(builder, *args), align=8)

    return _lanes(pointer, types.intp), emit


@intrinsic
def store(_: Any, pointer: Any, index: Any, value: Any) -> Any:
    """Set `pointer[index : index + LANES]`."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> None:
        builder.store(args[2], vector_at(builder, *args[:2]), align=8)

    return types.void(pointer, types.intp, _lanes), emit


@intrinsic(prefer_literal=True)
def scratch(_: Any, size: Any) -> Any:
    """Room on the stack for a constant number of float64 values, aligned to a cache line."""

    def emit(_: Any, builder: Any, __: Any, ___: Any) -> Any:
        with builder.goto_entry_block():
            room = builder.alloca(ir.DoubleType(), size.literal_value)
        room.align = 64
        return room

    return types.CPointer(types.float64)(size), emit


@intrinsic
def pointer_to(_: Any, address: Any, dtype: Any) -> Any:
    """An address as a pointer to values of a NumPy type."""
    pointer = types.CPointer(dtype.instance_type)

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.inttoptr(args[0], context.get_value_type(pointer))

    return pointer(types.intp, dtype), emit


@intrinsic
def advanced(_: Any, pointer: Any, count: Any) -> Any:
    """The pointer to `pointer[count]`."""
    return pointer(pointer, types.intp), lambda _, builder, __, args: builder.gep(args[0], args[1:])


@intrinsic
def prefetch(_: Any, address: Any) -> Any:
    """Ask for the cache line at an address ahead of its use. Any address is safe."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> None:
        byte = cgutils.voidptr_t
        kind = ir.FunctionType(ir.VoidType(), [byte, _INDEX, _INDEX, _INDEX])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        read, into_outer_cache, data = _INDEX(0), _INDEX(2), _INDEX(1)
        builder.call(function, [builder.inttoptr(args[0], byte), read, into_outer_cache, data])

    return types.void(types.intp), emit
