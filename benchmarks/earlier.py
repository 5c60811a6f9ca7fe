"""A copy of an earlier commit to compare with. DENOISE_SCORE_EARLIER names it."""

import compileall
import functools
import io
import os
import subprocess
import tarfile
from pathlib import Path

from benchmarks.timing import evaluate
from benchmarks.workloads import FOLDER, WORKLOADS

EARLIER = os.environ.get("DENOISE_SCORE_EARLIER", "d7aaae1")


@functools.cache
def earlier() -> Path:
    root, tiny = FOLDER / EARLIER, WORKLOADS["tiny"]
    packed = subprocess.check_output(["git", "archive", EARLIER, "evaluate.py", "metrics"])
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        archive.extractall(root, filter="data")
    compileall.compile_dir(root, quiet=1)
    for own in (root, Path()):  # the first run compiles the kernels
        evaluate(tiny.prediction, tiny.target, root=own)
    return root
