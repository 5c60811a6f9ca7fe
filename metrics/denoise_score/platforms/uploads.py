"""The files that Grand Challenge and Codabench must be given to score a challenge."""

import functools
import gzip
import io
import shutil
import tarfile
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

from denoise_score.errors import Fault, SetupError
from denoise_score.inputs.challenge import Challenge, Targets
from denoise_score.inputs.ground_truth import dataset_key
from denoise_score.inputs.names import some_of
from denoise_score.metrics import METRICS
from denoise_score.outputs.folder import Content
from denoise_score.outputs.scores import codabench_key
from denoise_score.outputs.text import to_json
from denoise_score.rules import RULES_FILE, Rules

_Members: TypeAlias = Mapping[str, Path | bytes]

PRIVATE_FILES = "ground_truth.tar.gz", "codabench_reference_data.zip"
LONGEST_CODABENCH_KEY = 36
_CODABENCH_PROGRAM = {
    "metadata.yaml": b"command: python /app/program/evaluate.py --platform codabench\n",
    "evaluate.py": b"from denoise_score.cli import main\n\nmain(evaluate_by_default=True)\n",
}


def score_path(challenge: Challenge) -> str:
    """Where Grand Challenge finds the ranking metric's mean in metrics.json."""
    return f"aggregates.{challenge.rules.rank_by[0]}.mean"


def dataset_names(targets: Targets) -> list[str]:
    """The datasets that were chosen."""
    return list(dict.fromkeys(target.dataset for target in targets.files if target.dataset))


def _own_columns(challenge: Challenge) -> list[str]:
    """The datasets that get a column each. A lone one would repeat the score."""
    return names if len(names := dataset_names(challenge.targets)) > 1 else []


def extra_columns(challenge: Challenge) -> list[dict[str, Any]]:
    """Grand Challenge's columns beside the score: the other metrics, and the score by dataset."""
    rules = challenge.rules
    main = rules.rank_by[0]
    others = [("aggregates", "", name) for name in rules.metrics if name != main]
    by_dataset = [(f"datasets.{dataset_key(it)}", f" {it}", main) for it in _own_columns(challenge)]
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


def codabench_keys(challenge: Challenge) -> list[str]:
    """The keys for Codabench's leaderboard: each metric, and the score by dataset."""
    main = challenge.rules.rank_by[0]
    return [*challenge.rules.metrics, *(codabench_key(it, main) for it in _own_columns(challenge))]


def packed_rules(targets: Targets) -> Rules:
    """The rules in force. A lone dataset is named in them, or it would pass for a wrapper."""
    rules, names = targets.found.rules, dataset_names(targets)
    return replace(rules, datasets={names[0]: {}, **rules.datasets}) if len(names) == 1 else rules


def _opened(content: Path | bytes) -> BinaryIO:
    return io.BytesIO(content) if isinstance(content, bytes) else open(content, "rb")


def _write_tar(members: _Members, file: BinaryIO) -> None:
    # Noisy pixels barely shrink, so the fastest level does nearly as well as the best.
    with (
        gzip.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w") as archive,
    ):
        for name, content in members.items():
            member = tarfile.TarInfo(name)  # readable by all, with no owner or time
            member.size = len(content) if isinstance(content, bytes) else content.stat().st_size
            with _opened(content) as source:
                archive.addfile(member, source)


def _write_zip(members: _Members, file: BinaryIO) -> None:
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            with _opened(content) as source, archive.open(name, "w", force_zip64=True) as member:
                shutil.copyfileobj(source, member, 2**20)


def upload_files(challenge: Challenge) -> dict[str, Content]:
    """The files to upload, by name. Both platforms get the same targets and the same rules."""
    stored = challenge.targets.stored_files()
    if outside := [name for name in stored if name.startswith("../")]:
        detail = "this ElementDataFile would be missing from the archive; move it inside"
        raise SetupError(Fault(some_of(outside), "data outside the ground truth", detail))
    members: _Members = {RULES_FILE: packed_rules(challenge.targets).as_toml().encode(), **stored}
    tar, reference_data = PRIVATE_FILES
    return {
        tar: functools.partial(_write_tar, members),
        "score_path.txt": score_path(challenge) + "\n",
        "extra_columns.json": to_json(extra_columns(challenge)),
        reference_data: functools.partial(_write_zip, members),
        "codabench_scoring_program.zip": functools.partial(_write_zip, _CODABENCH_PROGRAM),
    }
