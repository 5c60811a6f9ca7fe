"""Scores one entry on the datasets that it covers, and takes what the audit needs of its pixels."""

from collections import defaultdict
from pathlib import Path
from typing import Any, TypeAlias

from denoise_score.advice.hints import hints
from denoise_score.entries.audit.sketches import sketches_of
from denoise_score.entries.packing import Entry, on_disk
from denoise_score.entries.table import unranked_for
from denoise_score.errors import Fault, SubmissionError, leaves_submission
from denoise_score.evaluation import evaluate
from denoise_score.inputs.archive import is_zip
from denoise_score.inputs.cases import Case
from denoise_score.inputs.challenge import Challenge
from denoise_score.inputs.listing import is_single, real_path
from denoise_score.inputs.submission import Submission, present_targets
from denoise_score.ranking.table import NOT_ENTERED
from denoise_score.result import Result
from denoise_score.scoring import Scorer

# As the cache stores them:
#   datasets: for each that the entry covers, "cases" by case and metric, "planes" by case, plane
#       and metric, and "sketches"
#   gaps: for each other dataset, why it has no scores there
#   hints: the title and the text of each
#   is_lasting: whether all this follows from the entry's own files, and so may be remembered
EntryScores: TypeAlias = dict[str, Any]
Outcome: TypeAlias = EntryScores | SubmissionError

_NO_FILES = NOT_ENTERED._replace(reason="no file matches any of its cases")


def cases_by_dataset(challenge: Challenge) -> dict[str, list[Case]]:
    """The cases of each dataset, in the challenge's order."""
    cases = defaultdict(list)
    for case in challenge.cases:
        cases[case.dataset].append(case)
    return dict(cases)


def _has_pixels_beside(header: Path, submission: Submission) -> bool:
    """Whether an entry that is one image has a file of pixels, which must not be a rival's."""
    data = {it.stack.data_file for it in submission.predictions.values()}
    if any(it and it.with_suffix("") != real_path(header).with_suffix("") for it in data):
        detail = f"other entries lie beside it, so expected its pixels in {header.stem}.raw"
        raise SubmissionError(Fault(header.name, "path leaves the submission", detail))
    return any(data)


def _add_scores(
    scores: EntryScores, path: Path, challenge: Challenge, scorer: Scorer, secret: str
) -> None:
    def examine(submission: Submission, result: Result) -> None:
        if is_single(path) and not is_zip(path) and _has_pixels_beside(path, submission):
            scores["is_lasting"] = False
        for dataset, cases in cases_by_dataset(challenge).items():
            own = [case for case in result.cases if case.dataset == dataset]
            scores["datasets"][dataset] = {
                "cases": [case.means for case in own],
                "planes": [case.planes.tolist() for case in own],
                "sketches": sketches_of(cases, submission, secret, scorer.workers),
            }
        found = hints(challenge, submission, result, scorer.workers)
        scores["hints"] += [[advice.title, str(advice)] for advice in found]

    evaluate(path, challenge, scorer, examine)


def _score(path: Path, challenge: Challenge, scorer: Scorer, secret: str) -> EntryScores:
    """The whole entry's scores or, if it has faults, those of each dataset that has none."""
    scores: EntryScores = {"datasets": {}, "gaps": {}, "hints": [], "is_lasting": True}
    datasets = cases_by_dataset(challenge)
    try:
        _add_scores(scores, path, challenge, scorer, secret)
        return scores
    except SubmissionError as error:
        if len(datasets) == 1:
            raise
        faults = error.faults
    # Other faults, such as a lack of memory, may be gone in the next run.
    scores["is_lasting"] = all(fault.cause == "missing case" for fault in faults)
    # Alone, a dataset would also take files that could as well be another's.
    entered = {target.dataset for target in present_targets(path, challenge.targets)}
    scores["gaps"] = {dataset: _NO_FILES for dataset in datasets if dataset not in entered}
    for dataset in [dataset for dataset in datasets if dataset in entered]:
        alone = challenge.only({case.target for case in datasets[dataset]})
        try:
            _add_scores(scores, path, alone, scorer, secret)
        except SubmissionError as error:
            scores["gaps"][dataset] = unranked_for(error)
    if not (scores["datasets"] and scores["gaps"]):
        raise SubmissionError(*faults)
    return scores


def score_entry(entry: Entry, challenge: Challenge, scorer: Scorer, secret: str) -> Outcome:
    """One entry's scores, or the reason why it has none. `secret` seeds its sketches."""
    if real_path(entry.path).is_relative_to(real_path(challenge.targets.found.path)):
        return SubmissionError(leaves_submission("a link").of(entry.path.name))
    try:
        with on_disk(entry, challenge.targets) as path:
            return _score(path, challenge, scorer, secret)
    except SubmissionError as error:
        return SubmissionError(*error.faults)  # without the traceback, which holds pixels
