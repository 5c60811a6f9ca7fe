"""The baseline: a loop over planes that calls the packages that define the metrics, in float32.

Usage: named_stack.py PREDICTIONS TARGETS [MOST_PLANES]
"""

import itertools
import json
import sys
import time
from pathlib import Path

import numpy as np
import tifffile
import torch
from careamics.metrics.metrics import scale_invariant_psnr
from pytorch_msssim import ms_ssim
from skimage.metrics import peak_signal_noise_ratio, structural_similarity


def planes(folder):
    for path in sorted(Path(folder).iterdir()):
        with tifffile.TiffFile(path) as tiff:
            for page in tiff.pages:
                yield page.asarray().astype(np.float32, copy=False)


def score(x, y):
    span = float(x.max() - x.min())
    tensors = (torch.from_numpy(plane)[None, None] for plane in (x, y))
    return [
        float(peak_signal_noise_ratio(x, y, data_range=span)),
        float(scale_invariant_psnr(x, y)),
        float(structural_similarity(x, y, data_range=span)),
        float(ms_ssim(*tensors, data_range=span)),
    ]


if __name__ == "__main__":
    start = time.perf_counter()
    pairs = zip(planes(sys.argv[2]), planes(sys.argv[1]), strict=True)
    most = int(sys.argv[3]) if len(sys.argv) > 3 else None
    means = np.mean([score(x, y) for x, y in itertools.islice(pairs, most)], axis=0)
    print(json.dumps({"means": means.tolist(), "loop": time.perf_counter() - start}))
