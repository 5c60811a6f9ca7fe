"""Likely mistakes, seen in a few sampled planes. Advice is local, and never changes a score."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from denoise_score.advice.picked_planes import PickedPlane
from denoise_score.engine.workers import Workers


class Advice(NamedTuple):
    """One likely mistake, what shows it, and what to do about it."""

    title: str
    evidence: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.title}. {self.evidence} {self.remedy}"


def gather(
    look: Callable[[PickedPlane], Iterable[Advice | None]],
    picks: Sequence[PickedPlane],
    workers: Workers,
) -> list[Advice]:
    """One piece of advice of each kind, with the evidence of the first pick that shows it."""
    by_title: dict[str, list[tuple[PickedPlane, Advice]]] = {}
    # Each pick is copied, so that the planes that it caches are freed straight afterwards.
    findings = workers.map(lambda pick: list(filter(None, look(replace(pick)))), picks)
    for pick, found in zip(picks, findings, strict=True):
        for advice in found:
            by_title.setdefault(advice.title, []).append((pick, advice))
    gathered = []
    for cases in by_title.values():
        pick, advice = cases[0]
        tally = f" (seen in {len(cases)} of {len(picks)} sampled planes)" * (len(picks) > 1)
        gathered.append(advice._replace(evidence=f"In {pick.place}, {advice.evidence}{tally}."))
    return gathered
