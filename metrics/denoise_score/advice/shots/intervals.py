"""The 95% interval of a submission's mean score, from those of its images."""

import math
from collections import Counter
from collections.abc import Sequence

from scipy.special import stdtrit

from denoise_score.advice.shots.blocks import Scatter
from denoise_score.advice.shots.survey import Surveyed
from denoise_score.metrics.metric import MOST_DECIBELS, decibels
from denoise_score.result import Interval

# Noise that neighbouring blocks share at their borders is not seen. This allows for it.
_FOR_BORDERS = 1.2
_RESOLVED = 0.5  # a margin, as a share of the error


def margin(spread: Scatter) -> float:
    """Half the width of the 95% interval."""
    return float(_FOR_BORDERS * stdtrit(spread.freedom, 0.975) * math.sqrt(spread.variance))


def _shots_needed(count: int, share: float) -> int:
    """Near the floor, the margin falls as 1 / sqrt(K (K - 1))."""
    pairs = count * (count - 1) * (share / _RESOLVED) ** 2
    return max(math.ceil(0.5 + math.sqrt(0.25 + pairs)), count + 1)


def interval(images: Sequence[Surveyed], metric: str) -> Interval:
    """Of the mean over datasets, of the mean over cases, of the mean over images."""
    images = [image for image in images if metric in image.judged]
    in_case = Counter(image.case for image in images)
    in_dataset = Counter(case.dataset for case in in_case)
    low = high = 0.0
    downs, ups, at_floor, needed = [], [], 0, []
    for image in images:
        weight = 1 / (in_case[image.case] * in_dataset[image.case.dataset] * len(in_dataset))
        estimate, of_pixels, of_levels = image.judged[metric]
        spread, score = of_pixels.plus(of_levels), estimate.score
        share = max(margin(spread), 2 * estimate.floor / (estimate.error or 1))
        down = score - decibels(estimate.peak, estimate.error * (1 + share))
        up = decibels(estimate.peak, estimate.error * (1 - share)) - score
        if share < 1 or score == MOST_DECIBELS:
            # Chance errors shrink in a mean. The logarithm's bias does not.
            bias = min(5 / math.log(10) * spread.variance, down) * (1 - weight)
            low, high = low + weight * (score - bias), high + weight * score
            downs.append(weight * down)
            ups.append(weight * up)
        else:  # the error cannot be told from none, so the true score may be any higher
            low, high = low + weight * (score - down), high + weight * MOST_DECIBELS
            needed.append(_shots_needed(len(image.case.target.shots), share))
        at_floor += len(image.positions) * estimate.is_at_floor
    ends = low - math.hypot(*downs), high + math.hypot(*ups)
    return Interval(*ends, at_floor, max(needed, default=None))
