"""Finds scores that are too good: at a metric's cap, or far above those of all other entries."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from denoise_score.arrays import Floats, Indices
from denoise_score.entries.audit import Finding
from denoise_score.inputs.names import some_of
from denoise_score.metrics.metric import MOST_DECIBELS
from denoise_score.ranking.table import Column

_ERRORS = ("mae", "rmse", "nrmse")
_SIMILARITIES = ("ssim", "pearson")  # the ends of the names of the metrics that are 1 at best
# A lead in dB that is suspect even if it is steady. A real denoiser leads the noisy input by up
# to 17, so the smaller one needs a field of rivals.
_STEADY_LEAD, _STEADY_LEAD_IN_A_FIELD, _FIELD = 20, 10, 5
# A lead that stands out from the entry's usual one, in dB and in robust standard deviations.
_JUMP_IN_A_CASE, _JUMP_IN_A_PLANE, _DEVIATIONS = 5, 10, 6
_FEWEST_FOR_A_SPREAD = 5


class Yardstick(NamedTuple):
    """The metric in which entries are compared. `is_known` says that it can be put in dB."""

    name: str
    column: Column
    is_known: bool

    @classmethod
    def among(cls, columns: dict[str, Column], rank_by: str) -> "Yardstick":
        """The best one to see a leak in. No change of scale hides one from SI-PSNR."""
        known = [
            name
            for name, column in columns.items()
            if column.unit == "dB" or name in _ERRORS or name.endswith(_SIMILARITIES)
        ]
        name = min(
            known, key=lambda it: ("si_psnr" not in it, not columns[it].unit), default=rank_by
        )
        return cls(name, columns[name], bool(known))

    def merits(self, scores: Floats) -> Floats:
        """The scores in dB, in which an equal step means an equal gain at any level."""
        if self.column.unit == "dB" or not self.is_known:
            return self.column.sign * scores
        squares = scores**2 if self.name in _ERRORS else 1 - scores
        return np.asarray(-10 * np.log10(squares.clip(1e-300)))

    def is_at_cap(self, scores: Floats) -> Floats:
        """Whether each score is the best that there is."""
        if self.name in _ERRORS:
            return np.asarray(scores == 0)
        return np.asarray(self.is_known & (self.merits(scores) >= MOST_DECIBELS - 1e-6))


def _stand_out(own: Floats, rivals: Floats, jump: float, is_in_decibels: bool) -> Floats:
    """Whether each of an entry's merits is far above the rivals'. NaN marks one to ignore."""
    ordered = -np.sort(-rivals, axis=0)  # best first, and NaN last
    # Two entries with the same leak must not hide each other, so a large field skips its best.
    leads = own - ordered[len(rivals) // _FIELD]
    known = leads[np.isfinite(leads)]
    if not len(known) or (len(known) < 2 * _FEWEST_FOR_A_SPREAD and not is_in_decibels):
        return np.zeros(len(own), bool)
    low, usual = np.percentile(known, [25, 50])
    # The spread is that of the lower leads, which leaks do not widen. 0.674 is a normal quartile.
    spread = (usual - low) / 0.674 if len(known) >= _FEWEST_FOR_A_SPREAD else 0
    if not is_in_decibels:
        jump = _DEVIATIONS * max(spread, float(np.nanstd(ordered[0] - ordered[-1])))
        return np.asarray((np.minimum(own - ordered[0], leads - usual) > jump) & (jump > 0))
    jump = jump if len(known) >= _FEWEST_FOR_A_SPREAD else _JUMP_IN_A_PLANE
    deviations = max(_DEVIATIONS, 1 + math.log(rivals.size))  # more scores hold more outliers
    is_jump = (leads > jump) & (leads - usual > max(jump, deviations * spread))
    steady = _STEADY_LEAD_IN_A_FIELD if len(rivals) >= _FIELD else _STEADY_LEAD
    return np.asarray(is_jump | (own - ordered[0] > steady))


def too_good(
    entries: Sequence[str],
    camps: Indices,
    scores: Floats,
    labels: Sequence[str],
    yardstick: Yardstick,
    noun: str = "case",
) -> Iterator[tuple[Finding, Indices]]:
    """The findings in one dataset, each with the positions of its cases or planes.

    Args:
        camps: A number for each entry. Entries with the same, such as a team's, are no rivals,
            unless there are no others.
        scores: By entry and by case or plane, as `noun` says.
    """
    column, is_at_cap = yardstick.column, yardstick.is_at_cap(scores)
    merits = np.where(is_at_cap, np.nan, yardstick.merits(scores))
    # A camp counts once, by its best, so that many weak entries of one team make no field.
    camps = camps if len(set(camps.tolist())) > 1 else np.arange(len(camps))
    numbers = np.unique(camps)
    best = np.array([np.fmax.reduce(merits[camps == number]) for number in numbers])
    jump = _JUMP_IN_A_PLANE if noun == "plane" else _JUMP_IN_A_CASE
    for at, entry in enumerate(entries):
        found = {"at the cap": is_at_cap[at]}
        if len(rivals := best[numbers != camps[at]]):
            found["far above the others"] = _stand_out(merits[at], rivals, jump, yardstick.is_known)
        for kind, is_found in found.items():
            if not len(places := np.flatnonzero(is_found)):
                continue
            top = places[np.argmax(column.sign * scores[at, places])]
            detail = (
                f"in {len(places):,} of {len(labels):,} {noun}s "
                f"({some_of([labels[it] for it in places.tolist()])}), {column.title} reaches "
                f"{column.format(scores[at, top])} {column.unit}"
            ).strip()
            if kind != "at the cap":
                usual = np.nanmedian(scores[camps != camps[at], top])
                detail += f", where the others' median is {column.format(usual)}"
            yield Finding(entry, kind, yardstick.name, detail), places
