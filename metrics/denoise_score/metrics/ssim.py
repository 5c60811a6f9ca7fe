"""Structural similarity, of a plane or a volume."""

from collections import deque

from denoise_score.arrays import Plane
from denoise_score.engine.similarity import mean_ssim
from denoise_score.engine.window import Window, taps
from denoise_score.metrics.comparison import Comparison
from denoise_score.metrics.metric import Metric, bounded, mean
from denoise_score.metrics.ms_ssim import carries_ssim, shared_walk


def fast(images: Comparison) -> float:
    """The mean over all windows. A volume is read once, a window's depth of planes at a time."""
    window = Window(images.rules["ssim_window"] == "gaussian", images.data_range)
    if carries_ssim(images):
        x, y = images.first()
        return mean_ssim(window, [(x, y)], images.workers, known=images.shared(shared_walk)[0])
    slab: deque[tuple[Plane, Plane]] = deque(
        maxlen=1 if len(images) == 1 else taps(window.gaussian)
    )
    layers = []
    for planes in images.each(lambda x, y: (x, y)):
        slab.append(planes)
        if len(slab) == slab.maxlen:
            layers.append(mean_ssim(window, slab, images.workers))
    return mean(layers)


def reference(images: Comparison) -> float:
    """By scikit-image."""
    from skimage.metrics import structural_similarity

    is_box = images.rules["ssim_window"] == "box"
    window = {"gaussian_weights": not is_box, "use_sample_covariance": is_box}
    return bounded(structural_similarity(*images.arrays, data_range=images.data_range, **window))


SSIM = Metric(
    "ssim", "SSIM", "scikit-image", fast, reference, uses_range=True, window=taps, deep_window=True
)
