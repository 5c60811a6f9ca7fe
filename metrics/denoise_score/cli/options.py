"""The options that several commands share."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias, cast, get_args

import click

from denoise_score.engine.workers import Workers
from denoise_score.errors import RefusedError
from denoise_score.inputs.challenge import Challenge, open_challenge
from denoise_score.metrics.metric import Engine
from denoise_score.rules import RULES, Rules, parse_option
from denoise_score.scoring import Progress, Scorer

Command: TypeAlias = Callable[..., Any]

HELP = {"help_option_names": ["-h", "--help"], "max_content_width": 100}
PATH = click.Path(path_type=Path, readable=False)  # what cannot be read is a fault, not misuse

ground_truth_option = click.option(
    "--ground-truth", type=PATH, required=True, help="The targets: a folder or one file."
)
config_option = click.option(
    "--config", type=PATH, metavar="FILE", help="Rules to use in place of challenge.toml."
)
dataset_option = click.option(
    "--dataset", "datasets", metavar="NAME", multiple=True, help="Only this dataset. Repeatable."
)
subset_option = click.option(
    "--subset", is_flag=True, help="Score just the cases that are there; the signature says so."
)
follow_links_option = click.option(
    "--follow-links", is_flag=True, help="Follow links out of the submission, but not to a target."
)
workers_option = click.option(
    "--workers",
    type=click.IntRange(min=1),
    metavar="N",
    callback=lambda _, __, count: Workers.up_to(count),
    help="Threads. By default, one for each usable CPU.",
)


def _checked(context: click.Context, option: click.Parameter, value: object) -> object:
    if context.params.get("scores") and option.name in ("metrics", "rank_by"):
        return value  # with `rank --scores`, these name columns of the table
    try:
        return None if value is None else parse_option(str(option.name), value)
    except RefusedError as refusal:
        raise click.BadParameter(refusal.detail) from refusal


def _rule_option(name: str) -> Callable[[Command], Command]:
    flag = name.replace("_", "-")
    flags = f"--{flag}/--no-{flag}" if isinstance(getattr(Rules, name), bool) else f"--{flag}"
    return click.option(flags, default=None, callback=_checked, help=RULES[name].help)


_engine_option = click.option(
    "--engine",
    type=click.Choice(get_args(Engine)),
    default="fast",
    help="reference calls the packages that define the metrics.",
)


@dataclass(frozen=True)
class Settings:
    """How to score, as the command line says."""

    workers: Workers
    engine: Engine
    config: Path | None
    overrides: dict[str, Any]

    def challenge(self, ground_truth: Path, datasets: Sequence[str] = ()) -> Challenge:
        """Open a ground truth under these rules."""
        return open_challenge(ground_truth, self.config, self.overrides, datasets)

    def scorer(self, progress: Progress = lambda _: None) -> Scorer:
        """A scorer with the chosen engine and threads."""
        return Scorer(self.engine, self.workers, progress)


def _with_settings(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """A decorator that adds these options, and passes them to the command as `settings`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gathered(workers: Workers, config: Path | None, **others: Any) -> Any:
            overrides = {key: it for key in RULES if (it := others.pop(key, None)) is not None}
            settings = Settings(workers, others.pop("engine", "fast"), config, overrides)
            return command(settings=settings, **others)

        return functools.reduce(lambda done, add: add(done), options[::-1], cast(Command, gathered))

    return decorate


scoring_options = _with_settings(
    workers_option, _engine_option, config_option, *map(_rule_option, RULES)
)
# For the commands that have only the noisy inputs: the rules that decide what fits them.
input_options = _with_settings(
    workers_option,
    config_option,
    *map(_rule_option, ("axes", "crop", "interface", "names", "target_names", "preset")),
)
