"""Small summaries of an entry's planes, which tell how far apart two entries are.

A sketch adds up all of a plane's pixels with random signs (a count sketch), so that the distance
between two sketches estimates that between their planes. The signs, and the planes that are
sketched, follow from a secret, so no participant can aim at them.
"""

import base64
import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from denoise_score.arrays import Plane
from denoise_score.engine.workers import Workers
from denoise_score.entries.cache import digest
from denoise_score.inputs.cases import Case
from denoise_score.inputs.submission import Submission
from denoise_score.metrics.moments import rough_moments

_BLOCKS = (1, 2, 8)  # the sides of the squares of pixels that share a sign, at each scale
_BUCKETS = 16  # each way, which makes a squared distance good to about 10%
_FEWEST_PLANES, _MOST_PLANES, _PIXELS = 8, 64, 2**23  # that are sketched in each dataset

# Of one plane, scaled to a variance of 1. All is NaN if the plane or its target is constant.
#   error: the share of the target's variance that the plane leaves unexplained
#   rounding: the variance that rounding to whole numbers adds, if it holds whole numbers
SKETCH = np.dtype([("error", "<f4"), ("rounding", "<f4"), ("sums", "<f4", (3, _BUCKETS**2))])
Sketches: TypeAlias = NDArray[np.void]


def _signs(length: int, random: np.random.Generator) -> "csr_array":
    """By scale and bucket, the sign with which each row or column is added in."""
    signs, buckets = [], []
    for scale, side in enumerate(_BLOCKS):
        block = np.arange(length) // max(min(side, length // _BUCKETS), 1)
        signs.append(random.choice([-1.0, 1.0], block[-1] + 1)[block])
        buckets.append(scale * _BUCKETS + block % _BUCKETS)
    places = np.concatenate(buckets), np.tile(np.arange(length), len(_BLOCKS))
    return csr_array((np.concatenate(signs), places), (len(_BLOCKS) * _BUCKETS, length))


def sketch(x: Plane, y: Plane, mask: Plane | None, random: np.random.Generator) -> bytes:
    """The `SKETCH` of a prediction y for a target x. No gain or offset changes its sums."""
    blank, is_whole = np.full((), np.nan, SKETCH).tobytes(), y.dtype.kind != "f"
    if y.dtype == np.float64:  # its squares could be too small for float64
        y = y / (max(-y.min(), y.max()) or 1)
    counts = None if mask is None else mask != 0
    pair = (x, y) if counts is None else (x[counts][None], y[counts][None])
    fit = rough_moments(*pair) if pair[0].size else None
    if not (fit and fit.variance_x and fit.variance_y):
        return blank
    centred = np.subtract(y, fit.mean_y, dtype=np.float64)
    if counts is not None:  # or what no metric sees could disguise a copy
        centred *= counts
    down, across = (_signs(length, random) for length in y.shape)
    sums = (across @ (down @ centred).T).reshape((len(_BLOCKS), _BUCKETS) * 2)
    spread = math.copysign(math.sqrt(fit.variance_y * pair[0].size), fit.covariance)
    sums = np.einsum("sisj->sij", sums).reshape(len(_BLOCKS), -1) / spread
    rounding = 1 / (12 * fit.variance_y) if is_whole else 0
    return np.array((1 - fit.correlation**2, rounding, sums), SKETCH).tobytes()


def _random(*secret: object) -> np.random.Generator:
    return np.random.default_rng(int(digest("sketches", *secret), 16))


def sketched_planes(cases: Sequence[Case], secret: str) -> list[tuple[Case, int]]:
    """The planes of one dataset that are sketched: one at random from each of its equal parts."""
    planes = [(case, plane) for case in cases for plane in case.planes.tolist()]
    pixels = sum(len(case.planes) * math.prod(case.target.stack.sides) for case in cases)
    count = min(max(_PIXELS * len(planes) // pixels, _FEWEST_PLANES), _MOST_PLANES, len(planes))
    ends = np.arange(count + 1) * len(planes) // count
    return [planes[at] for at in _random(secret, cases[0].dataset).integers(ends[:-1], ends[1:])]


def sketches_of(
    cases: Sequence[Case], submission: Submission, secret: str, workers: Workers
) -> str:
    """The sketches of a submission's planes in one dataset, as text for the cache."""

    def of_plane(place: tuple[Case, int]) -> bytes:
        target, plane = place[0].target, place[1]
        mask = target.companions.get("mask")
        return sketch(
            target.stack.plane(plane),
            submission.predictions[target].stack.plane(plane),
            mask.plane(plane) if mask else None,
            _random(secret, target.label, plane),
        )

    return base64.b64encode(
        b"".join(workers.map(of_plane, sketched_planes(cases, secret)))
    ).decode()


def decoded(sketches: str) -> Sketches:
    """What `sketches_of` gave, as a `SKETCH` for each plane."""
    return np.frombuffer(base64.b64decode(sketches), SKETCH)
