"""The `demo` command."""

import shlex
from pathlib import Path

import click

from denoise_score.cli import console
from denoise_score.cli.options import PATH
from denoise_score.cli.rank import rank
from denoise_score.cli.score import score
from denoise_score.errors import Fault, SetupError
from denoise_score.outputs.folder import require_writable, write_files

_MARK = "README.txt"
_MARK_TEXT = (
    "A synthetic challenge, made by `denoise-score demo`. Running that again rewrites it.\n"
)
_FOLDERS = ("ground_truth", "noisy", "entries", "scores", "leaderboard", "shots")


def _require_ours(output: Path) -> None:
    mark = output / _MARK
    is_ours = mark.is_file() and mark.read_bytes() == _MARK_TEXT.encode()
    if not is_ours and (taken := [n for n in (_MARK, *_FOLDERS) if (output / n).exists()]):
        detail = f"the demo would write into its {taken[0]}; give another --output"
        raise SetupError(Fault(str(output), "folder in use", detail))


def _run(command: click.Command, arguments: list[str]) -> None:
    console.say()
    console.say(f"$ denoise-score {command.name} {shlex.join(arguments)}")
    console.say()
    command.main(arguments, f"denoise-score {command.name}", standalone_mode=False)


@click.command(
    short_help="Make a synthetic challenge, score it and rank its entries.",
    context_settings={"ignore_unknown_options": True},
)
@click.argument("scoring_options", nargs=-1, type=click.UNPROCESSED)
@click.option("--output", type=PATH, default="demo", show_default=True, help="The folder to fill.")
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Seeds the images.")
def demo(output: Path, seed: int, scoring_options: tuple[str, ...]) -> None:
    """Make a synthetic fluorescence challenge, score one entry, and rank them all.

    First it scores a smaller one, which has repeated noisy shots in place of clean targets.
    Options such as --metrics and --workers are passed on to score and rank.

    \b
    Example:
      denoise-score demo --output demo
    """
    from denoise_score.demo import challenge_images, save, shot_images

    require_writable(output)
    _require_ours(output)
    write_files(output, {_MARK: _MARK_TEXT})
    for path, image in challenge_images(seed):
        save(output / path, image)
    for path, image in shot_images(seed):
        save(output / "shots" / path, image)
    write_files(output, {"shots/ground_truth/challenge.toml": 'axes = "RYX"\n'})

    targets, noisy, entries, scores, leaderboard, shots = (str(output / it) for it in _FOLDERS)
    own = [str(Path(shots, name)) for name in ("blur", "ground_truth", "noisy")]
    # The scoring options are meant for the clean targets, and need not fit these.
    _run(score, [own[0], "--ground-truth", own[1], "--baseline", own[2]])
    blur = str(Path(entries, "blur"))
    for command, arguments in (
        (score, [blur, "--baseline", noisy, "--report", "--output", scores]),
        (rank, [entries, "--output", leaderboard]),
    ):
        arguments[1:1] = ["--ground-truth", targets, *scoring_options]
        _run(command, arguments)
