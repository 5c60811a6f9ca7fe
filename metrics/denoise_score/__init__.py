"""Scores denoised images against high-SNR targets."""

from denoise_score.api.functions import (
    dice,
    mae,
    micro_ssim,
    ms_ssim,
    nrmse,
    overlap,
    pearson,
    psnr,
    s_snr,
    si_psnr,
    ssim,
    st_snr,
    t_snr,
)
from denoise_score.api.score import score
from denoise_score.errors import DenoiseScoreError, Fault, SetupError, SubmissionError
from denoise_score.result import Result

__version__ = "2.0.0"

__all__ = [
    "DenoiseScoreError",
    "Fault",
    "Result",
    "SetupError",
    "SubmissionError",
    "dice",
    "mae",
    "micro_ssim",
    "ms_ssim",
    "nrmse",
    "overlap",
    "pearson",
    "psnr",
    "s_snr",
    "score",
    "si_psnr",
    "ssim",
    "st_snr",
    "t_snr",
]
