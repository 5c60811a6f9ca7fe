"""The metrics that need no window and no time axis, as functions of a target x and a prediction y.

The others are in `window_functions`, `movie_functions` and `shot_functions`. Arrays are scored by
the same code as files, so the results are equal. Each function passes all its arguments on by name.
"""

from __future__ import annotations  # so that `help` shows the short names of types

from collections.abc import Mapping

from numpy.typing import ArrayLike

from denoise_score.api.score import score_arrays
from denoise_score.metrics.metric import Engine
from denoise_score.rules import DataRange

# Each signature has the arrays, the metric's own options, and then those that all share.
# fmt: off


def psnr(
    target: ArrayLike, prediction: ArrayLike, *,
    data_range: DataRange = "plane", axes: str | None = None, volumetric: bool = False,
    mask: ArrayLike | None = None, crop: Mapping[str, int] | None = None,
    engine: Engine = "fast", workers: int | None = None,
) -> float:
    """Peak signal-to-noise ratio in decibels, at most 100.

        PSNR = 10 log10(R² / mean (x - y)²)

    Source: scikit-image's `peak_signal_noise_ratio`.

    Args:
        target, prediction: x and y, as lists, NumPy arrays or tensors of one shape. A stack gives
            the mean over its planes.
        data_range: R. "plane" is each target plane's maximum less its minimum, and "case" that of
            the whole stack. Or give a number, or two percentiles of the stack such as (3, 97).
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
        >>> psnr([[0, 10], [10, 0]], [[1, 11], [11, 1]])
        20.0
    """
    return score_arrays("psnr", **locals())


def si_psnr(
    target: ArrayLike, prediction: ArrayLike, *,
    data_range: DataRange = "plane", axes: str | None = None, volumetric: bool = False,
    mask: ArrayLike | None = None, crop: Mapping[str, int] | None = None,
    engine: Engine = "fast", workers: int | None = None,
) -> float:
    """Scale-invariant PSNR: PSNR after the best gain and offset are applied to the prediction.

        SI-PSNR = 10 log10(R² / (var x (1 - r²))), with r Pearson's correlation

    Source: careamics' `scale_invariant_psnr`.

    Args:
        target, prediction: x and y, as lists, NumPy arrays or tensors of one shape. A stack gives
            the mean over its planes.
        data_range: R. "plane" is each target plane's maximum less its minimum, and "case" that of
            the whole stack. Or give a number, or two percentiles of the stack such as (3, 97).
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
        >>> round(si_psnr([[0, 10], [10, 0]], [[0, 1], [0, 0]]), 2)  # r² is 1/3
        7.78
    """
    return score_arrays("si_psnr", **locals())


def pearson(
    target: ArrayLike, prediction: ArrayLike, *,
    axes: str | None = None, volumetric: bool = False,
    mask: ArrayLike | None = None, crop: Mapping[str, int] | None = None,
    engine: Engine = "fast", workers: int | None = None,
) -> float:
    """Pearson's correlation of the pixels. It is 0 for a constant prediction.

        r = cov(x, y) / sqrt(var x var y)

    Source: NumPy's `corrcoef`.

    Args:
        target, prediction: x and y, as lists, NumPy arrays or tensors of one shape. A stack gives
            the mean over its planes.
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
        >>> pearson([[0, 10], [10, 0]], [[3, 1], [1, 3]])
        -1.0
    """
    return score_arrays("pearson", **locals())


