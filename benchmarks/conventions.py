"""A baseline for each of the field's other conventions, and for masked SSIM, in float32.

Usage: conventions.py NAME PREDICTION TARGET MASK

The slow ones are timed on a part of the stack. It prints that part's score, the loop's time, and
how many such parts the stack has.
"""

import json
import sys
import time

import numpy as np
import tifffile

PLANES, ROWS = np.s_[:8], np.s_[:, :16]


def rmse():
    return lambda x, y, _: np.mean(
        [np.sqrt(np.mean((a - b) ** 2)) for a, b in zip(x, y, strict=True)]
    )


def si_ssim():
    from skimage.metrics import structural_similarity

    def of_plane(x, y):
        x, y = x - x.mean(), y - y.mean()
        return structural_similarity(x, y * (np.sum(x * y) / np.sum(y * y)), data_range=np.ptp(x))

    return lambda x, y, _: np.mean(list(map(of_plane, x, y)))


def ssim():
    from scipy.ndimage import minimum_filter
    from skimage.metrics import structural_similarity

    def score(targets, predictions, mask):
        inside = minimum_filter(mask, 7, mode="constant")
        maps = (
            structural_similarity(x, y, data_range=np.ptp(x[mask]), full=True)[1]
            for x, y in zip(targets, predictions, strict=True)
        )
        return np.mean([values[inside].mean() for values in maps])

    return score


def ri_ms_ssim():
    from careamics.metrics.metrics import multiscale_ssim

    return lambda x, y, _: multiscale_ssim(x[..., None], y[..., None])[0]


def micro_ms_ssim():
    from microssim import micro_multiscale_structural_similarity

    return lambda x, y, _: np.mean(micro_multiscale_structural_similarity(x, y))


def _over_frames_and_traces(metric):
    def score(x, y, _):
        frames, span = [side.reshape(len(side), -1) for side in (x, y)], float(np.ptp(x))
        both = frames, [side.T for side in frames]
        return np.mean(
            [np.mean([metric(*it, span) for it in zip(*own, strict=True)]) for own in both]
        )

    return score


def st_psnr():
    from skimage.metrics import peak_signal_noise_ratio

    return _over_frames_and_traces(
        lambda x, y, span: peak_signal_noise_ratio(x, y, data_range=span)
    )


def st_si_psnr():
    from careamics.metrics.metrics import scale_invariant_psnr

    return _over_frames_and_traces(
        lambda x, y, span: scale_invariant_psnr(x, y) + 20 * np.log10(span / np.ptp(x))
    )


# For each metric: what imports its package and gives its function, and the part to time it on.
BASELINES = {
    "rmse": (rmse, np.s_[:]),
    "si_ssim": (si_ssim, PLANES),
    "ri_ms_ssim": (ri_ms_ssim, PLANES),
    "micro_ms_ssim": (micro_ms_ssim, PLANES),
    "st_psnr": (st_psnr, ROWS),
    "st_si_psnr": (st_si_psnr, ROWS),
    "ssim": (ssim, PLANES),
}

if __name__ == "__main__":
    load, part = BASELINES[sys.argv[1]]
    score = load()
    prediction, target, mask = map(tifffile.imread, sys.argv[2:])
    start = time.perf_counter()
    x, y = (side[part].astype(np.float32, copy=False) for side in (target, prediction))
    found = float(score(x, y, mask > 0))
    loop = time.perf_counter() - start
    print(json.dumps({"score": found, "loop": loop, "parts": target.size / x.size}))
