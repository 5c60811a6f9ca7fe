"""The metrics as functions of two arrays, with x the target and y the prediction.

Arrays are scored by the same code as files, so the results are equal. Each function passes all its
arguments on by name.
"""

from __future__ import annotations  # so that `help` shows the short names of types

from numpy.typing import ArrayLike

from denoise_score.api.score import score_arrays
from denoise_score.metrics.metric import Engine
from denoise_score.rules import DataRange

# The middle line of each signature holds the metric's own options.
# fmt: off


def psnr(
    target: ArrayLike, prediction: ArrayLike, *,
    data_range: DataRange = "plane", axes: str | None = None, volumetric: bool = False,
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


def ssim(
    target: ArrayLike, prediction: ArrayLike, *,
    data_range: DataRange = "plane", ssim_window: str = "box", axes: str | None = None,
    volumetric: bool = False,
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


def ms_ssim(
    target: ArrayLike, prediction: ArrayLike, *,
    data_range: DataRange = "plane", axes: str | None = None, volumetric: bool = False,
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


def dice(
    target: ArrayLike, prediction: ArrayLike, *,
    dice_threshold: str | float = "otsu", axes: str | None = None, volumetric: bool = False,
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


def micro_ssim(
    target: ArrayLike, prediction: ArrayLike, *,
    axes: str | None = None,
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


def s_snr(
    target: ArrayLike, prediction: ArrayLike, *,
    axes: str = "TYX",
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
    engine: Engine = "fast", workers: int | None = None,
) -> float:
    """Spatiotemporal SNR in decibels.

        stSNR = (s_snr + t_snr) / 2

    Source: AI4Life's calcium-imaging challenge, which ranks by it.

    Args:
        target, prediction: x and y, as lists, NumPy arrays or tensors of one shape. A stack gives
            the mean over its planes.
        axes: What the axes mean. One of them must be T, for time.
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


def pearson(
    target: ArrayLike, prediction: ArrayLike, *,
    axes: str | None = None, volumetric: bool = False,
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
    axes: str | None = None,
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


def nrmse(
    target: ArrayLike, prediction: ArrayLike, *,
    axes: str | None = None, volumetric: bool = False,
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
