"""Likely mistakes, seen in a few sampled planes. Advice is local, and never changes a score."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from denoise_score.samples import Sample
from denoise_score.workers import Workers


class Advice(NamedTuple):
    title: str
    evidence: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.title}. {self.evidence} {self.remedy}"


def gather(
    look: Callable[[Sample], Iterable[Advice | None]], samples: Sequence[Sample], workers: Workers
) -> list[Advice]:
    """One piece of advice of each kind, with the evidence of the first sample that shows it."""
    by_title: dict[str, list[tuple[Sample, Advice]]] = {}
    # A copy is looked at, so that the planes it reads are let go with it.
    findings = workers.map(lambda sample: list(filter(None, look(replace(sample)))), samples)
    for sample, found in zip(samples, findings, strict=True):
        for advice in found:
            by_title.setdefault(advice.title, []).append((sample, advice))
    gathered = []
    for cases in by_title.values():
        sample, advice = cases[0]
        tally = f" (seen in {len(cases)} of {len(samples)} sampled planes)" * (len(samples) > 1)
        gathered.append(advice._replace(evidence=f"In {sample.place}, {advice.evidence}{tally}."))
    return gathered
