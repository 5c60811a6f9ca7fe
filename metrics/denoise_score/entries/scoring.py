"""Finds the entries and scores those that are not in the cache."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np

from denoise_score.entries.cache import ScoreCache, digest
from denoise_score.errors import Fault, SetupError, SubmissionError
from denoise_score.evaluation import evaluate
from denoise_score.inputs.archive import is_zip
from denoise_score.inputs.challenge import Challenge
from denoise_score.inputs.listing import all_files, leaves_submission, real_path
from denoise_score.inputs.names import is_junk
from denoise_score.metrics import METRICS
from denoise_score.ranking.boards import Scores
from denoise_score.scoring import Scorer

CaseMeans: TypeAlias = list[list[float]]  # by case and metric
Outcome: TypeAlias = CaseMeans | SubmissionError
ScoreAll: TypeAlias = Callable[[Mapping[str, Path]], Iterator[tuple[str, Outcome]]]


def find_entries(folder: Path, ours: list[Path]) -> tuple[dict[str, Path], list[str]]:
    """Each subfolder and zip by entry name, and the other files' names. `ours` are skipped."""
    skipped = set(map(real_path, ours))
    paths = sorted(real_path(folder).iterdir()) if folder.is_dir() else []
    paths = [path for path in paths if not is_junk(path.name) and path not in skipped]
    found = [path for path in paths if path.is_dir() or is_zip(path)]
    if not found:
        raise SetupError(Fault(str(folder), "no entries", "expected a subfolder or zip for each"))
    names = {path.name for path in found}
    entries = {
        path.stem if is_zip(path) and path.stem not in names else path.name: path for path in found
    }
    if len(entries) < len(found):  # as with a.zip and a.ZIP
        entries = {path.name: path for path in found}
    return entries, [path.name for path in paths if path.name not in names]


def score_entry(path: Path, challenge: Challenge, scorer: Scorer) -> Outcome:
    """One entry's mean scores on each case, or the reason why it cannot be scored."""
    if real_path(path).is_relative_to(real_path(challenge.targets.found.path)):
        return SubmissionError(leaves_submission("a link").of(path.name))
    try:
        return [case.means for case in evaluate(path, challenge, scorer).cases]
    except SubmissionError as error:
        return SubmissionError(*error.faults)  # without the traceback, which holds pixels


def score_entries(
    entries: Mapping[str, Path],
    challenge: Challenge,
    scorer: Scorer,
    cache: ScoreCache,
    elsewhere: ScoreAll | None = None,
) -> tuple[dict[str, Outcome], int]:
    """Every entry's outcome, and how many of them came from the cache."""
    stored, cases = challenge.targets.stored_files(), [case.label for case in challenge.cases]

    def key(name: str) -> str | None:
        """None if a file cannot be read; scoring will say which, if it matters."""
        with contextlib.suppress(OSError):
            files = cache.fingerprint(dict(all_files(real_path(entries[name]))))
            return digest(files, setting)
        return None

    target_files = cache.fingerprint({name: real_path(path) for name, path in stored.items()})
    setting = target_files, cases, challenge.rules.signature, scorer.engine
    keys = {name: key(name) for name in entries}
    outcomes: dict[str, Outcome] = {
        name: means for name, own in keys.items() if own and (means := cache.get(own))
    }
    remembered = len(outcomes)
    new = {name: path for name, path in entries.items() if name not in outcomes}

    def score_here(name: str) -> tuple[str, Outcome]:
        def progress(share: float) -> None:
            scorer.progress((len(outcomes) - remembered + share) / len(new))

        return name, score_entry(new[name], challenge, replace(scorer, progress=progress))

    for name, outcome in elsewhere(new) if elsewhere else map(score_here, new):
        outcomes[name] = outcome
        # An entry that changed while it was scored has no one content to be remembered by.
        if isinstance(outcome, list) and (own := keys[name]) and own == key(name):
            cache.put(own, outcome)
        scorer.progress((len(outcomes) - remembered) / len(new))
    return {name: outcomes[name] for name in entries}, remembered


def score_table(challenge: Challenge, outcomes: Mapping[str, Outcome]) -> Scores:
    """The table of the entries that could be scored."""
    ranked = {name: it for name, it in outcomes.items() if isinstance(it, list)}
    values, datasets = np.array(list(ranked.values())), [case.dataset for case in challenge.cases]
    columns = {name: METRICS[name] for name in challenge.rules.metrics}
    return Scores(list(ranked), values, datasets, columns, challenge.rules.rank_by)
