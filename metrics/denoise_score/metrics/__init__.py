"""The metrics. To add one, write a file beside this one and list it in METRICS."""

from denoise_score.metrics.foreground import DICE, OVERLAP
from denoise_score.metrics.mae import MAE
from denoise_score.metrics.micro_ssim import MICRO_MS_SSIM, MICRO_SSIM
from denoise_score.metrics.ms_ssim import MS_SSIM
from denoise_score.metrics.nrmse import NRMSE
from denoise_score.metrics.pearson import PEARSON
from denoise_score.metrics.psnr import PSNR
from denoise_score.metrics.ri_ms_ssim import RI_MS_SSIM
from denoise_score.metrics.rmse import RMSE
from denoise_score.metrics.si_psnr import SI_PSNR
from denoise_score.metrics.si_ssim import SI_SSIM
from denoise_score.metrics.snr import S_SNR, ST_PSNR, ST_SNR, T_SNR
from denoise_score.metrics.ssim import SSIM
from denoise_score.metrics.st_si_psnr import ST_SI_PSNR
from denoise_score.metrics.u_psnr import U_PSNR, U_SI_PSNR

_DEFAULTS = PSNR, SI_PSNR, SSIM, MS_SSIM
_OTHERS = (
    *(U_PSNR, U_SI_PSNR),
    *(DICE, OVERLAP),
    *(SI_SSIM, RI_MS_SSIM, MICRO_SSIM, MICRO_MS_SSIM),
    *(S_SNR, T_SNR, ST_SNR, ST_PSNR, ST_SI_PSNR),
    *(PEARSON, MAE, RMSE, NRMSE),
)

METRICS = {metric.name: metric for metric in (*_DEFAULTS, *_OTHERS)}
DEFAULT_METRICS = tuple(metric.name for metric in _DEFAULTS)
SHOT_METRICS = U_PSNR.name, U_SI_PSNR.name  # the defaults where the targets are repeated shots
