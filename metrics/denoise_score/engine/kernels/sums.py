"""The one pass of sums behind every metric that has no window."""

import numpy as np

from denoise_score.engine.kernels.lanes import LANES, load, pointer_to, scratch, splat, store
from denoise_score.engine.kernels.pixels import fill, read_run
from denoise_score.engine.layout import BAND_PIXELS, MOST_LANES

_RUN = 512
_ROOM = _RUN + LANES


def sum_bands(
    planes: int,
    pixels: int,
    share: int,
    shares: int,
    centre_x: float,
    centre_y: float,
    scale_y: float,
    results: int,
) -> None:
    """Add each band's TOTALS to `results`, which is laid out as (total, band, MOST_LANES).

    The first five are of x - centre_x and scale_y (y - centre_y). Summing in runs, and then in
    bands, keeps every chain of additions short, and so their rounding small.
    """
    out = pointer_to(results, np.float64)
    run_x, run_y, is_pixel = scratch(_ROOM), scratch(_ROOM), scratch(_ROOM)
    fill(is_pixel, 0, _ROOM, 1.0)
    bands = (pixels + BAND_PIXELS - 1) // BAND_PIXELS
    start = bands * share // shares * BAND_PIXELS
    stop = min(bands * (share + 1) // shares * BAND_PIXELS, pixels)
    while start < stop:
        count = min(_RUN, stop - start)
        read_run(planes, 0, start, count, run_x)
        read_run(planes, 1, start, count, run_y)
        # Lanes past the last pixel get values that change no result.
        store(run_x, count, splat(centre_x))
        store(run_y, count, splat(centre_y))
        store(is_pixel, count, splat(0.0))
        sum_x = sum_y = sum_xx = sum_yy = sum_xy = squared = absolute = splat(0.0)
        for i in range(0, count, LANES):
            x, y = load(run_x, i), load(run_y, i)
            error = abs(x - y) * load(is_pixel, i)
            squared += error * error
            absolute += error
            x, y = x - centre_x, scale_y * (y - centre_y)
            sum_x += x
            sum_y += y
            sum_xx += x * x
            sum_yy += y * y
            sum_xy += x * y
        for i, total in enumerate((sum_x, sum_y, sum_xx, sum_yy, sum_xy, squared, absolute)):
            at = (i * bands + start // BAND_PIXELS) * MOST_LANES
            store(out, at, load(out, at) + total)
        start += count
