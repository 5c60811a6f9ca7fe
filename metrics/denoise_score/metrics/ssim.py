"""Structural similarity, of a plane or a volume."""

from collections import deque

from denoise_score.arrays import Plane
from denoise_score.engine.similarity import mean_ssim
from denoise_score.engine.window import Window, taps
from denoise_score.metrics.comparison import Comparison
from denoise_score.metrics.metric import Metric, bounded, mean
from denoise_score.metrics.ms_ssim import carries_ssim, shared_walk


def fast(given: Comparison) -> float:
    """The mean over all windows. A volume is read once, a window's depth of planes at a time."""
    window = Window(given.rules["ssim_window"] == "gaussian", given.data_range)
    if carries_ssim(given):
        x, y = given.first()
        return mean_ssim(window, [(x, y)], given.workers, known=given.shared(shared_walk)[0])
    slab: deque[tuple[Plane, Plane]] = deque(maxlen=1 if len(given) == 1 else taps(window.gaussian))
    layers = []
    for planes in given.each(lambda x, y: (x, y)):
        slab.append(planes)
        if len(slab) == slab.maxlen:
            layers.append(mean_ssim(window, slab, given.workers))
    return mean(layers)


def reference(given: Comparison) -> float:
    """By scikit-image."""
    from skimage.metrics import structural_similarity

    is_box = given.rules["ssim_window"] == "box"
    window = {"gaussian_weights": not is_box, "use_sample_covariance": is_box}
    return bounded(structural_similarity(*given.arrays, data_range=given.data_range, **window))


SSIM = Metric(
    "ssim", "SSIM", "scikit-image", fast, reference, uses_range=True, window=taps, deep_window=True
)
