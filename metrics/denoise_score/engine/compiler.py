"""Turns the Numba source into machine code that runs without Numba. The loader runs this."""

import sys

import llvmlite.binding as llvm
import numba

from denoise_score.engine.kernels.gains import sum_gains
from denoise_score.engine.kernels.histogram import count_bins
from denoise_score.engine.kernels.lanes import OPTIONS
from denoise_score.engine.kernels.largest import find_largest
from denoise_score.engine.kernels.scales import sum_scales
from denoise_score.engine.kernels.sums import sum_bands
from denoise_score.engine.layout import SIGNATURES
from denoise_score.engine.loader import CODE_MARK, target_machine

_TYPES = {"i": numba.int64, "f": numba.float64}

# No kernel raises. Numba's handlers all begin by taking the GIL, so with a trap in its place the
# optimiser drops them, and their calls into Python.
_NO_EXCEPTIONS = """
declare void @llvm.trap()
define void @numba_gil_ensure(ptr %state) {
  call void @llvm.trap()
  unreachable
}
"""


def compile_kernels(machine: llvm.TargetMachine) -> bytes:
    """One object file that exports each kernel as a C function of the same name."""
    library = llvm.parse_assembly(_NO_EXCEPTIONS)
    for kernel in (sum_bands, sum_scales, sum_gains, count_bins, find_largest):
        signature = numba.void(*(_TYPES[code] for code in SIGNATURES[kernel.__name__]))
        compiled = numba.cfunc(signature, **OPTIONS)(kernel)
        module = llvm.parse_assembly(compiled.inspect_llvm())
        module.get_function(compiled.native_name).name = kernel.__name__
        library.link_in(module)
    for symbol in (*library.functions, *library.global_variables):
        if not symbol.is_declaration and symbol.name not in SIGNATURES:
            symbol.linkage = "internal"
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(3))
    passes.getModulePassManager().run(library, passes)
    needed = [function.name for function in library.functions if function.is_declaration]
    if outside := [name for name in needed if not name.startswith("llvm.")]:
        raise RuntimeError(f"the kernels would need Numba's runtime: {outside}")
    return bytes(machine.emit_object(library))


if __name__ == "__main__":
    print(f"\n{CODE_MARK}{compile_kernels(target_machine(family=sys.argv[1])).hex()}", flush=True)
