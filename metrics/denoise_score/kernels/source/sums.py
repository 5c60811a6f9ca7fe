"""The one pass of sums behind every metric that has no window."""

import numpy as np

from denoise_score.kernels.layout import BAND_ROWS, LANES, TOTALS
from denoise_score.kernels.source.lanes import load, pointer_to, scratch, splat, store
from denoise_score.kernels.source.pixels import fill, read_run

_RUN = 512
_ROOM = _RUN + LANES
_RESULTS = len(TOTALS)


def sum_bands(
    planes: int,
    height: int,
    width: int,
    share: int,
    shares: int,
    centre_x: float,
    centre_y: float,
    results: int,
) -> None:
    """Write each band's TOTALS, lane by lane.

    The centres are pixel values. Taking them off keeps variances exact on offset data.
    """
    out = pointer_to(results, np.float64)
    run_x, run_y, is_pixel = scratch(_ROOM), scratch(_ROOM), scratch(_ROOM)
    fill(is_pixel, 0, _ROOM, 1.0)
    bands = (height + BAND_ROWS - 1) // BAND_ROWS
    for band in range(bands * share // shares, bands * (share + 1) // shares):
        sum_x = sum_y = sum_xx = sum_yy = sum_xy = squared = absolute = splat(0.0)
        start, stop = band * BAND_ROWS * width, min((band + 1) * BAND_ROWS, height) * width
        while start < stop:
            count = min(_RUN, stop - start)
            read_run(planes, 0, start, count, run_x)
            read_run(planes, 1, start, count, run_y)
            # Lanes past the last pixel get values that change no result.
            store(run_x, count, splat(centre_x))
            store(run_y, count, splat(centre_y))
            store(is_pixel, count, splat(0.0))
            for i in range(0, count, LANES):
                x, y = load(run_x, i), load(run_y, i)
                error = (x - y) * load(is_pixel, i)
                squared += error * error
                absolute += max(error, -1.0 * error)
                x, y = x - centre_x, y - centre_y
                sum_x += x
                sum_y += y
                sum_xx += x * x
                sum_yy += y * y
                sum_xy += x * y
            store(is_pixel, count, splat(1.0))
            start += count
        totals = (sum_x, sum_y, sum_xx, sum_yy, sum_xy, squared, absolute)
        for i, result in enumerate(totals):
            store(out, (band * _RESULTS + i) * LANES, result)
