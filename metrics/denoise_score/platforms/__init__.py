"""Grand Challenge and Codabench: where each keeps its files, and what each must be given."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from denoise_score.outputs.scores import codabench_json, metrics_json
from denoise_score.result import Result


class Platform(NamedTuple):
    """Where a platform puts the submission and the targets, and what it expects back."""

    input: Path
    ground_truth: Path
    result_file: Path
    result_text: Callable[[Result], str]


PLATFORMS = {
    "grand-challenge": Platform(
        Path("/input"),
        Path("/opt/ml/input/data/ground_truth"),
        Path("/output/metrics.json"),
        metrics_json,
    ),
    "codabench": Platform(
        Path("/app/input/res"),
        Path("/app/input/ref"),
        Path("/app/output/scores.json"),
        codabench_json,
    ),
}
