"""SSIM and its relatives, as functions of a target x and a prediction y."""

from __future__ import annotations  # so that `help` shows the short names of types

from collections.abc import Mapping

from numpy.typing import ArrayLike

from denoise_score.api.score import score_arrays
from denoise_score.metrics.metric import Engine
from denoise_score.rules import DataRange

# Each signature has the arrays, the metric's own options, and then those that all share.
# fmt: off


def ssim(
    target: ArrayLike, prediction: ArrayLike, *,
    data_range: DataRange = "plane", ssim_window: str = "box", axes: str | None = None,
    volumetric: bool = False,
    mask: ArrayLike | None = None, crop: Mapping[str, int] | None = None,
    engine: Engine = "fast", workers: int | None = None,
) -> float:
    """Structural similarity, from -1 to 1: the mean over all windows that fit inside the image of

        (2 mx my + C1) (2 cov + C2) / ((mx² + my² + C1) (vx + vy + C2))

    with m a window's mean, v its variance, C1 = (0.01 R)² and C2 = (0.03 R)².

    Source: Wang, Bovik, Sheikh and Simoncelli (2004), as in scikit-image.

    Args:
        target, prediction: x and y, as lists, NumPy arrays or tensors of one shape. A stack gives
            the mean over its planes.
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
        >>> x = np.arange(49).reshape(7, 7)
        >>> round(ssim(x, x + 6), 3)  # about 2 * 24 * 30 / (24² + 30²)
        0.976
    """
    return score_arrays("ssim", **locals())


def si_ssim(
    target: ArrayLike, prediction: ArrayLike, *,
    data_range: DataRange = "plane", ssim_window: str = "box", axes: str | None = None,
    volumetric: bool = False,
    mask: ArrayLike | None = None, crop: Mapping[str, int] | None = None,
    engine: Engine = "fast", workers: int | None = None,
) -> float:
    """Scale-invariant SSIM: SSIM after the best gain and offset are applied to the prediction.

        SI-SSIM = SSIM(x - mean x, a (y - mean y)), with a = cov(x, y) / var y

    The means are not put back. CARE's papers take `data_range=(0.1, 99.9)`.

    Source: Weigert et al. (2018), with scikit-image's SSIM.

    Args:
        target, prediction: x and y, as lists, NumPy arrays or tensors of one shape. A stack gives
            the mean over its planes.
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
        >>> x = np.arange(64).reshape(8, 8)
        >>> round(si_ssim(x, x / 50 + 7), 6)
        1.0
    """
    return score_arrays("si_ssim", **locals())


def ms_ssim(
    target: ArrayLike, prediction: ArrayLike, *,
    data_range: DataRange = "plane", axes: str | None = None, volumetric: bool = False,
    crop: Mapping[str, int] | None = None,
    engine: Engine = "fast", workers: int | None = None,
) -> float:
    """Multi-scale SSIM, from 0 to 1, for sides over 160 pixels.

        MS-SSIM = cs1^0.0448 cs2^0.2856 cs3^0.3001 cs4^0.2363 ssim5^0.1333

    Each scale is half the last, and cs is SSIM without its first factor, under the Gaussian
    window. A negative term gives 0. A volume is scored plane by plane, with the volume's R.

    Source: Wang, Simoncelli and Bovik (2003), as in pytorch-msssim.

    Args:
        target, prediction: x and y, as lists, NumPy arrays or tensors of one shape. A stack gives
            the mean over its planes.
        data_range: R. "plane" is each target plane's maximum less its minimum, and "case" that of
            the whole stack. Or give a number, or two percentiles of the stack such as (3, 97).
        axes: What the axes mean, such as "CYX" or "YXC", with C for channel, T for time, Z for
            depth and S for sample. By default a plane is the last two axes.
        volumetric: Whether to score each ZYX volume as one image, and not plane by plane.
        crop: How many to leave out at both ends of an axis, as in {"Y": 8, "X": 8}.
        engine: "fast", or "reference" for the packages that define the metrics.
        workers: How many threads to use; by default, one for each usable CPU.

    Raises:
        SubmissionError: The prediction has the wrong shape, or values that are not finite.
        SetupError: The target or the value of an option cannot be used.

    Example:
        >>> import numpy as np
        >>> x = np.full((176, 176), 100)
        >>> round(ms_ssim(x, 2 * x, data_range=255), 3)  # about 0.8^0.1333
        0.971
    """
    return score_arrays("ms_ssim", **locals())


