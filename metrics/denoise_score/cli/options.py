"""The options that several commands share."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias, get_args

import click

from denoise_score.challenge import Challenge, open_challenge
from denoise_score.errors import RefusedError
from denoise_score.metrics.metric import Engine
from denoise_score.rules import PARSERS
from denoise_score.scoring import Progress, Scorer
from denoise_score.workers import Workers

Command: TypeAlias = Callable[..., Any]

HELP = {"help_option_names": ["-h", "--help"], "max_content_width": 100}
PATH = click.Path(path_type=Path, readable=False)  # what cannot be read is a fault, not misuse

ground_truth_option = click.option(
    "--ground-truth", type=PATH, required=True, help="The targets: a folder or one file."
)
config_option = click.option(
    "--config", type=PATH, metavar="FILE", help="Rules to use in place of challenge.toml."
)
dataset_option = click.option("--dataset", metavar="NAME", help="Only this dataset.")
workers_option = click.option(
    "--workers",
    type=click.IntRange(min=1),
    metavar="N",
    callback=lambda _, __, count: Workers.up_to(count),
    help="Threads. By default, one for each usable CPU.",
)


def _checked(_: click.Context, option: click.Parameter, value: object) -> object:
    try:
        return None if value is None else PARSERS[str(option.name)](value)
    except RefusedError as refusal:
        raise click.BadParameter(refusal.detail) from refusal


def _rule(flag: str, text: str, metavar: str | None = None) -> Callable[[Command], Command]:
    return click.option(flag, default=None, callback=_checked, metavar=metavar, help=text)


_SCORING_OPTIONS = [
    workers_option,
    click.option(
        "--engine",
        type=click.Choice(get_args(Engine)),
        default="fast",
        help="reference calls the packages that define the metrics.",
    ),
    config_option,
    _rule("--metrics", "Comma-separated; the metrics command lists them.", "NAMES"),
    _rule("--data-range", "plane, case, a number, or percentiles such as 3,97.", "RANGE"),
    _rule("--ssim-window", "box or gaussian.", "WINDOW"),
    _rule("--dice-threshold", "otsu or a number.", "LEVEL"),
    _rule("--axes", "What the targets' axes mean, such as SCYX.", "AXES"),
    _rule("--volumetric/--no-volumetric", "Score ZYX volumes in 3-D."),
    _rule("--rank-by", "The metric to rank by, or several for the mean of their ranks.", "NAMES"),
    _rule("--publish-cases/--no-publish-cases", "Put per-case scores in metrics.json."),
]


@dataclass(frozen=True)
class Settings:
    """How to score, as the command line says."""

    workers: Workers
    engine: Engine
    config: Path | None
    overrides: dict[str, Any]

    def challenge(self, ground_truth: Path, dataset: str | None = None) -> Challenge:
        return open_challenge(ground_truth, self.config, self.overrides, dataset)

    def scorer(self, progress: Progress = lambda _: None) -> Scorer:
        return Scorer(self.engine, self.workers, progress)


def scoring_options(command: Command) -> Command:
    """Give a command the options of all that score, gathered into its `settings` argument."""

    @functools.wraps(command)
    def gathered(workers: Workers, engine: Engine, config: Path | None, **others: Any) -> Any:
        overrides = {key: value for key in PARSERS if (value := others.pop(key)) is not None}
        return command(settings=Settings(workers, engine, config, overrides), **others)

    decorated: Command = gathered
    for option in reversed(_SCORING_OPTIONS):
        decorated = option(decorated)
    return decorated
