"""The metrics. A new one is a file beside this one and a line in METRICS."""

from denoise_score.metrics import (
    mae,
    masks,
    micro_ssim,
    ms_ssim,
    nrmse,
    pearson,
    psnr,
    si_psnr,
    snr,
    ssim,
)

METRICS = {
    metric.name: metric
    for metric in (
        psnr.PSNR,
        si_psnr.SI_PSNR,
        ssim.SSIM,
        ms_ssim.MS_SSIM,
        masks.DICE,
        masks.OVERLAP,
        micro_ssim.MICRO_SSIM,
        snr.S_SNR,
        snr.T_SNR,
        snr.ST_SNR,
        pearson.PEARSON,
        mae.MAE,
        nrmse.NRMSE,
    )
}