def mae(
    target: ArrayLike, prediction: ArrayLike, *,
    axes: str | None = None, volumetric: bool = False,
    mask: ArrayLike | None = None, crop: Mapping[str, int] | None = None,
    engine: Engine = "fast", workers: int | None = None,
) -> float:
    """Mean absolute error, in the target's units. Lower is better.

        MAE = mean |x - y|

    Source: the usual definition.

    Args:
        target, prediction: x and y, as lists, NumPy arrays or tensors of one shape. A stack gives
            the mean over its planes.
        axes: What the axes mean, such as "CYX" or "YXC", with C for channel, T for time, Z for
            depth and S for sample. By default a plane is the last two axes.
        volumetric: Whether to score each ZYX volume as one image, and not plane by plane. Only
            under a mask can that change the score.
        mask: Non-zero where a pixel counts, in the shape of the target or of one plane. What a
            `numpy.ma` array hides does not count either.
        crop: How many to leave out at both ends of an axis, as in {"Y": 8, "X": 8}.
        engine: "fast", or "reference" for the packages that define the metrics.
        workers: How many threads to use; by default, one for each usable CPU.

    Raises:
        SubmissionError: The prediction has the wrong shape, or values that are not finite.
        SetupError: The target or the value of an option cannot be used.

    Example:
        >>> mae([[0, 10], [10, 0]], [[1, 10], [7, 0]])
        1.0
    """
    return score_arrays("mae", **locals())


def rmse(
    target: ArrayLike, prediction: ArrayLike, *,
    axes: str | None = None, volumetric: bool = False,
    mask: ArrayLike | None = None, crop: Mapping[str, int] | None = None,
    engine: Engine = "fast", workers: int | None = None,
) -> float:
    """Root mean squared error, in the target's units. Lower is better.

        RMSE = sqrt(mean (x - y)²)

    Source: the usual definition.

    Args:
        target, prediction: x and y, as lists, NumPy arrays or tensors of one shape. A stack gives
            the mean over its planes.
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
        >>> rmse([[0, 10], [10, 0]], [[4, 10], [10, 0]])
        2.0
    """
    return score_arrays("rmse", **locals())


def nrmse(
    target: ArrayLike, prediction: ArrayLike, *,
    axes: str | None = None, volumetric: bool = False,
    mask: ArrayLike | None = None, crop: Mapping[str, int] | None = None,
    engine: Engine = "fast", workers: int | None = None,
) -> float:
    """Normalised root mean squared error. Lower is better.

        NRMSE = sqrt(sum (x - y)² / sum x²)

    Source: scikit-image's `normalized_root_mse`.

    Args:
        target, prediction: x and y, as lists, NumPy arrays or tensors of one shape. A stack gives
            the mean over its planes.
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
        >>> nrmse([[2, 2]], [[3, 1]])
        0.5
    """
    return score_arrays("nrmse", **locals())


def dice(
    target: ArrayLike, prediction: ArrayLike, *,
    dice_threshold: str | float = "otsu", axes: str | None = None, volumetric: bool = False,
    mask: ArrayLike | None = None, crop: Mapping[str, int] | None = None,
    engine: Engine = "fast", workers: int | None = None,
) -> float:
    """Dice's coefficient of the two foregrounds X and Y. Two empty foregrounds give 1.

        Dice = 2 |X ∩ Y| / (|X| + |Y|)

    Source: Dice (1945), with Otsu's threshold (1979).

    Args:
        target, prediction: x and y, as lists, NumPy arrays or tensors of one shape. A stack gives
            the mean over its planes.
        dice_threshold: "otsu" for what lies above each image's own Otsu threshold, or the least
            value that counts as foreground.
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
        >>> dice([[1, 1, 1, 0]], [[9, 3, 3, 3]])
        0.5
    """
    return score_arrays("dice", **locals())


def overlap(
    target: ArrayLike, prediction: ArrayLike, *,
    dice_threshold: str | float = "otsu", axes: str | None = None, volumetric: bool = False,
    mask: ArrayLike | None = None, crop: Mapping[str, int] | None = None,
    engine: Engine = "fast", workers: int | None = None,
) -> float:
    """The share of the target's foreground X that the prediction's foreground Y covers.

        overlap = |X ∩ Y| / |X|

    Two empty foregrounds give 1, and one gives 0.

    Source: the recall of a segmentation, with Otsu's threshold (1979).

    Args:
        target, prediction: x and y, as lists, NumPy arrays or tensors of one shape. A stack gives
            the mean over its planes.
        dice_threshold: "otsu" for what lies above each image's own Otsu threshold, or the least
            value that counts as foreground.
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
        >>> overlap([[1, 1, 0, 0]], [[9, 3, 3, 3]])
        0.5
    """
    return score_arrays("overlap", **locals())
