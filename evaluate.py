"""The image's entry point: scores /input against the hidden targets into /output/metrics.json."""

import sys
from pathlib import Path

if __name__ == "__main__":
    here = Path(__file__).resolve().parent
    sys.path.insert(0, str(here / "metrics"))  # so that a clone runs without being installed

    from denoise_score.cli import main

    main(evaluate_by_default=True, baked_targets=here / "ground_truth")
