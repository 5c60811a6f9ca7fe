"""Before a launch: all that would go wrong with the targets, and the files that platforms want."""

import gzip
import io
import tarfile
import zipfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

from denoise_score.engine.workers import Workers
from denoise_score.errors import Fault, SetupError
from denoise_score.evaluation import evaluate
from denoise_score.inputs.cases import Case
from denoise_score.inputs.challenge import Challenge, make_challenge, open_targets, unmet_needs
from denoise_score.inputs.ground_truth import dataset_key
from denoise_score.inputs.names import fold, some_of
from denoise_score.inputs.submission import Labelled, Submission, pixel_faults
from denoise_score.metrics import METRICS
from denoise_score.metrics.comparison import own_range
from denoise_score.outputs.folder import Content
from denoise_score.outputs.text import to_json
from denoise_score.rules import RULES_FILE
from denoise_score.scoring import Scorer

ARCHIVE = "ground_truth.tar.gz"
_CODABENCH_PROGRAM = {
    "metadata.yaml": "command: python /app/program/evaluate.py --platform codabench\n",
    "evaluate.py": "from denoise_score.cli import main\n\nmain(evaluate_by_default=True)\n",
}


def _range_faults(challenge: Challenge, case: Case, workers: Workers) -> tuple[Fault, ...]:
    """Whether a case is too blank to score. If it may be, it is scored against itself to see."""
    stack = case.target.stack
    shows_range = any(own_range(stack.plane(index)) for index in case.planes.tolist())
    if shows_range and not isinstance(case.rules.data_range, tuple):
        return ()
    fitting = tuple(it for it in challenge.rules.metrics if not any(unmet_needs(METRICS[it], case)))
    alone = replace(challenge, cases=[case], rules=replace(challenge.rules, metrics=fitting))
    try:
        evaluate(
            Submission({case.target: Labelled(case.label, stack)}), alone, Scorer("fast", workers)
        )
    except SetupError as error:
        return error.faults
    return ()


def check_targets(
    path: Path, config: Path | None, workers: Workers
) -> tuple[Challenge, list[Fault]]:
    """The challenge, and all that is wrong with it once every plane has been read."""
    faults: list[Fault] = []
    challenge = make_challenge(open_targets(path, faults, config), faults)
    files = challenge.targets.files
    unreadable = pixel_faults([Labelled(target.label, target.stack) for target in files], workers)
    faults += unreadable
    skipped = {fault.subject for fault in unreadable}
    cases = [case for case in challenge.cases if case.target.label not in skipped]
    for found in workers.map(lambda case: _range_faults(challenge, case, workers), cases):
        faults += found
    names = Counter(name for name, _ in {(fold(file.name), file.dataset) for file in files})
    if shared := sorted(name for name, datasets in names.items() if datasets > 1):
        challenge.notes.append(
            "Grand Challenge's algorithm jobs name no dataset, so they cannot tell apart the "
            f"targets that share these names: {some_of(shared)}"
        )
    return challenge, faults


def score_path(challenge: Challenge) -> str:
    """Where Grand Challenge finds the ranking metric's mean in metrics.json."""
    return f"aggregates.{challenge.rules.rank_by[0]}.mean"


def extra_columns(challenge: Challenge) -> list[dict[str, Any]]:
    """Grand Challenge's columns beside the score: the other metrics, and the score by dataset."""
    rules = challenge.rules
    main = rules.rank_by[0]
    others = [("aggregates", "", name) for name in rules.metrics if name != main]
    by_dataset = [
        (f"datasets.{dataset_key(name)}", f" {name}", main)
        for name in challenge.targets.found.datasets
    ]
    return [
        {
            "title": METRICS[metric].title + suffix,
            "path": f"{place}.{metric}.mean",
            "error_path": f"{place}.{metric}.std",
            "order": "desc" if METRICS[metric].higher_is_better else "asc",
            "exclude_from_ranking": bool(suffix) or metric not in rules.rank_by,
        }
        for place, suffix, metric in others + by_dataset
    ]


def upload_files(challenge: Challenge) -> dict[str, Content]:
    """The files to upload, by name. Each is its text, or a function that writes it."""
    members = challenge.targets.stored_files()
    if outside := [name for name in members if name.startswith("../")]:
        detail = "this ElementDataFile would be missing from the archive; move it inside"
        raise SetupError(Fault(some_of(outside), "data outside the ground truth", detail))

    def write_archive(file: BinaryIO) -> None:
        # Noisy pixels barely shrink, so the fastest level does nearly as well as the best.
        with (
            gzip.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0) as compressed,
            tarfile.open(fileobj=compressed, mode="w") as archive,
        ):
            member = tarfile.TarInfo(RULES_FILE)
            member.size = len(rules := challenge.targets.found.rules.as_toml().encode())
            archive.addfile(member, io.BytesIO(rules))
            for name, path in members.items():
                member = tarfile.TarInfo(name)  # readable by all, with no owner or time
                member.size = path.stat().st_size
                with open(path, "rb") as content:
                    archive.addfile(member, content)

    def write_program(file: BinaryIO) -> None:
        with zipfile.ZipFile(file, "w") as archive:
            for name, text in _CODABENCH_PROGRAM.items():
                archive.writestr(name, text)

    return {
        ARCHIVE: write_archive,
        "score_path.txt": score_path(challenge) + "\n",
        "extra_columns.json": to_json(extra_columns(challenge)),
        "codabench_scoring_program.zip": write_program,
    }
