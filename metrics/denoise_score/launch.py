"""Before a launch: all that would go wrong with the targets, and the files that platforms want."""

import gzip
import os
import tarfile
import zipfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

from denoise_score.cases import Case
from denoise_score.challenge import Challenge, inspect_challenge, open_targets, unmet_needs
from denoise_score.errors import Fault, SetupError
from denoise_score.files.ground_truth import dataset_key
from denoise_score.files.names import fold, some_of
from denoise_score.metrics import METRICS
from denoise_score.metrics.pair import own_range
from denoise_score.outputs.folder import Content
from denoise_score.outputs.text import to_json
from denoise_score.rules import RULES_FILE
from denoise_score.scoring import Scorer
from denoise_score.submission import Image, Submission, pixel_faults
from denoise_score.workers import Workers

ARCHIVE = "ground_truth.tar.gz"
_CODABENCH_PROGRAM = {
    "metadata.yaml": "command: python /app/program/evaluate.py --platform codabench\n",
    "evaluate.py": "from denoise_score.cli import main\n\nmain(evaluate_by_default=True)\n",
}


def _range_faults(case: Case, names: Sequence[str], workers: Workers) -> tuple[Fault, ...]:
    """Nearly every case shows a range in its first plane. Any other is scored against itself."""
    stack = case.target.stack
    shows_range = any(own_range(stack.plane(index)) for index in case.planes.tolist())
    if shows_range and not isinstance(case.rules.data_range, tuple):
        return ()
    fitting = [name for name in names if not any(unmet_needs(METRICS[name], case))]
    itself = Submission({case.target: Image(case.label, stack)})
    try:
        Scorer("fast", workers).score_planes([case], itself, fitting)
    except SetupError as error:
        return error.faults
    return ()


def audit(path: Path, config: Path | None, workers: Workers) -> tuple[Challenge, list[Fault]]:
    """The challenge, and all that is wrong with it once every plane has been read."""
    faults: list[Fault] = []
    challenge = inspect_challenge(open_targets(path, faults, config), faults)
    files = challenge.targets.files
    unreadable = pixel_faults([Image(target.label, target.stack) for target in files], workers)
    faults += unreadable
    skipped, metrics = {fault.subject for fault in unreadable}, challenge.rules.metrics
    cases = [case for case in challenge.cases if case.target.label not in skipped]
    for found in workers.map(lambda case: _range_faults(case, metrics, workers), cases):
        faults += found
    names = Counter(name for name, _ in {(fold(file.name), file.dataset) for file in files})
    if shared := sorted(name for name, datasets in names.items() if datasets > 1):
        challenge.notes.append(
            "Grand Challenge's algorithm jobs name no dataset, so they cannot tell apart the "
            f"targets that share these names: {some_of(shared)}"
        )
    return challenge, faults


def score_path(challenge: Challenge) -> str:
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


def _archive_members(challenge: Challenge) -> dict[str, Path]:
    found = challenge.targets.found
    members = {RULES_FILE: found.rules_file} if found.rules_file else {}
    for place, target in zip(found.targets, challenge.targets.files, strict=True):
        members[place.file.label] = place.file.path
        if data := target.stack.data_file:
            beside = os.path.relpath(data, place.file.path.parent)
            name = os.path.normpath(Path(*place.file.parts[:-1], beside))
            if name.startswith(".."):
                detail = "its ElementDataFile would be missing from the archive; move it inside"
                raise SetupError(Fault(place.file.label, "data outside the ground truth", detail))
            members[name] = data
    return members


def launch_files(challenge: Challenge) -> dict[str, Content]:
    members = _archive_members(challenge)

    def write_archive(file: BinaryIO) -> None:
        # Noisy pixels barely shrink, so the fastest level does nearly as well as the best.
        with (
            gzip.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0) as compressed,
            tarfile.open(fileobj=compressed, mode="w") as archive,
        ):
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
