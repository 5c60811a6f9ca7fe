"""The metrics that need no clean target, as functions of K noisy shots and a prediction y."""

from __future__ import annotations  # so that `help` shows the short names of types

from collections.abc import Mapping

from numpy.typing import ArrayLike

from denoise_score.api.score import score_arrays
from denoise_score.metrics.metric import Engine
from denoise_score.rules import DataRange

# fmt: off


def u_psnr(
    shots: ArrayLike, prediction: ArrayLike, *,
    data_range: DataRange = "plane", axes: str | None = None, volumetric: bool = False,
    mask: ArrayLike | None = None, crop: Mapping[str, int] | None = None,
    engine: Engine = "fast", workers: int | None = None,
) -> float:
    """An estimate of the PSNR against the noise-free image, in decibels, at most 100.

        uPSNR = 10 log10(R² / max(mean (y - m)² - v, floor))

    m is the shots' mean, and v is the mean of their variance (ddof 1) over K. For a plane of n
    pixels, floor = v sqrt(2 K / ((K - 1) n)).

    Source: Marcos-Morales et al. (2023) for K = 3. The form for any K and the floor are our own.

    Args:
        shots, prediction: Two or more noisy shots of one still field, along the first axis; and y,
            which has no such axis. The denoiser's input must not be among the shots. Nothing here
            checks that, or that the field is still; `score` does.
        data_range: R. "plane" is the maximum less the minimum of each plane of m, and "case" that
            of the whole stack. Or give a number, or two percentiles of the stack such as (3, 97).
        axes: What the axes mean, such as "CYX" or "YXC". If the shots are not along the first
            axis, say where they are with R, as in "SRCYX".
        volumetric: Whether to score each ZYX volume as one image, and not plane by plane.
        mask: Non-zero where a pixel counts, in the shape of the prediction or of one plane. What a
            `numpy.ma` array hides, in any shot, does not count either.
        crop: How many to leave out at both ends of an axis, as in {"Y": 8, "X": 8}.
        engine: "fast", or "reference" for plain NumPy.
        workers: How many threads to use; by default, one for each usable CPU.

    Raises:
        SubmissionError: The prediction has the wrong shape, or values that are not finite.
        SetupError: The shots or the value of an option cannot be used.

    Example:
        >>> shots = [[[1, 21], [21, 1]], [[-1, 19], [19, -1]]]  # v is 1
        >>> u_psnr(shots, [[3, 21], [23, 1]])  # mean (y - m)² is 5
        20.0
    """
    options = dict(locals())
    return score_arrays("u_psnr", options.pop("shots"), **options)


def u_si_psnr(
    shots: ArrayLike, prediction: ArrayLike, *,
    data_range: DataRange = "plane", axes: str | None = None, volumetric: bool = False,
    mask: ArrayLike | None = None, crop: Mapping[str, int] | None = None,
    engine: Engine = "fast", workers: int | None = None,
) -> float:
    """An estimate of the SI-PSNR against the noise-free image, in decibels, at most 100.

        uSI-PSNR = 10 log10(R² / max(var m - v' - cov(m, y)² / var y, floor))

    m and the floor are those of `u_psnr`, and v' is its v after each shot's own mean is taken off.

    Source: this package.

    Args:
        shots, prediction: Two or more noisy shots of one still field, along the first axis; and y,
            which has no such axis. The denoiser's input must not be among the shots. Nothing here
            checks that, or that the field is still; `score` does.
        data_range: R. "plane" is the maximum less the minimum of each plane of m, and "case" that
            of the whole stack. Or give a number, or two percentiles of the stack such as (3, 97).
        axes: What the axes mean, such as "CYX" or "YXC". If the shots are not along the first
            axis, say where they are with R, as in "SRCYX".
        volumetric: Whether to score each ZYX volume as one image, and not plane by plane.
        mask: Non-zero where a pixel counts, in the shape of the prediction or of one plane. What a
            `numpy.ma` array hides, in any shot, does not count either.
        crop: How many to leave out at both ends of an axis, as in {"Y": 8, "X": 8}.
        engine: "fast", or "reference" for plain NumPy.
        workers: How many threads to use; by default, one for each usable CPU.

    Raises:
        SubmissionError: The prediction has the wrong shape, or values that are not finite.
        SetupError: The shots or the value of an option cannot be used.

    Example:
        >>> shots = [[[1, 21], [19, -1]], [[-1, 19], [21, 1]]]  # v' is 1, and var m is 100
        >>> round(u_si_psnr(shots, [[5, 5], [5, 5]]), 2)
        6.06
    """
    options = dict(locals())
    return score_arrays("u_si_psnr", options.pop("shots"), **options)
