"""The container's entry point: scores /input and writes /output/metrics.json."""

import gc
import os
import sys
from pathlib import Path

if __name__ == "__main__":
    here = Path(__file__).resolve().parent
    sys.path.insert(0, str(here / "metrics"))  # so that a clone runs without being installed
    gc.set_threshold(100_000)  # or the garbage collector would run all through the imports
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")  # or NumPy's idle threads spin for 0.1 s

    from denoise_score.cli import main

    # Unless another command is named, this runs `evaluate_command` in cli/evaluate.py.
    main(evaluate_by_default=True, baked_targets=here / "ground_truth")
