"""The whole result of a ranking."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from denoise_score.challenge import Challenge
from denoise_score.errors import SubmissionError
from denoise_score.ranking.boards import Board, Scores, boards
from denoise_score.ranking.entries import Outcome
from denoise_score.rules import Rules


@dataclass(frozen=True)
class Leaderboard:
    """`boards` begins with the overall one."""

    rules: Rules
    method: str
    seed: int
    boards: list[Board]
    unranked: dict[str, SubmissionError]

    @classmethod
    def of(
        cls, challenge: Challenge, outcomes: Mapping[str, Outcome], method: str, seed: int
    ) -> "Leaderboard":
        ranked = {name: it for name, it in outcomes.items() if isinstance(it, list)}
        unranked = {name: it for name, it in outcomes.items() if isinstance(it, SubmissionError)}
        datasets = [case.dataset for case in challenge.cases]
        scores = Scores(list(ranked), np.array(list(ranked.values())), datasets, challenge.rules)
        return cls(challenge.rules, method, seed, boards(scores, method, seed), unranked)
