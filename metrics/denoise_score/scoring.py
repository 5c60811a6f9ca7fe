"""Scores the planes: groups them as each metric needs, and spreads the groups over the workers."""

import contextlib
import functools
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from denoise_score.arrays import Floats
from denoise_score.engine.window import Mask
from denoise_score.engine.workers import Workers
from denoise_score.errors import Fault, RefusedError, SetupError, SubmissionError
from denoise_score.images.stack import Stack
from denoise_score.inputs.cases import Case
from denoise_score.inputs.shots import average
from denoise_score.inputs.submission import Submission, pixel_faults, target_images
from denoise_score.metrics import METRICS, ssim
from denoise_score.metrics.comparison import SMALLEST_RANGE, Comparison, Read, Role, read_inside
from denoise_score.metrics.metric import Engine, Metric, Scope
from denoise_score.metrics.percentiles import percentiles

Progress: TypeAlias = Callable[[float], None]  # is told the share of the work that is done
_Place: TypeAlias = tuple[Case, int]  # a plane, by its position in a case
Outcome = TypeVar("Outcome")

NO_RANGE = "target has no range"
_SHOTS_KEPT = 4
_PIXELS_PER_TASK = 2**20
_PIXELS_FOR_ALL_WORKERS = 2**23  # a larger group is scored alone, by all workers together


class _Group(NamedTuple):
    """The planes of one comparison, and the metrics that look at it."""

    places: list[_Place]
    metrics: list[Metric]
    pixels: int


def _places(cases: Sequence[Case], scope: Scope) -> Iterator[list[_Place]]:
    """The planes that a metric of this scope compares in one go, for each such set."""
    if scope is Scope.DATASET:
        channels: dict[tuple[str, int], list[_Place]] = defaultdict(list)
        for case in cases:
            for channel, positions in enumerate(case.grid):
                channels[case.dataset, channel] += [(case, at) for at in positions.ravel().tolist()]
        yield from channels.values()
        return
    for case in cases:
        if scope is not Scope.IMAGE:
            rows = case.grid.swapaxes(1, 2).reshape(len(case.grid), -1)
        elif case.rules.volumetric:
            rows = case.grid.reshape(-1, case.grid.shape[-1])
        else:
            rows = np.arange(len(case.planes))[:, None]  # in file order, which streams best
        yield from ([(case, at) for at in row] for row in rows.tolist())


def _tasks(cases: Sequence[Case], metrics: list[Metric]) -> Iterator[list[list[_Group]]]:
    """The work, in rounds of tasks that can run side by side.

    Small groups are bundled into tasks of about a million pixels. A very large group is a round by
    itself, so that all the threads work on it together.
    """
    tasks: list[list[_Group]] = []
    room = 0
    for scope in Scope:
        own = [metric for metric in metrics if metric.scope is scope]
        for places in _places(cases, scope) if own else ():
            pixels = sum(math.prod(case.target.stack.sides) for case, _ in places)
            group = _Group(places, own, pixels)
            if pixels > _PIXELS_FOR_ALL_WORKERS:
                yield [[group]]
                continue
            if room <= 0:
                tasks.append([])
                room = _PIXELS_PER_TASK
            tasks[-1].append(group)
            room -= pixels
    yield tasks


def _read(stack: Stack, case: Case, position: int) -> Read:
    return functools.partial(stack.plane, int(case.planes[position]))


def _read_mask(case: Case, position: int) -> Mask:
    """Which pixels of a plane count. Without a mask, all do."""
    if mask := case.target.companions.get("mask"):
        return _read(mask, case, position)().astype(bool)
    return np.ones(case.target.stack.sides, bool)


def _no_range(case: Case) -> Fault:
    detail = "expected pixels that vary, within the percentiles of data_range if it has any"
    if "st_si_psnr" in case.rules.metrics:
        detail += ", and for st_si_psnr from frame to frame"
    if "mask" in case.target.companions:
        detail += "; only those inside the mask count, and SSIM needs a whole window of them"
    return Fault(case.label, NO_RANGE, detail, private=True)


def _shares_range(case: Case, scope: Scope) -> bool:
    """Whether the case's planes have one data range, as a movie's frames and traces always do."""
    return case.rules.data_range != "plane" or scope is Scope.MOVIE


def _case_range(case: Case, workers: Workers) -> float:
    """The rules' number, or else the range or percentiles of all the case's pixels that count."""
    rule = case.rules.data_range
    if isinstance(rule, float):
        return rule
    planes = [_read(case.target.stack, case, at) for at in range(len(case.planes))]
    if "mask" in case.target.companions:
        planes = [
            functools.partial(read_inside, read, functools.partial(_read_mask, case, at))
            for at, read in enumerate(planes)
        ]
    low, high = percentiles(planes, rule if isinstance(rule, tuple) else (0, 100), workers)
    if high - low < SMALLEST_RANGE:
        raise SetupError(_no_range(case))
    return float(high - low)


def fixed_range(case: Case, workers: Workers) -> float | None:
    """The data range of all the case's planes, unless each has its own."""
    return _case_range(case, workers) if _shares_range(case, Scope.IMAGE) else None


