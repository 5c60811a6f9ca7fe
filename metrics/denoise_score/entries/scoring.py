"""Scores the entries that are not in the cache, and gathers all their scores."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np

from denoise_score.arrays import Indices
from denoise_score.entries.audit import Finding
from denoise_score.entries.audit.sketches import sketched_planes
from denoise_score.entries.cache import ScoreCache, digest, file_digest
from denoise_score.entries.groups import grouped
from denoise_score.entries.outcome import EntryScores, Outcome, cases_by_dataset, score_entry
from denoise_score.entries.packing import Entry, on_disk
from denoise_score.entries.table import Gathered, frame_scores, unranked_for
from denoise_score.errors import SubmissionError
from denoise_score.inputs.archive import is_zip
from denoise_score.inputs.cases import Case
from denoise_score.inputs.challenge import Challenge
from denoise_score.inputs.listing import all_files, is_single, real_path, shared_folders
from denoise_score.ranking import table
from denoise_score.scoring import Scorer
from denoise_score.version import __version__

# It is given the entries, and the secret for their sketches.
ScoreAll: TypeAlias = Callable[[Mapping[str, Entry], str], Iterator[tuple[str, Outcome]]]

_CACHE_LAYOUT = 3  # goes up when `EntryScores` changes
_DIGEST_LENGTH = 16  # this much of the targets' digest is published, and the rest is the secret


def _targets_digest(challenge: Challenge, cache: ScoreCache) -> str:
    """The SHA-256 of the target files' bytes, and of their names without any wrapper folders."""
    stored = {tuple(name.split("/")): it for name, it in challenge.targets.stored_files().items()}
    wrappers = len(shared_folders(stored))
    files = {"/".join(at[wrappers:]): real_path(it) for at, it in stored.items()}
    return cache.fingerprint(files, lambda path: file_digest(path, "sha256"))


def _fingerprint(entry: Entry, challenge: Challenge, cache: ScoreCache) -> str:
    def of_member(_: Path) -> str:
        with on_disk(entry, challenge.targets) as path:
            return file_digest(path)

    if entry.member:  # by its own bytes, so that a later download costs only its new entries
        return cache.fingerprint({entry.member: entry.path}, of_member)
    # One image is matched by its name, which the files in a folder or zip bring with them.
    name = entry.path.name if is_single(entry.path) and not is_zip(entry.path) else ""
    return digest(name, cache.fingerprint(dict(all_files(real_path(entry.path)))))


def _outcomes(
    entries: Mapping[str, Entry],
    challenge: Challenge,
    scorer: Scorer,
    cache: ScoreCache,
    targets: str,
    elsewhere: ScoreAll | None,
) -> tuple[dict[str, Outcome], int]:
    """Every entry's outcome, and how many of them came from the cache."""
    cases = [case.label for case in challenge.cases]
    rules = replace(challenge.rules, groups=None, rank_by=(), publish_cases=False)
    setting = (
        _CACHE_LAYOUT,
        __version__,
        targets,
        cases,
        rules.signature,
        repr(rules),
        scorer.engine,
    )

    def key(name: str) -> str | None:
        """None if a file cannot be read; scoring will say which, if it matters."""
        with contextlib.suppress(OSError, SubmissionError):
            return digest(_fingerprint(entries[name], challenge, cache), setting)
        return None

    found = cache.workers.map(key, list(entries)) if cache.folder else [None] * len(entries)
    keys = dict(zip(entries, found, strict=True))
    outcomes: dict[str, Outcome] = {
        name: scores for name, own in keys.items() if own and (scores := cache.get(own))
    }
    remembered = len(outcomes)
    new = {name: entry for name, entry in entries.items() if name not in outcomes}

    def score_here(name: str) -> tuple[str, Outcome]:
        def progress(share: float) -> None:
            scorer.progress((len(outcomes) - remembered + share) / len(new))

        return name, score_entry(new[name], challenge, replace(scorer, progress=progress), targets)

    for name, outcome in elsewhere(new, targets) if elsewhere else map(score_here, new):
        outcomes[name] = outcome
        # An entry that changed while it was scored has no one digest to be stored under.
        is_lasting = isinstance(outcome, dict) and outcome["is_lasting"]
        if is_lasting and (own := keys[name]) and own == key(name):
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


def _add_entry(
    gathered: Gathered,
    name: str,
    scores: EntryScores,
    datasets: Mapping[str, list[Case]],
    cases: Mapping[Case, table.Case],
) -> None:
    # With a row for every case, a dataset that no entry covers is still expected of all.
    rows = gathered.rows[name] = dict.fromkeys(cases.values(), [np.nan] * len(gathered.metrics))
    gathered.gaps |= {(name, it): table.Unranked(*why) for it, why in scores["gaps"].items()}
    gathered.hints[name] = [Finding(name, "hint", *hint) for hint in scores["hints"]]
    for dataset, own in scores["datasets"].items():
        gathered.sketches[name, dataset] = own["sketches"]
        for case, means, listed in zip(datasets[dataset], own["cases"], own["planes"], strict=True):
            rows[cases[case]], planes = means, np.array(listed)
            gathered.by_plane[name, cases[case]] = planes
            if len(datasets[dataset]) == 1:
                gathered.frames[name, cases[case]] = frame_scores(planes, _frame_of(case))


def score_entries(
    entries: Mapping[str, Entry],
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
    datasets, in_table = cases_by_dataset(challenge), dict(zip(challenge.cases, cases, strict=True))
    for dataset, own in datasets.items():
        gathered.sketched[dataset] = [case.label for case, _ in sketched_planes(own, targets)]
    for name in entries:
        if isinstance(outcome := outcomes[name], SubmissionError):
            gathered.unranked[name] = unranked_for(outcome)
        else:
            _add_entry(gathered, name, outcome, datasets, in_table)
    return gathered
