"""What the leaderboard's numbers mean, in words for a visitor who has not read the manual."""

from denoise_score.metrics import METRICS
from denoise_score.ranking.boards import Board

_FITTED = "after brightness and contrast are matched to the target's"
_METRICS = {
    "psnr": "Peak signal-to-noise ratio: how close the pixel values are to those of the clean "
    "target image. A gain of 3 dB halves the squared error.",
    "si_psnr": "Scale-invariant peak signal-to-noise ratio: how close the pixel values are to "
    f"those of the clean target image, {_FITTED}. A gain of 3 dB halves the squared error.",
    "ssim": "Structural similarity: how well local brightness, contrast and texture agree with "
    "the target's. A perfect match is 1.",
    "ms_ssim": "Structural similarity over five scales, from fine to coarse. A perfect match is 1.",
    "si_ssim": f"Structural similarity {_FITTED}. A perfect match is 1.",
    "ri_ms_ssim": f"Structural similarity over five scales, {_FITTED}. A perfect match is 1.",
    "micro_ssim": "Structural similarity for microscopy, with the background taken off and one "
    "intensity scale fitted for each dataset and channel. A perfect match is 1.",
    "micro_ms_ssim": "MicroSSIM, the structural similarity for microscopy, over five scales. A "
    "perfect match is 1.",
    "dice": "How well the bright foreground coincides with the target's, from 0 to 1.",
    "overlap": "The share of the target's bright foreground that is found, from 0 to 1.",
    "pearson": "The correlation of the pixel values with the target's. A perfect match is 1.",
    "mae": "Mean absolute error: the average size of a pixel's error, in the target's units.",
    "rmse": "Root mean squared error, in the target's units. Large errors weigh most.",
    "nrmse": "Root mean squared error, relative to the target's intensity.",
    "s_snr": "Spatial signal-to-noise ratio: the target's signal against the error, in each frame.",
    "t_snr": "Temporal signal-to-noise ratio: the target's signal against the error, in each "
    "pixel's course over time.",
    "st_snr": "The mean of the signal-to-noise ratios in each frame and in each pixel's course "
    "over time.",
    "st_psnr": "The mean of the peak signal-to-noise ratios in each frame and in each pixel's "
    "course over time.",
    "st_si_psnr": "The mean of the peak signal-to-noise ratios in each frame and in each pixel's "
    f"course over time, {_FITTED}.",
    "u_psnr": "The peak signal-to-noise ratio against the noise-free image, estimated from "
    "repeated noisy shots.",
    "u_si_psnr": "The peak signal-to-noise ratio against the noise-free image, estimated from "
    f"repeated noisy shots, {_FITTED}.",
}
_METHODS = {
    "mean": "the mean of {} over the test cases",
    "median": "the median of {} over the test cases",
    "mean-rank": "the entry's rank by {} on each test case, averaged",
    "significance": "how many entries it beats by {} in one-sided Wilcoxon tests at 0.05",
}


def metric_meaning(name: str) -> str:
    """What a metric measures. Of a column from the organiser's own table, nothing is known."""
    if name not in METRICS:
        return "A measure that the organisers supplied."
    return _METRICS.get(name, f"As defined by {METRICS[name].source}.")


def standing_meaning(board: Board) -> str:
    """How the number that decides the order is made."""
    scores, scheme = board.scores, board.scheme
    titles = [scores.columns[name].title for name in scores.rank_by]
    metric = titles[0] if len(titles) == 1 else "each metric"
    steps = [f"What decides the order: {_METHODS[scheme.method].format(metric)}."]
    if scheme.method != "mean" and board.design.observations > len(scores.cases):
        steps.append("In a dataset that is one stack, the frames stand in for cases.")
    has_datasets = len(scores.datasets) > 1
    if has_datasets and scheme.overall == "mean":
        steps.append("It is averaged over the datasets, which weigh alike.")
    if len(titles) > 1:
        steps.append(f"The ranks that this gives by {' and '.join(titles)} are averaged.")
    if has_datasets and scheme.overall != "mean":
        steps.append("That ranks this table's entries on each dataset; those ranks are averaged.")
    return " ".join(steps)
