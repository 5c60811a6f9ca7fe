"""Before a launch: all that would go wrong with the targets."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from denoise_score.engine.workers import Workers
from denoise_score.errors import Fault, SetupError
from denoise_score.evaluation import evaluate
from denoise_score.images.stack import squeezed
from denoise_score.inputs.cases import Case
from denoise_score.inputs.challenge import Challenge, unmet_needs
from denoise_score.inputs.names import fold, some_of
from denoise_score.inputs.submission import Labelled, Submission, pixel_faults, target_images
from denoise_score.metrics import METRICS
from denoise_score.metrics.comparison import own_range
from denoise_score.platforms.uploads import LONGEST_CODABENCH_KEY, codabench_keys
from denoise_score.scoring import Scorer

_MANY_PLANES = 5  # more than a file has for its colours alone


def _range_faults(challenge: Challenge, case: Case, workers: Workers) -> tuple[Fault, ...]:
    """Whether a case is too blank to score. If it may be, it is scored against itself to see."""
    stack = case.target.stack
    shows_range = any(own_range(stack.plane(index)) for index in case.planes.tolist())
    if shows_range and not case.target.companions and not isinstance(case.rules.data_range, tuple):
        return ()
    fitting = tuple(it for it in challenge.rules.metrics if not any(unmet_needs(METRICS[it], case)))
    alone = replace(challenge, cases=[case], rules=replace(challenge.rules, metrics=fitting))
    try:
        evaluate(
            Submission({case.target: Labelled(case.label, stack)}), alone, Scorer("fast", workers)
        )
    except SetupError as error:
        return error.faults
    return ()


def target_faults(challenge: Challenge, workers: Workers) -> list[Fault]:
    """All that is wrong with the targets once every plane has been read."""
    faults = pixel_faults(target_images(challenge.targets.files), workers)
    skipped = {fault.subject for fault in faults}
    cases = [case for case in challenge.cases if case.target.label not in skipped]
    for found in workers.map(lambda case: _range_faults(challenge, case, workers), cases):
        faults += found
    return faults


def require_fit_shots(
    challenge: Challenge, workers: Workers, noisy: Submission | None = None
) -> None:
    """Raise a SetupError if any targets are shots that repeat, drift or hold the `noisy` input."""
    if challenge.targets.has_shots:
        from denoise_score.advice.shots import shot_faults

        if faults := shot_faults(challenge, workers, noisy):
            raise SetupError(*faults)


def launch_notes(challenge: Challenge) -> Iterator[str]:
    """What can be scored, but may not be what the organiser means."""
    files = challenge.targets.files
    names = Counter(name for name, _ in {(fold(file.name), file.dataset) for file in files})
    if shared := sorted(name for name, datasets in names.items() if datasets > 1):
        yield (
            "Grand Challenge's algorithm jobs name no dataset, so within one phase they cannot "
            f"tell apart the targets that share these names: {some_of(shared)}"
        )
    whole = [case for case in challenge.cases if not (case.rules.axes or case.rules.volumetric)]
    longest = {it.dataset: it for it in sorted(whole, key=lambda case: len(case.planes))}
    for case in (it for it in longest.values() if len(it.planes) >= _MANY_PLANES):
        leading = len(squeezed(case.target.stack.shape[:-2]))
        samples, frames = ("".join([first, *"ZC"[max(3 - leading, 0) :], "YX"]) for first in "ST")
        table = f" under [datasets.{case.dataset}]" if case.dataset else ""
        yield (
            f"{case.label} has {len(case.planes):,} planes, and counts as one case. If they show "
            f'independent fields, set axes = "{samples}"{table} to make each a case; for a '
            f'movie, set "{frames}"'
        )
    if long := [key for key in codabench_keys(challenge) if len(key) > LONGEST_CODABENCH_KEY]:
        yield (
            f"Codabench allows {LONGEST_CODABENCH_KEY} characters in a column's key, so shorten "
            f"these datasets' names to show them there: {some_of(long)}"
        )
