"""Scores a submission for someone who holds the targets: with the baseline, and with hints."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from denoise_score.advice.hints import hints
from denoise_score.errors import organisers_files
from denoise_score.evaluation import evaluate
from denoise_score.inputs.challenge import Challenge
from denoise_score.inputs.submission import Submission
from denoise_score.metrics.metric import MOST_DECIBELS
from denoise_score.result import Result
from denoise_score.scoring import Scorer


def _baseline_notes(baseline: Result | None) -> list[str]:
    if baseline and any(it.mean == MOST_DECIBELS for it in baseline.aggregates.values()):
        return ["the baseline's images equal the targets; give the noisy inputs"]
    return []


def explain(
    source: Path | Submission,
    noisy: Path | Submission | None,
    challenge: Challenge,
    scorer: Scorer,
    examine: Callable[[Submission, Submission | None, Result], object] | None = None,
) -> Result:
    """As `evaluate`, but the result has hints and, given the `noisy` inputs, their scores.

    Where the targets are repeated shots, it has intervals too, and unfit shots are a SetupError.
    `examine` is called with the submission, the inputs and the result, while pixels can be read.
    """
    explained: list[Result] = []

    def with_submission(opened: Submission, result: Result) -> None:
        def with_inputs(inputs: Submission | None, baseline: Result | None) -> None:
            checked = result
            if challenge.targets.has_shots:
                from denoise_score.advice.shots import with_intervals

                checked = with_intervals(result, challenge, opened, inputs, scorer.workers)
            found = hints(challenge, opened, checked, scorer.workers, inputs)
            notes = [*checked.notes, *_baseline_notes(baseline)]
            explained.append(replace(checked, notes=notes, hints=found, baseline=baseline))
            if examine:
                examine(opened, inputs, explained[0])

        if noisy is None:
            with_inputs(None, None)
        else:
            taken = [it.path for it in opened.predictions.values() if it.path]
            of_inputs = replace(challenge, targets=challenge.targets.for_noisy_inputs(taken))
            with organisers_files("baseline"):
                evaluate(noisy, of_inputs, scorer, with_inputs)

    evaluate(source, challenge, scorer, with_submission)
    return explained[0]