def ri_ms_ssim(
    target: ArrayLike, prediction: ArrayLike, *,
    axes: str | None = None,
    crop: Mapping[str, int] | None = None,
    engine: Engine = "fast", workers: int | None = None,
) -> float:
    """Range-invariant MS-SSIM, from 0 to 1, for sides over 175 pixels.

        RI-MS-SSIM = MS-SSIM(x - mean x, a (y - mean y)), with a = cov(x, y) / var y

    The means, the gain and R, the target's maximum less its minimum, are taken once for each
    channel, over all its planes. MS-SSIM is torchmetrics', which differs a little from `ms_ssim`.

    Source: careamics' `multiscale_ssim`.

    Args:
        target, prediction: x and y, as lists, NumPy arrays or tensors of one shape. A stack gives
            the mean over its planes.
        axes: What the axes mean, such as "CYX" or "YXC", with C for channel, T for time, Z for
            depth and S for sample. By default a plane is the last two axes.
        crop: How many to leave out at both ends of an axis, as in {"Y": 8, "X": 8}.
        engine: "fast", or "reference" for the packages that define the metrics.
        workers: How many threads to use; by default, one for each usable CPU.

    Raises:
        SubmissionError: The prediction has the wrong shape, or values that are not finite.
        SetupError: The target or the value of an option cannot be used.

    Example:
        >>> import numpy as np
        >>> x = np.arange(176 * 176).reshape(176, 176)
        >>> round(ri_ms_ssim(x, x / 50 + 7), 6)
        1.0
    """
    return score_arrays("ri_ms_ssim", **locals())


def micro_ssim(
    target: ArrayLike, prediction: ArrayLike, *,
    axes: str | None = None,
    mask: ArrayLike | None = None, crop: Mapping[str, int] | None = None,
    engine: Engine = "fast", workers: int | None = None,
) -> float:
    """MicroSSIM: SSIM that ignores the background level and the scale of the prediction.

        MicroSSIM = SSIM(x - bx, a (y - by))

    bx and by are the 3rd percentiles of the target and of the prediction. The gain a maximises
    SSIM under the box window. All three are fitted once for each channel, over all its planes.
    Each plane is then scored under the Gaussian window, with R its target's maximum less minimum.

    Source: Ashesh, Deschamps and Jug (2024).

    Args:
        target, prediction: x and y, as lists, NumPy arrays or tensors of one shape. A stack gives
            the mean over its planes.
        axes: What the axes mean, such as "CYX" or "YXC", with C for channel, T for time, Z for
            depth and S for sample. By default a plane is the last two axes.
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
        >>> x = np.arange(144).reshape(12, 12)
        >>> round(micro_ssim(x, x / 50 + 7), 6)
        1.0
    """
    return score_arrays("micro_ssim", **locals())


def micro_ms_ssim(
    target: ArrayLike, prediction: ArrayLike, *,
    axes: str | None = None,
    crop: Mapping[str, int] | None = None,
    engine: Engine = "fast", workers: int | None = None,
) -> float:
    """MicroMS3IM, the multi-scale MicroSSIM, from 0 to 1, for sides over 175 pixels.

        MicroMS3IM = MS-SSIM(x - bx, a (y - by))

    bx, by and a are those of `micro_ssim`, and R is each target plane's maximum less its minimum.
    MS-SSIM is torchmetrics', which differs a little from `ms_ssim`.

    Source: Ashesh, Deschamps and Jug (2024), as in microssim's `MicroMS3IM`.

    Args:
        target, prediction: x and y, as lists, NumPy arrays or tensors of one shape. A stack gives
            the mean over its planes.
        axes: What the axes mean, such as "CYX" or "YXC", with C for channel, T for time, Z for
            depth and S for sample. By default a plane is the last two axes.
        crop: How many to leave out at both ends of an axis, as in {"Y": 8, "X": 8}.
        engine: "fast", or "reference" for the packages that define the metrics.
        workers: How many threads to use; by default, one for each usable CPU.

    Raises:
        SubmissionError: The prediction has the wrong shape, or values that are not finite.
        SetupError: The target or the value of an option cannot be used.

    Example:
        >>> import numpy as np
        >>> x = np.arange(176 * 176).reshape(176, 176)
        >>> round(micro_ms_ssim(x, x / 50 + 7), 6)
        1.0
    """
    return score_arrays("micro_ms_ssim", **locals())
