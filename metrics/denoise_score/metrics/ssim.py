from collections import deque

from denoise_score.arrays import Plane
from denoise_score.kernels.similarity import mean_ssim
from denoise_score.kernels.window import Window, taps
from denoise_score.metrics.metric import Metric, bounded, mean
from denoise_score.metrics.ms_ssim import carries_ssim, shared_walk
from denoise_score.metrics.pair import Pair


def fast(pair: Pair) -> float:
    """Structural similarity (Wang, Bovik, Sheikh and Simoncelli, 2004).

    The mean, over the windows that fit inside the image, of
    (2 mx my + C1) (2 cov + C2) / ((mx² + my² + C1) (vx + vy + C2)), with C1 = (0.01 R)² and
    C2 = (0.03 R)². The window is a box of side 7 with sample covariance, or Wang's Gaussian.
    """
    window = Window(pair.gaussian_window, pair.data_range)
    if carries_ssim(pair):
        x, y = pair.first_planes
        return mean_ssim(window, [(x, y)], pair.workers, known=pair.shared(shared_walk)[0])
    slab: deque[tuple[Plane, Plane]] = deque(maxlen=1 if len(pair) == 1 else taps(window.gaussian))
    layers = []
    for planes in pair.each(lambda x, y: (x, y)):
        slab.append(planes)
        if len(slab) == slab.maxlen:
            layers.append(mean_ssim(window, slab, pair.workers))
    return mean(layers)


def reference(pair: Pair) -> float:
    from skimage.metrics import structural_similarity

    return bounded(
        structural_similarity(
            *pair.arrays,
            data_range=pair.data_range,
            gaussian_weights=pair.gaussian_window,
            use_sample_covariance=not pair.gaussian_window,
        )
    )


SSIM = Metric(
    "ssim", "SSIM", "scikit-image", fast, reference, uses_range=True, window=taps, deep_window=True
)
