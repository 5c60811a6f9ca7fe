"""SSIM pixel by pixel, to show where a prediction loses its score."""

from __future__ import annotations  # so that `help` shows the short names of types

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from denoise_score.api.score import make_scorer, open_pair
from denoise_score.metrics.metric import Engine
from denoise_score.rules import DataRange


def ssim_map(
    target: ArrayLike,
    prediction: ArrayLike,
    *,
    data_range: DataRange = "plane",
    ssim_window: str = "box",
    axes: str | None = None,
    volumetric: bool = False,
    mask: ArrayLike | None = None,
    crop: Mapping[str, int] | None = None,
    engine: Engine = "fast",
    workers: int | None = None,
) -> np.ma.MaskedArray[Any, np.dtype[np.float64]]:
    """The SSIM of the window around each pixel, in the shape of the target after any crop.

    Where `ssim` counts no window, as along the border, the map is masked and holds NaN. So the
    mean of a plane's map, or of a volume's, is its `ssim`.

    Args:
        target, prediction: x and y, as lists, NumPy arrays or tensors of one shape.
        data_range: R. "plane" is each target plane's maximum less its minimum, and "case" that of
            the whole stack. Or give a number, or two percentiles of the stack such as (3, 97).
        ssim_window: "box" is 7 x 7 with sample covariance. "gaussian" is Wang's: 11 x 11, with
            sigma 1.5. A plane must be at least as large as the window.
        axes: What the axes mean, such as "CYX" or "YXC", with C for channel, T for time, Z for
            depth and S for sample. By default a plane is the last two axes.
        volumetric: Whether to score each ZYX volume as one image, and not plane by plane.
        mask: Non-zero where a pixel counts, in the shape of the target or of one plane. What a
            `numpy.ma` array hides does not count either.
        crop: How many to leave out at both ends of an axis, as in {"Y": 8, "X": 8}.
        engine: "fast", or "reference" for the packages that define the metrics.
        workers: How many threads to use; by default, one for each usable CPU.

    Raises:
        SubmissionError: The prediction has the wrong shape, or values that are not finite.
        SetupError: The target or the value of an option cannot be used.

    Example:
        >>> import numpy as np
        >>> x = np.arange(80).reshape(8, 10)
        >>> values = ssim_map(x, x)
        >>> values.shape, int(values.count()), float(values.mean())
        ((8, 10), 8, 1.0)
    """
    options = {"data_range": data_range, "ssim_window": ssim_window, "volumetric": volumetric}
    challenge, submission = open_pair(
        "ssim", target, prediction, mask, axes=axes, crop=crop, **options
    )
    [ours], scorer = challenge.targets.files, make_scorer(engine, workers)
    planes = np.empty((ours.stack.count, *ours.stack.sides))
    for case in challenge.cases:
        planes[case.planes] = scorer.map_ssim(case, submission)
    values = planes.reshape(ours.stack.shape)
    values = np.moveaxis(values, -3, -1) if ours.channels_last else values
    return np.ma.MaskedArray(values, np.isnan(values), fill_value=np.nan)
