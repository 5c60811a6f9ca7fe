"""Each command, start-up, scaling over cores, and memory."""

import shutil
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from benchmarks.timing import RESULTS, Timing, evaluate, python, run, table
from benchmarks.workloads import WORKLOADS, Workload

_COMMAND = Path(sys.executable).with_name("denoise-score")
_TENTH = Workload("support-tenth", (100, 1024, 1024))


def _forget_kernels() -> None:
    for code in Path(find_spec("denoise_score.engine").origin).parent.glob("__pycache__/*.o"):
        code.unlink()


def _compressed(workload: Workload) -> Path:
    return workload.folder("deflate", lambda path: workload.write(path, False, compression="zlib"))


def _timings() -> Iterator[tuple[str, Timing]]:
    hagen, support, tiny = (WORKLOADS[name] for name in ("hagen", "support", "tiny"))
    yield "`--help`", run(_COMMAND, "--help")
    score = _COMMAND, "score", tiny.prediction, "--ground-truth", tiny.target
    yield "tiny: the first run, which compiles", run(*score, repeats=1, before=_forget_kernels)
    for workload in (tiny, hagen):
        name, folders = workload.name, (workload.prediction, "--ground-truth", workload.target)
        yield f"{name}: `evaluate.py`", evaluate(workload.prediction, workload.target)
        yield f"{name}: `score`", run(_COMMAND, "score", *folders)
        report = _COMMAND, "score", *folders, "--report", "--output", RESULTS
        yield f"{name}: `score --report`", run(*report)
        yield f"{name}: `check`", run(_COMMAND, "check", folders[0], "--like", workload.target)
        script = "import sys, denoise_score; denoise_score.score(*sys.argv[1:])"
        yield f"{name}: Python's `score`", python("-c", script, folders[0], workload.target)

    def link(folder: Path) -> None:
        for entry in "abc":
            shutil.copytree(hagen.prediction, folder / entry)

    ranked = RESULTS / "leaderboard"
    rank = _COMMAND, "rank", hagen.folder("entries", link), "--ground-truth", hagen.target
    forget = lambda: shutil.rmtree(ranked, ignore_errors=True)  # noqa: E731
    yield "hagen: `rank`, three entries", run(*rank, "--output", ranked, before=forget)
    yield "hagen: `rank` again", run(*rank, "--output", ranked)
    for workers in (1, 2):
        timing = evaluate(support.prediction, support.target, "--workers", workers, repeats=3)
        yield f"support: `--workers {workers}`", timing
    yield "support, deflate", evaluate(_compressed(support), support.target, repeats=1)
    yield "a tenth of support", evaluate(_TENTH.prediction, _TENTH.target)
    yield "a tenth of support, deflate", evaluate(_compressed(_TENTH), _TENTH.target, repeats=1)


def main() -> None:
    rows = ([title, timing.seconds, timing.megabytes] for title, timing in _timings())
    table("Commands", ["Run", "s", "Peak (MB)"], rows)
