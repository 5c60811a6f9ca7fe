"""Loads the kernels' machine code, and compiles it first if no copy is stored.

Numba's own cache would cost every run half a second of imports, is tied to one CPU model and
needs a writable folder. This one is a plain object file for a whole family of CPUs.
"""

import contextlib
import ctypes
import functools
import hashlib
import itertools
import logging
import os
import platform
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm

from denoise_score.engine.layout import FEWEST_LANES, LANES_VARIABLE, MOST_LANES, SIGNATURES

_HERE = Path(__file__).parent
_STORES = (_HERE / "__pycache__", Path(os.path.expanduser("~/.cache/denoise-score")))
_C_TYPES: dict[str, Any] = {"i": ctypes.c_int64, "f": ctypes.c_double}
CODE_MARK = "machine code:"  # begins the compiler's one line of output

# From the most portable to the fastest, each with the features that it adds. NumPy needs the first.
_X86_FAMILIES = {
    "x86-64-v2": (),
    "x86-64-v3": ("avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe"),
    "x86-64-v4": ("avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"),
}
CPU_FAMILIES = tuple(_X86_FAMILIES) if platform.machine() in {"x86_64", "AMD64"} else ("generic",)

llvm.initialize_native_target()
llvm.initialize_native_asmprinter()


def host_family() -> str:
    """The fastest of CPU_FAMILIES that this machine's CPU can run."""
    features = llvm.get_host_cpu_features() if len(CPU_FAMILIES) > 1 else {}
    for family, faster in itertools.pairwise(CPU_FAMILIES):
        if not all(features.get(name) for name in _X86_FAMILIES[faster]):
            return family
    return CPU_FAMILIES[-1]


def lanes_of(family: str) -> int:
    """How many float64 values the kernels compute at once on this family."""
    return MOST_LANES if family == "x86-64-v4" else FEWEST_LANES


def target_machine(family: str) -> llvm.TargetMachine:
    """LLVM's description of a CPU family."""
    return llvm.Target.from_default_triple().create_target_machine(cpu=family, opt=3, jit=True)


def _file_name(family: str) -> str:
    digest = hashlib.sha256(f"{llvmlite.__version__} {llvm.get_default_triple()}".encode())
    for source in sorted([*_HERE.glob("kernels/*.py"), _HERE / "layout.py", _HERE / "compiler.py"]):
        digest.update(source.read_bytes())
    return f"kernels-{family}-{lanes_of(family)}-lanes-{digest.hexdigest()[:16]}.o"


def _compile(family: str) -> bytes:
    """Compile in another process, since Numba's settings are global and the caller may use it."""
    import subprocess

    settings = {key: value for key, value in os.environ.items() if not key.startswith("NUMBA_")}
    # The compiler optimises the whole once, so Numba need not optimise every part.
    path = os.pathsep.join(entry for entry in sys.path if isinstance(entry, str))  # as import does
    settings |= {"NUMBA_OPT": "0", "PYTHONPATH": path, LANES_VARIABLE: str(lanes_of(family))}
    command = [sys.executable, "-P", "-m", f"{__package__}.compiler", family]
    done = subprocess.run(command, env=settings, capture_output=True, check=False)
    # Start-up scripts and libraries may print too.
    found = re.search(rf"^{CODE_MARK}(\w+)\r?$".encode(), done.stdout, re.MULTILINE)
    if done.returncode or not found:
        raise RuntimeError(f"the kernels did not compile:\n{done.stderr.decode(errors='replace')}")
    return bytes.fromhex(found[1].decode())


def _sealed(name: str, code: bytes) -> bytes:
    """The code with a checksum behind it. LLVM would crash on a damaged file, or run it."""
    return code + hashlib.sha256(name.encode() + code).digest()


def machine_code(family: str) -> bytes:
    """The stored object file, made now if it is missing or damaged, and kept where possible."""
    name = _file_name(family)
    for store in _STORES:
        with contextlib.suppress(OSError):
            stored = (store / name).read_bytes()
            if stored == _sealed(name, code := stored[: -hashlib.sha256().digest_size]):
                return code

    logging.getLogger(__name__).info("compiling the kernels, once, in a few seconds")
    code = _compile(family)
    for store in _STORES:
        with contextlib.suppress(OSError):
            store.mkdir(parents=True, exist_ok=True)
            draft = store / f"{name}.{os.getpid()}"
            draft.write_bytes(_sealed(name, code))
            draft.replace(store / name)
            break
    return code


@functools.cache
def _engine(family: str) -> llvm.ExecutionEngine:
    """LLVM's loaded copy of the code. It is never freed, since it owns the kernels' memory."""
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine(family))
    engine.add_object_file(llvm.ObjectFileRef.from_data(machine_code(family)))
    engine.finalize_object()
    return engine


def load(family: str) -> dict[str, Callable[..., None]]:
    """The kernels by name. A call releases the GIL."""
    address_of = _engine(family).get_function_address
    return {
        name: ctypes.CFUNCTYPE(None, *(_C_TYPES[code] for code in codes))(address_of(name))
        for name, codes in SIGNATURES.items()
    }


if __name__ == "__main__":  # as the image is built
    for cpu_family in CPU_FAMILIES:
        machine_code(cpu_family)
