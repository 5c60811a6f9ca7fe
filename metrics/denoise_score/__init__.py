"""Scores denoised images against high-SNR targets."""

from denoise_score.api import MetricFunction, score
from denoise_score.errors import DenoiseScoreError, Fault, SetupError, SubmissionError
from denoise_score.result import Result

psnr = MetricFunction("psnr")
si_psnr = MetricFunction("si_psnr")
ssim = MetricFunction("ssim")
ms_ssim = MetricFunction("ms_ssim")
dice = MetricFunction("dice")
overlap = MetricFunction("overlap")
micro_ssim = MetricFunction("micro_ssim")
s_snr = MetricFunction("s_snr")
t_snr = MetricFunction("t_snr")
st_snr = MetricFunction("st_snr")
pearson = MetricFunction("pearson")
mae = MetricFunction("mae")
nrmse = MetricFunction("nrmse")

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
