"""The path from a submission to its result, for the commands and the Python functions.

Only a metric's function on two ordinary arrays may skip it: see api/plain_planes.py.
"""

from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

from denoise_score.inputs.challenge import Challenge
from denoise_score.inputs.head_start import HeadStart
from denoise_score.inputs.submission import Submission, open_submission
from denoise_score.result import CaseScores, Result
from denoise_score.scoring import Scorer


def evaluate(
    source: Path | Submission,
    challenge: Challenge,
    scorer: Scorer,
    examine: Callable[[Submission, Result], object] | None = None,
) -> Result:
    """Open a submission, match its files with the targets, and score every plane.

    Args:
        source: A folder, a zip or one image; or predictions that are open already, such as arrays.
        examine: Called at the end, while the pixels can still be read. Hints and reports use it.

    Raises:
        SubmissionError: The submission is at fault.
        SetupError: A target cannot be scored.
    """
    scoring = HeadStart(
        lambda it: scorer.score_planes(challenge.cases, it, challenge.rules.metrics), scorer.workers
    )
    with (
        open_submission(source, challenge.targets, scorer.workers, head_start=scoring.begin)
        if isinstance(source, Path)
        else nullcontext(source)
    ) as submission:
        scores = scoring.finish(submission)
        cases = [
            CaseScores(case.dataset, case.name, planes, case.grid, case.rules)
            for case, planes in zip(challenge.cases, scores, strict=True)
        ]
        result = Result(challenge.rules, cases, [*challenge.notes, *submission.notes])
        if examine:
            examine(submission, result)
    return result
