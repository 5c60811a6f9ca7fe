"""The histogram behind Otsu's threshold."""

import numpy as np

from denoise_score.engine.kernels.lanes import pointer_to, scratch
from denoise_score.engine.kernels.pixels import read_run
from denoise_score.engine.layout import BINS

_RUN = 512


def count_bins(planes: int, pixels: int, bin_edges: int, bin_counts: int) -> None:
    """Count a plane's pixels into equal bins that span them. The last bin holds its upper edge."""
    edges, counts = pointer_to(bin_edges, np.float64), pointer_to(bin_counts, np.int64)
    low, span = edges[0], edges[BINS] - edges[0]
    run = scratch(_RUN)
    for start in range(0, pixels, _RUN):
        count = min(_RUN, pixels - start)
        read_run(planes, 0, start, count, run)
        for i in range(count):
            index = max(0, min(int((run[i] - low) / span * BINS), BINS - 1))
            if index > 0 and run[i] < edges[index]:
                index -= 1
            elif index < BINS - 1 and run[i] >= edges[index + 1]:
                index += 1
            counts[index] += 1
