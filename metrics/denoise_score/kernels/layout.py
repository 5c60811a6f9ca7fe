"""What the kernels and their Python callers must agree on."""

import math

import numpy as np

LANES = 4

# Pixel types that the kernels read as they are. A plane travels as (address, index in here).
PIXEL_TYPES = (np.uint8, np.uint16, np.int16, np.float32, np.float64)

# The pass of sums gives, for each band of rows, these totals.
BAND_ROWS = 16
TOTALS = ("x", "y", "xx", "yy", "xy", "squared error", "absolute error")

BINS = 256

BOX_TAPS = 7
GAUSSIAN_TAPS = 11
GAUSSIAN_SIGMA = 1.5
_BELL = [
    math.exp(-((tap - GAUSSIAN_TAPS // 2) ** 2) / (2 * GAUSSIAN_SIGMA**2))
    for tap in range(GAUSSIAN_TAPS)
]
GAUSSIAN = tuple(height / math.fsum(_BELL) for height in _BELL)

# Each kernel's arguments: i is a 64-bit integer or an address, f a float64.
SIGNATURES = {
    "sum_bands": "iiiii" + "ff" + "i",
    "sum_scales": "iiiiiiiii" + "ffffffff" + "ii",
    "count_bins": "iiii",
}
