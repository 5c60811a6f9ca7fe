"""The check that a plane of floats holds nothing huge, infinite or NaN."""

from typing import Any

import numpy as np

from denoise_score.engine.kernels.lanes import inlined, pointer_to


@inlined
def _find(plane: int, pixels: int, result: int, word: Any, all_but_sign: int) -> None:
    words, largest = pointer_to(plane, word), word(0)
    for i in range(pixels):
        largest = max(largest, word(words[i] & all_but_sign))
    pointer_to(result, word)[0] = largest


def find_largest(plane: int, pixels: int, pixel_bytes: int, result: int) -> None:
    """Write the largest magnitude, in the plane's own type.

    Without its sign, a float's bits order as an integer's do, with NaN above infinity.
    """
    if pixel_bytes == 4:
        _find(plane, pixels, result, np.int32, 2**31 - 1)
    else:
        _find(plane, pixels, result, np.int64, 2**63 - 1)
