"""The noisy inputs: as stand-ins for the targets, and as the organiser checks them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from denoise_score.advice.preflight import SAME_BUT_FOR_SCALE
from denoise_score.errors import Fault, SetupError, collecting, organisers_files
from denoise_score.evaluation import evaluate
from denoise_score.inputs.challenge import Challenge, Targets, open_targets
from denoise_score.inputs.names import some_of
from denoise_score.inputs.patterns import Pattern
from denoise_score.inputs.submission import Submission, open_submission
from denoise_score.platforms.importer import rejections
from denoise_score.platforms.prepare import require_fit_shots
from denoise_score.result import Result
from denoise_score.rules import load_rules
from denoise_score.scoring import Scorer


def open_inputs(
    path: Path, config: Path | None, overrides: Mapping[str, Any], datasets: Sequence[str]
) -> Targets:
    """The noisy inputs, opened as the targets would be."""
    # The organiser's rules name the organiser's own files, which are not here.
    own = dict.fromkeys(("mask", "target_names") if config else ())
    with collecting(SetupError) as faults:
        return open_targets(path, faults, config, own | dict(overrides), datasets, are_inputs=True)


def require_no_targets(inputs: Targets, config: Path | None) -> None:
    """Refuse inputs that the rules call targets, as in a folder that holds both."""
    text = (load_rules(config) if config else inputs.found.rules).target_names
    files = [it.file for it in inputs.found.chosen]
    if named := [file.label for file in files if text and Pattern(text).case_of(file.parts)]:
        detail = (
            'no container may see these; choose the inputs, as by --target-names "{case}_noisy"'
        )
        raise SetupError(Fault(some_of(named), "named as targets", detail))


def _leaks(noisy: Submission, challenge: Challenge, scorer: Scorer) -> list[Fault]:
    """The cases with a plane that is its own target, even in other units."""
    correlating = replace(challenge, rules=replace(challenge.rules, metrics=("pearson",)))
    return [
        Fault(
            case.label,
            "the input is its own target",
            f"{same} of its {len(case.planes):,} planes would give the target away; check the path",
        )
        for case in evaluate(noisy, correlating, scorer).cases
        if (same := int((abs(case.planes) > SAME_BUT_FOR_SCALE).sum()))
    ]


def check_inputs(
    path: Path, challenge: Challenge, scorer: Scorer, for_algorithms: bool
) -> tuple[Result, set[str]]:
    """What doing nothing scores, and the inputs' formats. A SetupError lists all that is wrong."""
    # An algorithm's output goes by its input's name, so then `names` holds for the inputs too.
    targets = challenge.targets if for_algorithms else challenge.targets.for_noisy_inputs()
    with (
        organisers_files("input"),
        collecting(SetupError) as faults,
        open_submission(path, targets, scorer.workers) as noisy,
    ):
        baseline = evaluate(noisy, challenge, scorer)
        require_fit_shots(challenge, scorer.workers, noisy)
        faults += _leaks(noisy, challenge, scorer)
        if noisy.unused:
            detail = "each input needs a target, or its output is never scored; remove these"
            faults.append(Fault(some_of(noisy.unused), "input without a target", detail))
        files = {it.label: it.path for it in noisy.predictions.values() if it.path}
        for reason in rejections(files, is_input=True) if for_algorithms else ():
            detail = f"{reason}. If participants upload images and no container, give --files"
            faults.append(Fault("inputs", "not imported", detail))
        return baseline, {it.stack.format for it in noisy.predictions.values()}
