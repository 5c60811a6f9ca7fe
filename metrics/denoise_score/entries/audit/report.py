"""Runs the audit's checks on each dataset, and lists what they find."""

from collections.abc import Iterator, Mapping

import numpy as np

from denoise_score.advice.floor import AT_THE_FLOOR
from denoise_score.arrays import Floats, Indices
from denoise_score.entries.audit import Finding
from denoise_score.entries.audit.copies import Likeness, by_pixels, by_scores
from denoise_score.entries.audit.leaks import Yardstick, too_good
from denoise_score.entries.audit.sketches import decoded
from denoise_score.entries.table import Gathered
from denoise_score.ranking.table import Case, Scores

# The gravest first.
_KINDS = ("at the cap", AT_THE_FLOOR, "far above the others", "copy", "hint")


def _planes(scores: Scores, gathered: Gathered, metric: str) -> Iterator[tuple[Case, Floats]]:
    """For each case with several planes or frames, their scores by entry, if they are known."""
    column = gathered.metrics.index(metric)
    # A case's group may have been set since these were gathered.
    stacks = {
        (entry, *case[:2]): it
        for (entry, case), it in (gathered.frames | gathered.by_plane).items()
    }
    for case in scores.cases:
        known = {
            entry: stacks[key] for entry in scores.entries if (key := (entry, *case[:2])) in stacks
        }
        lengths = {len(own) for own in known.values()}
        if len(lengths) == 1 and max(lengths) > 1:
            unknown = np.full((*lengths, column + 1), np.nan)
            yield case, np.array([known.get(it, unknown)[:, column] for it in scores.entries])


def _leaks(scores: Scores, gathered: Gathered, camps: Indices) -> list[Finding]:
    """What is too good in whole cases, and then in single planes of the other cases."""
    yardstick = Yardstick.among(dict(scores.columns), scores.rank_by[0])
    values = scores.values[:, :, list(scores.columns).index(yardstick.name)]
    labels, noun = [case.label for case in scores.cases], "case" if scores.has_cases else "mean"
    in_cases = list(too_good(scores.entries, camps, values, labels, yardstick, noun))
    named = {(it.entry, it.kind, scores.cases[at]) for it, places in in_cases for at in places}
    found = [finding for finding, _ in in_cases]
    if stacks := dict(_planes(scores, gathered, yardstick.name)):
        planes = [(case, at) for case, own in stacks.items() for at in range(own.shape[1])]
        labels = [f"plane {at} of {case.label}" for case, at in planes]
        values = np.hstack(list(stacks.values()))
        for it, places in too_good(scores.entries, camps, values, labels, yardstick, "plane"):
            if any((it.entry, it.kind, planes[at][0]) not in named for at in places):
                found.append(it)
    return found


def _likenesses(scores: Scores, gathered: Gathered, dataset: str) -> list[Likeness]:
    """One likeness for each pair of entries that has any, the strongest first."""
    labels, found = gathered.sketched.get(dataset), list[Likeness]()
    if labels:
        sketches = {entry: decoded(gathered.sketches[entry, dataset]) for entry in scores.entries}
        found += by_pixels(sketches, labels)
    pairs = {it[:2] for it in found}
    found += [it for it in by_scores(scores, bool(labels)) if it[:2] not in pairs]
    return sorted(found, key=lambda it: -it.share)


def _of_dataset(
    scores: Scores, gathered: Gathered, dataset: str, teams: Mapping[str, str]
) -> list[Finding]:
    """The copies and the leaks. A camp is a team, joined with the copies of its entries."""
    sides = [(it in teams, teams.get(it, it)) for it in scores.entries]
    camps, found = np.array([sides.index(it) for it in sides]), []
    positions = {entry: at for at, entry in enumerate(scores.entries)}
    for first, second, _, evidence in _likenesses(scores, gathered, dataset):
        # A team may send the same twice. And 20 copies of one entry need 19 lines, not 190.
        ours, theirs = camps[positions[first]], camps[positions[second]]
        if ours != theirs:
            camps[camps == theirs] = ours
            detail = f"it and {first} have {evidence}{f' of {dataset}' * bool(dataset)}"
            detail += "; either may be the original"
            found.append(Finding(second, "copy", first, detail))
    return found + _leaks(scores, gathered, camps)


def audit(scores: Scores, gathered: Gathered, teams: Mapping[str, str]) -> list[Finding]:
    """All that is found in the entries that have scores, the gravest first."""
    found = [it for entry in scores.entries for it in gathered.hints.get(entry, ())]
    # The floor is where a leak of the shots ends up, as a leak of a clean target does at the cap.
    found = [
        it._replace(kind=AT_THE_FLOOR, detail=it.detail.removeprefix(f"{AT_THE_FLOOR}. "))
        if it.subject == AT_THE_FLOOR
        else it
        for it in found
    ]
    for dataset in scores.datasets:
        if entries := [it for it in scores.entries if (it, dataset) not in scores.gaps]:
            own = scores.of_dataset(dataset).of_entries(entries)
            found += _of_dataset(own, gathered, dataset, teams)
    return sorted(found, key=lambda it: (_KINDS.index(it.kind), it.entry))
