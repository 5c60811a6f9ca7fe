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
from denoise_score.api.rank import Leaderboard, rank
from denoise_score.api.score import score
from denoise_score.errors import DenoiseScoreError, Fault, SetupError, SubmissionError
from denoise_score.result import Result
from denoise_score.version import __version__

__all__ = [
    "DenoiseScoreError",
    "Fault",
    "Leaderboard",
    "Result",
    "SetupError",
    "SubmissionError",
    "__version__",
    "dice",
    "mae",
    "micro_ssim",
    "ms_ssim",
    "nrmse",
    "overlap",
    "pearson",
    "psnr",
    "rank",
    "s_snr",
    "score",
    "si_psnr",
    "ssim",
    "st_snr",
    "t_snr",
]
