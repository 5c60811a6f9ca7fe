"""The metrics of movies, as functions of a target x and a prediction y."""

from __future__ import annotations  # so that `help` shows the short names of types

from collections.abc import Mapping

from numpy.typing import ArrayLike

from denoise_score.api.score import score_arrays
from denoise_score.metrics.metric import Engine
from denoise_score.rules import DataRange

# Each signature has the arrays, the metric's own options, and then those that all share.
# fmt: off


def s_snr(
    target: ArrayLike, prediction: ArrayLike, *,
    axes: str = "TYX",
    mask: ArrayLike | None = None, crop: Mapping[str, int] | None = None,
    engine: Engine = "fast", workers: int | None = None,
) -> float:
    """Spatial SNR in decibels: the mean over the frames of

        10 log10(sum x² / sum (x - y)²), at most 100

    A frame whose target is all zero is left out.

    Source: AI4Life's calcium-imaging challenge.

    Args:
        target, prediction: x and y, as lists, NumPy arrays or tensors of one shape. A stack gives
            the mean over its planes.
        axes: What the axes mean. One of them must be T, for time.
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
        >>> movie = np.arange(1, 9).reshape(2, 2, 2)
        >>> round(s_snr(movie, 1.1 * movie), 6)
        20.0
    """
    return score_arrays("s_snr", **locals())


def t_snr(
    target: ArrayLike, prediction: ArrayLike, *,
    axes: str = "TYX",
    mask: ArrayLike | None = None, crop: Mapping[str, int] | None = None,
    engine: Engine = "fast", workers: int | None = None,
) -> float:
    """Temporal SNR in decibels: the mean over the pixels' traces through time of

        10 log10(sum x² / sum (x - y)²), at most 100

    A trace whose target is all zero is left out.

    Source: AI4Life's calcium-imaging challenge.

    Args:
        target, prediction: x and y, as lists, NumPy arrays or tensors of one shape. A stack gives
            the mean over its planes.
        axes: What the axes mean. One of them must be T, for time.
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
        >>> movie = np.arange(1, 9).reshape(2, 2, 2)
        >>> round(t_snr(movie, 1.01 * movie), 6)
        40.0
    """
    return score_arrays("t_snr", **locals())


def st_snr(
    target: ArrayLike, prediction: ArrayLike, *,
    axes: str = "TYX",
    mask: ArrayLike | None = None, crop: Mapping[str, int] | None = None,
    engine: Engine = "fast", workers: int | None = None,
) -> float:
    """Spatiotemporal SNR in decibels.

        stSNR = (s_snr + t_snr) / 2

    Source: AI4Life's calcium-imaging challenge, which ranks by it.

    Args:
        target, prediction: x and y, as lists, NumPy arrays or tensors of one shape. A stack gives
            the mean over its planes.
        axes: What the axes mean. One of them must be T, for time.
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
        >>> movie = np.arange(1, 9).reshape(2, 2, 2)
        >>> round(st_snr(movie, 0.9 * movie), 6)
        20.0
    """
    return score_arrays("st_snr", **locals())


def st_psnr(
    target: ArrayLike, prediction: ArrayLike, *,
    data_range: DataRange = "case", axes: str = "TYX",
    mask: ArrayLike | None = None, crop: Mapping[str, int] | None = None,
    engine: Engine = "fast", workers: int | None = None,
) -> float:
    """Spatiotemporal PSNR in decibels.

        stPSNR = (mean PSNR of the frames + mean PSNR of the pixels' traces through time) / 2

    Source: AI4Life's calcium-imaging challenge, which takes `data_range=(3, 97)`.

    Args:
        target, prediction: x and y, as lists, NumPy arrays or tensors of one shape. A stack gives
            the mean over its planes.
        data_range: R, for frames and traces alike. "case" is the whole target's maximum less its
            minimum. Or give a number, or two percentiles of the target such as (3, 97).
        axes: What the axes mean. One of them must be T, for time.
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
        >>> movie = np.array([[[0, 10], [10, 0]], [[4, 6], [6, 4]]])
        >>> round(st_psnr(movie, movie + 1), 6)
        20.0
    """
    return score_arrays("st_psnr", **locals())


def st_si_psnr(
    target: ArrayLike, prediction: ArrayLike, *,
    data_range: DataRange = "case", axes: str = "TYX",
    mask: ArrayLike | None = None, crop: Mapping[str, int] | None = None,
    engine: Engine = "fast", workers: int | None = None,
) -> float:
    """Spatiotemporal SI-PSNR in decibels. Each frame and each trace gets its own gain and offset.

        stSI-PSNR = (mean SI-PSNR of the frames + mean SI-PSNR of the pixels' traces) / 2

    A frame or a trace whose target is constant is left out.

    Source: AI4Life's calcium-imaging challenge, which takes `data_range=(3, 97)`.

    Args:
        target, prediction: x and y, as lists, NumPy arrays or tensors of one shape. A stack gives
            the mean over its planes.
        data_range: R, for frames and traces alike. "case" is the whole target's maximum less its
            minimum. Or give a number, or two percentiles of the target such as (3, 97).
        axes: What the axes mean. One of them must be T, for time.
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
        >>> movie = np.array([[[0, 10], [10, 0]], [[10, 0], [0, 10]]])
        >>> round(st_si_psnr(movie, 0 * movie), 2)  # 10 log10(10² / 25)
        6.02
    """
    return score_arrays("st_si_psnr", **locals())