@dataclass(frozen=True)
class Scorer:
    """Scores planes with one engine, on so many threads."""

    engine: Engine
    workers: Workers
    progress: Progress = lambda _: None

    def score_planes(
        self, cases: Sequence[Case], submission: Submission, metrics: Sequence[str]
    ) -> list[Floats]:
        """For each case, the scores by plane and metric. NaN marks a plane that is left out."""
        with self._blaming(submission):
            return self._score(cases, submission, [METRICS[name] for name in metrics])

    def each_image(
        self,
        cases: Sequence[Case],
        submission: Submission,
        metrics: Sequence[str],
        work: Callable[[Case, list[int], Comparison], Outcome],
    ) -> list[Outcome]:
        """`work` on each plane or volume: its case, its positions, and what these metrics get."""
        own = [METRICS[name] for name in metrics]
        with self._blaming(submission):
            found = self.workers.map(lambda case: fixed_range(case, self.workers), cases)
            ranges = dict(zip(cases, found, strict=True))

            def run(places: list[_Place]) -> Outcome:
                case = places[0][0]
                group = _Group(places, own, len(places) * math.prod(case.target.stack.sides))
                given = _comparison(group, submission, self.workers, ranges[case])
                return work(case, [at for _, at in places], given)

            return list(self.workers.map(run, list(_places(cases, Scope.IMAGE))))

    def map_ssim(self, case: Case, submission: Submission) -> Floats:
        """By plane, the SSIM of the window around each pixel, or NaN where that does not count."""
        find_map = ssim.fast_map if self.engine == "fast" else ssim.reference_map
        maps = np.full((len(case.planes), *case.target.stack.sides), math.nan)
        with self._blaming(submission):
            data_range = fixed_range(case, self.workers)

            def fill(places: list[_Place]) -> None:
                group = _Group(places, [ssim.SSIM], len(places) * maps[0].size)
                comparison = _comparison(group, submission, self.workers, data_range)
                if comparison.inside.pixels and comparison.data_range:
                    maps[[at for _, at in places]] = find_map(comparison)

            list(self.workers.map(fill, list(_places([case], Scope.IMAGE))))
            if np.isnan(maps).all():
                raise SetupError(_no_range(case))
        return maps

    @contextlib.contextmanager
    def _blaming(self, submission: Submission) -> Iterator[None]:
        """Turn what goes wrong in scoring into a fault of the submission or of the set-up."""
        try:
            yield
        except ModuleNotFoundError as error:
            if self.engine == "fast":
                raise
            detail = f'{error}; in a clone of denoise-score, run: pip install ".[reference]"'
            raise SetupError(Fault("reference engine", "not installed", detail)) from error
        except (RefusedError, SetupError) as error:
            # Which plane failed first may depend on the targets, and a participant must not
            # learn that. So all of the submission is checked before any target is blamed.
            if faults := pixel_faults(list(submission.predictions.values()), self.workers):
                raise SubmissionError(*faults) from None
            if isinstance(error, SetupError):
                raise
            targets = target_images(submission.predictions)
            faults = pixel_faults(targets, self.workers, private=True)
            raise SetupError(*faults or [error.of("a file changed", private=True)]) from None

    def _score(
        self, cases: Sequence[Case], submission: Submission, metrics: list[Metric]
    ) -> list[Floats]:
        """Find each case's data range, then run every metric on every group of planes."""
        scopes = {metric.scope for metric in metrics if metric.uses_range}
        surveyed = [case for case in cases if any(_shares_range(case, it) for it in scopes)]
        found = self.workers.map(lambda case: _case_range(case, self.workers), surveyed)
        ranges = dict(zip(surveyed, found, strict=True))
        scores = {case: np.empty((len(case.planes), len(metrics))) for case in cases}
        columns = {metric.name: column for column, metric in enumerate(metrics)}

        def run(task: list[_Group]) -> int:
            for group in task:
                case, scope = group.places[0][0], group.metrics[0].scope
                data_range = ranges.get(case) if _shares_range(case, scope) else None
                comparison = _comparison(group, submission, self.workers, data_range)
                for metric in group.metrics:
                    # This calls the metric's `fast` or `reference`, unless the target is blank.
                    values = metric.measure(comparison, self.engine)
                    by_plane = (
                        values if isinstance(values, Sequence) else [values] * len(comparison)
                    )
                    for (case, at), value in zip(group.places, by_plane, strict=True):
                        scores[case][at, columns[metric.name]] = value
            return sum(group.pixels for group in task)

        rounds = list(_tasks(cases, metrics))
        total = sum(group.pixels for tasks in rounds for task in tasks for group in task)
        done = 0
        for tasks in rounds:
            for pixels in self.workers.map(run, tasks):
                done += pixels
                self.progress(done / total)
        if blank := [case for case in cases if np.isnan(scores[case]).all(axis=0).any()]:
            raise SetupError(*map(_no_range, blank))
        return list(scores.values())


def _comparison(
    group: _Group, submission: Submission, workers: Workers, data_range: float | None
) -> Comparison:
    """What the group's metrics are given: a way to read each plane, in each role that they need."""
    roles = dict.fromkeys(role for it in group.metrics for role in it.roles)
    is_masked = any("mask" in case.target.companions for case, _ in group.places)
    reads: dict[Role, list[Read]] = defaultdict(list)
    shots: list[list[Read]] = []
    for case, at in group.places:
        stacks = {"target": case.target.stack, **case.target.companions}
        stacks["prediction"] = submission.predictions[case.target].stack
        for role in (role for role in roles if role not in ("mask", "shots")):
            reads[role].append(_read(stacks[role], case, at))
        if "shots" in roles:
            shots.append([_read(shot, case, at) for shot in case.target.shots])
        if is_masked:
            reads["mask"].append(functools.partial(_read_mask, case, at))
    if len(shots) == 1:  # each is read for the mean and again for the noise, so a few are kept
        shots[0][:_SHOTS_KEPT] = map(functools.cache, shots[0][:_SHOTS_KEPT])
        reads["target"] = [lambda: average(read() for read in shots[0])]
    names, frames = frozenset(metric.name for metric in group.metrics), case.grid.shape[1]
    return Comparison(
        dict(reads), workers, group.pixels, names, vars(case.rules), data_range, frames, shots
    )
