"""Working memory that each thread keeps for the kernels.

Fresh memory is slow to touch, so using the same again saves up to a fifth of a run.
"""

import threading

import numpy as np

from denoise_score.arrays import Floats
from denoise_score.engine.layout import WORKSPACE

_LARGEST_KEPT = 2**22  # values
_this_thread = threading.local()


def room_for(purpose: str, size: int) -> tuple[Floats, int]:
    """At least `size` values, and their address, which starts a cache line.

    Very many are not kept, so hold the array for as long as the address is used.
    """
    kept: dict[str, tuple[Floats, int]] = vars(_this_thread)
    if purpose in kept and kept[purpose][0].size >= size:
        return kept[purpose]
    values = np.empty(size + 8)
    values = values[-values.ctypes.data % 64 // 8 :]
    if size <= _LARGEST_KEPT:
        kept[purpose] = values, values.ctypes.data
    return values, values.ctypes.data


def workspace() -> int:
    """The address of this thread's WORKSPACE."""
    return room_for("workspace", WORKSPACE)[1]
