"""The metrics. To add one, write a file beside this one and list it in METRICS."""

from denoise_score.metrics.foreground import DICE, OVERLAP
from denoise_score.metrics.mae import MAE
from denoise_score.metrics.micro_ssim import MICRO_SSIM
from denoise_score.metrics.ms_ssim import MS_SSIM
from denoise_score.metrics.nrmse import NRMSE
from denoise_score.metrics.pearson import PEARSON
from denoise_score.metrics.psnr import PSNR
from denoise_score.metrics.si_psnr import SI_PSNR
from denoise_score.metrics.snr import S_SNR, ST_SNR, T_SNR
from denoise_score.metrics.ssim import SSIM

_DEFAULTS = PSNR, SI_PSNR, SSIM, MS_SSIM
_OTHERS = DICE, OVERLAP, MICRO_SSIM, S_SNR, T_SNR, ST_SNR, PEARSON, MAE, NRMSE

METRICS = {metric.name: metric for metric in (*_DEFAULTS, *_OTHERS)}
DEFAULT_METRICS = tuple(metric.name for metric in _DEFAULTS)
