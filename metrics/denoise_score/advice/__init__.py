"""Likely mistakes, seen in a few picked planes. Advice is local, and never changes a score."""

from collections.abc import Callable, Iterable, Sequence

from denoise_score.advice.picked_planes import PickedPlane
from denoise_score.engine.workers import Workers
from denoise_score.result import Advice


def gather(
    look: Callable[[PickedPlane], Iterable[Advice]], picks: Sequence[PickedPlane], workers: Workers
) -> list[Advice]:
    """One piece of advice of each kind, with the evidence of the first pick that shows it."""
    by_title: dict[str, list[tuple[PickedPlane, Advice]]] = {}
    findings = workers.map(lambda pick: list(look(pick)), picks)
    for pick, found in zip(picks, findings, strict=True):
        for advice in found:
            by_title.setdefault(advice.title, []).append((pick, advice))
    gathered = []
    for sightings in by_title.values():
        pick, advice = sightings[0]
        tally = f" (seen in {len(sightings)} of {len(picks)} planes examined)" * (len(picks) > 1)
        evidence = f"In {pick.name}, {advice.evidence}{tally}."
        gathered.append(advice._replace(evidence=evidence, seen_in=pick.key))
    return gathered
