"""Scores denoised images against high-SNR targets."""

from denoise_score.api import metric_function, score
from denoise_score.errors import DenoiseScoreError, Fault, SetupError, SubmissionError
from denoise_score.result import Result

psnr = metric_function("psnr")
si_psnr = metric_function("si_psnr")
ssim = metric_function("ssim")
ms_ssim = metric_function("ms_ssim")
dice = metric_function("dice")
overlap = metric_function("overlap")
micro_ssim = metric_function("micro_ssim")
s_snr = metric_function("s_snr")
t_snr = metric_function("t_snr")
st_snr = metric_function("st_snr")
pearson = metric_function("pearson")
mae = metric_function("mae")
nrmse = metric_function("nrmse")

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
