"""Scores denoised images against high-SNR targets."""

from denoise_score.api.check import check
from denoise_score.api.functions import dice, mae, nrmse, overlap, pearson, psnr, rmse, si_psnr
from denoise_score.api.movie_functions import s_snr, st_psnr, st_si_psnr, st_snr, t_snr
from denoise_score.api.rank import Leaderboard, rank
from denoise_score.api.score import score
from denoise_score.api.shot_functions import u_psnr, u_si_psnr
from denoise_score.api.ssim_map import ssim_map
from denoise_score.api.window_functions import (
    micro_ms_ssim,
    micro_ssim,
    ms_ssim,
    ri_ms_ssim,
    si_ssim,
    ssim,
)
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
    "check",
    "dice",
    "mae",
    "micro_ms_ssim",
    "micro_ssim",
    "ms_ssim",
    "nrmse",
    "overlap",
    "pearson",
    "psnr",
    "rank",
    "ri_ms_ssim",
    "rmse",
    "s_snr",
    "score",
    "si_psnr",
    "si_ssim",
    "ssim",
    "ssim_map",
    "st_psnr",
    "st_si_psnr",
    "st_snr",
    "t_snr",
    "u_psnr",
    "u_si_psnr",
]
