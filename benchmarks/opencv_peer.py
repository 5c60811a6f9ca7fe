"""The fastest peer we can write on OpenCV: float32, a thread per plane, and no checks of input.

It borrows the product's own savings: four maps, reused buffers, and work that fits the cache.

Usage: opencv_peer.py PREDICTIONS TARGETS
"""

import json
import math
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import tifffile

WEIGHTS = (0.0448, 0.2856, 0.3001, 0.2363, 0.1333)
GAUSSIAN = cv2.getGaussianKernel(11, 1.5, cv2.CV_32F)
BAND_PIXELS = 2**17


def box(image):
    return cv2.blur(image, (7, 7))


def gaussian(image):
    return cv2.sepFilter2D(image, -1, GAUSSIAN, GAUSSIAN)


def spread(image, smooth, c2):
    """The local mean squared, and the local variance plus c2."""
    mean = smooth(image)
    squared = cv2.multiply(mean, mean)
    return mean, cv2.addWeighted(smooth(cv2.multiply(image, image)), 1, squared, -1, c2)


def similarity(s, d, smooth, edge, c2, c1=None, level=0.0):
    """Mean SSIM from the sum and the difference; without c1, only contrast and structure."""
    rows, total = max(BAND_PIXELS // s.shape[1], 64), 0.0
    for top in range(0, len(s) - 2 * edge, rows):
        band = slice(top, top + rows + 2 * edge)
        (ms, vs), (md, vd) = spread(s[band], smooth, 2 * c2), spread(d[band], smooth, 0)
        above, below = cv2.subtract(vs, vd), cv2.add(vs, vd, vs)
        if c1:
            ms += level
            ms *= ms
            ms += 2 * c1
            md *= md
            above *= ms - md
            below *= cv2.add(ms, md, ms)
        above /= below
        total += cv2.sumElems(above[edge:-edge, edge:-edge])[0]
    return total / ((s.shape[0] - 2 * edge) * (s.shape[1] - 2 * edge))


def halve(image, zero):
    odd = [side % 2 for side in image.shape]
    if any(odd):
        image = cv2.copyMakeBorder(image, odd[0], 0, odd[1], 0, cv2.BORDER_CONSTANT, value=zero)
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def read(path, offset, shape, dtype):
    return np.fromfile(path, dtype, math.prod(shape), offset=offset).reshape(shape)


def score(places):
    x, y = (read(*place) for place in places)
    span, centre = float(x.max()) - float(x.min()), cv2.mean(x)[0]
    x = np.subtract(x, np.float32(centre), dtype=np.float32)
    y -= centre
    s, d = cv2.add(x, y), cv2.subtract(x, y)
    xx, yy, dd = (cv2.norm(image, cv2.NORM_L2SQR) / x.size for image in (x, y, d))
    unexplained = xx - ((xx + yy - dd) / 2) ** 2 / (yy - cv2.mean(y)[0] ** 2)
    c1, c2, level = (0.01 * span) ** 2, (0.03 * span) ** 2, 2 * centre
    ssim, multiscale = similarity(s, d, box, 3, c2 * 48 / 49, c1, level), 1.0
    for weight in WEIGHTS[:-1]:
        multiscale *= max(similarity(s, d, gaussian, 5, c2), 0) ** weight
        s, d = halve(s, -level), halve(d, 0)
    multiscale *= max(similarity(s, d, gaussian, 5, c2, c1, level), 0) ** WEIGHTS[-1]
    return 10 * math.log10(span**2 / dd), 10 * math.log10(span**2 / unexplained), ssim, multiscale


def places(folder):
    for path in sorted(Path(folder).iterdir()):
        with tifffile.TiffFile(path) as tiff:
            page = tiff.pages.first
            for index in range(len(tiff.pages)):
                yield path, page.dataoffsets[0] + index * page.nbytes, page.shape, page.dtype


if __name__ == "__main__":
    np.empty(31 * 2**20, np.uint8)  # after which glibc reuses buffers
    pairs = list(zip(places(sys.argv[2]), places(sys.argv[1]), strict=True))
    cpus = len(os.sched_getaffinity(0))
    cv2.setNumThreads(1 if len(pairs) > 1 else cpus)
    with ThreadPoolExecutor(cpus) as pool:
        print(json.dumps({"means": np.mean(list(pool.map(score, pairs)), axis=0).tolist()}))
