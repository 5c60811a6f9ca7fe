"""Turns the Numba source into machine code that runs without Numba."""

import llvmlite.binding as llvm
import numba

from denoise_score.kernels.layout import SIGNATURES
from denoise_score.kernels.source.histogram import count_bins
from denoise_score.kernels.source.lanes import OPTIONS
from denoise_score.kernels.source.scales import sum_scales
from denoise_score.kernels.source.sums import sum_bands

_TYPES = {"i": numba.int64, "f": numba.float64}


def compile_kernels(machine: llvm.TargetMachine) -> bytes:
    """One object file that exports each kernel as a C function of the same name."""
    library = llvm.parse_assembly("")
    for kernel in (sum_bands, sum_scales, count_bins):
        signature = numba.void(*(_TYPES[code] for code in SIGNATURES[kernel.__name__]))
        compiled = numba.cfunc(signature, **OPTIONS)(kernel)
        module = llvm.parse_assembly(compiled.inspect_llvm())
        module.get_function(compiled.native_name).name = kernel.__name__
        library.link_in(module)
    # With all else private, the optimiser sees that no kernel raises and drops Numba's handlers.
    for symbol in (*library.functions, *library.global_variables):
        if not symbol.is_declaration and symbol.name not in SIGNATURES:
            symbol.linkage = "internal"
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(3))
    passes.getModulePassManager().run(library, passes)
    return bytes(machine.emit_object(library))
