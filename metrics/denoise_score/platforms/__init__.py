"""Grand Challenge and Codabench: where each keeps its files, and what each must be given."""

from pathlib import Path
from typing import NamedTuple


class Folders(NamedTuple):
    """Where a platform puts the submission and the targets, and where it expects the result."""

    input: Path
    ground_truth: Path
    output: Path


PLATFORMS = {
    "grand-challenge": Folders(
        *map(Path, ("/input", "/opt/ml/input/data/ground_truth", "/output"))
    ),
    "codabench": Folders(*map(Path, ("/app/input/res", "/app/input/ref", "/app/output"))),
}
