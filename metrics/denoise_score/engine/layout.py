"""What the kernels and their Python callers must agree on."""

import math

import numpy as np

# How many float64 values compute as one. The compiler reads its number from this variable.
FEWEST_LANES, MOST_LANES = 4, 8
LANES_VARIABLE = "DENOISE_SCORE_COMPILED_LANES"

# Pixel types that the kernels read as they are. A plane is passed as (address, index in here).
PIXEL_TYPES = (np.uint8, np.uint16, np.int16, np.float32, np.float64)

# The pass of sums gives these totals for each band of so many pixels.
BAND_PIXELS = 2**14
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

# The windowed kernel gives these totals for each row of windows. The last two bound its rounding.
ROW_TOTALS = ("(1 - SSIM) / 2", "mean squares / variances", "mean squares")

# Under many gains it gives SSIM for each, after these totals that bound the rounding.
GAIN_BOUNDS = ("mean x²", "mean y²", "mean y² / (variance of y + C2 / greatest gain²)")

# How many float64 values of working memory it needs. A thread's stack may be too small for them.
WORKSPACE = 52 * 2**10

# Each kernel's arguments: i is a 64-bit integer or an address, f a float64.
SIGNATURES = {
    "sum_bands": "iiiifffi",
    "sum_scales": "i" * 15,
    "sum_gains": "i" * 10,
    "count_bins": "iiii",
    "find_largest": "iiii",
}
