"""Scores the entries that are not in the cache, and gathers all their scores."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from denoise_score.arrays import Indices
from denoise_score.entries.cache import ScoreCache, digest
from denoise_score.entries.groups import grouped, split_signature
from denoise_score.entries.table import Gathered, frame_scores, unranked_for
from denoise_score.errors import SubmissionError
from denoise_score.evaluation import evaluate
from denoise_score.inputs.cases import Case
from denoise_score.inputs.challenge import Challenge
from denoise_score.inputs.listing import all_files, leaves_submission, real_path, shared_folders
from denoise_score.ranking import table
from denoise_score.scoring import Scorer

# As the cache stores them: "cases" by case and metric, and "planes", for each dataset that is one
# case, by plane and metric.
EntryScores: TypeAlias = dict[str, Any]
Outcome: TypeAlias = EntryScores | SubmissionError
ScoreAll: TypeAlias = Callable[[Mapping[str, Path]], Iterator[tuple[str, Outcome]]]

_CACHE_LAYOUT = 2  # goes up when `EntryScores` changes
_DIGEST_LENGTH = 16


def score_entry(path: Path, challenge: Challenge, scorer: Scorer) -> Outcome:
    """One entry's scores, or the reason why it cannot be scored."""
    if real_path(path).is_relative_to(real_path(challenge.targets.found.path)):
        return SubmissionError(leaves_submission("a link").of(path.name))
    try:
        cases = evaluate(path, challenge, scorer).cases
    except SubmissionError as error:
        return SubmissionError(*error.faults)  # without the traceback, which holds pixels
    sizes = Counter(case.dataset for case in cases)
    return {
        "cases": [case.means for case in cases],
        "planes": {it.dataset: it.planes.tolist() for it in cases if sizes[it.dataset] == 1},
    }


def _targets_digest(challenge: Challenge, cache: ScoreCache) -> str:
    """A digest of the target files' bytes, and of their names without any wrapper folders."""
    stored = {tuple(name.split("/")): it for name, it in challenge.targets.stored_files().items()}
    wrappers = len(shared_folders(stored))
    return cache.fingerprint({"/".join(at[wrappers:]): real_path(it) for at, it in stored.items()})


def _outcomes(
    entries: Mapping[str, Path],
    challenge: Challenge,
    scorer: Scorer,
    cache: ScoreCache,
    targets: str,
    elsewhere: ScoreAll | None,
) -> tuple[dict[str, Outcome], int]:
    """Every entry's outcome, and how many of them came from the cache."""
    cases = [case.label for case in challenge.cases]
    rules = split_signature(challenge.rules.signature)[0]
    setting = _CACHE_LAYOUT, targets, cases, rules, scorer.engine

    def key(name: str) -> str | None:
        """None if a file cannot be read; scoring will say which, if it matters."""
        with contextlib.suppress(OSError):
            return digest(cache.fingerprint(dict(all_files(real_path(entries[name])))), setting)
        return None

    keys = {name: key(name) if cache.folder else None for name in entries}
    outcomes: dict[str, Outcome] = {
        name: scores for name, own in keys.items() if own and (scores := cache.get(own))
    }
    remembered = len(outcomes)
    new = {name: path for name, path in entries.items() if name not in outcomes}

    def score_here(name: str) -> tuple[str, Outcome]:
        def progress(share: float) -> None:
            scorer.progress((len(outcomes) - remembered + share) / len(new))

        return name, score_entry(new[name], challenge, replace(scorer, progress=progress))

    for name, outcome in elsewhere(new) if elsewhere else map(score_here, new):
        outcomes[name] = outcome
        # An entry that changed while it was scored has no one digest to be stored under.
        if isinstance(outcome, dict) and (own := keys[name]) and own == key(name):
            cache.put(own, outcome)
        scorer.progress((len(outcomes) - remembered) / len(new))
    return outcomes, remembered


def _frame_of(case: Case) -> Indices:
    """Each plane's frame: its time or else its depth, whatever its channel."""
    grid = case.grid  # by channel, time and depth
    axis = 1 if grid.shape[1] > 1 else 2
    if case.rules.axes is None:  # then the longest axis is the likeliest not to be the channels
        grid = grid.reshape(case.target.stack.shape[:-2] or 1)
        axis = int(np.argmax(grid.shape))
    frame_of = np.empty(grid.size, np.intp)
    frame_of[grid] = np.indices(grid.shape)[axis]
    return frame_of


def score_entries(
    entries: Mapping[str, Path],
    challenge: Challenge,
    scorer: Scorer,
    cache: ScoreCache,
    notes: list[str],
    elsewhere: ScoreAll | None = None,
) -> Gathered:
    """Score each entry here or, if that is given, `elsewhere`. A faulty one is left unranked."""
    rules = challenge.rules
    cases = [table.Case(case.dataset, case.name) for case in challenge.cases]
    cases = grouped(cases, rules.groups, notes) if rules.groups else cases
    targets = _targets_digest(challenge, cache)
    outcomes, remembered = _outcomes(entries, challenge, scorer, cache, targets, elsewhere)
    notes.append(f"entries scored now: {len(entries) - remembered}, remembered: {remembered}")
    gathered = Gathered(list(rules.metrics), signature=rules.signature, rank_by=rules.rank_by)
    gathered.targets = f"sha256:{targets[:_DIGEST_LENGTH]}"
    for name in entries:
        if isinstance(outcome := outcomes[name], SubmissionError):
            gathered.unranked[name] = unranked_for(outcome)
            continue
        gathered.rows[name] = dict(zip(cases, outcome["cases"], strict=True))
        for case, source in zip(cases, challenge.cases, strict=True):
            if planes := outcome["planes"].get(case.dataset):
                gathered.frames[name, case] = frame_scores(np.array(planes), _frame_of(source))
    return gathered
