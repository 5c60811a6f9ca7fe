"""What reaches the terminal. Names come from strangers, so all text passes through `printable`."""

import contextlib
import logging
import shutil
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

import click

from denoise_score.errors import DenoiseScoreError
from denoise_score.scoring import Progress

_LONGEST_LAST_LINE = 1000  # Grand Challenge cuts it at 1,024


def printable(text: object) -> str:
    """The text as one line, with control codes and what cannot be encoded written as escapes."""
    line = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))
    encoding = sys.stdout.encoding or "utf-8"
    return line.encode(encoding, "backslashreplace").decode(encoding)


def say(text: object = "") -> None:
    """Print one line of results on stdout."""
    click.echo(printable(text))


def tell(kind: str, *messages: object) -> None:
    """Notes, hints, warnings and errors go to stderr, and leave stdout to the results."""
    for message in messages:
        click.echo(f"{kind}: {printable(message)}", err=True)


def fail(verdict: str, error: DenoiseScoreError, summary: str | None = None) -> None:
    """List every fault, and sum them up in the last line."""
    line = printable(f"{verdict}: {summary or error.summary}")
    short = line.encode()[:_LONGEST_LAST_LINE].decode(errors="ignore")
    if len(error.faults) > 1 or summary or short != line:
        tell("fault", *error.faults)
    tell("error", short)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell("note", record.getMessage())


@contextlib.contextmanager
def only_our_lines() -> Iterator[None]:
    """Show our log as notes, and drop libraries' warnings, which may tell of target pixels."""
    log, notes = logging.getLogger("denoise_score"), _Notes()
    log.setLevel(logging.INFO)
    log.addHandler(notes)
    logging.basicConfig(handlers=[logging.NullHandler()])  # or libraries' logs would be printed
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        log.removeHandler(notes)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]], left: int = 1) -> None:
    """A table whose first `left` columns are text and whose others are numbers."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, heading in enumerate(headings):
        side: Literal["left", "right"] = "left" if index < left else "right"
        grid.add_column(Text(printable(heading)), justify=side, overflow="fold")
    for row in rows:
        grid.add_row(*(Text(printable(cell)) for cell in row))
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 10_000
    Console(width=width).print(grid)
    say()


@contextlib.contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    """A bar with the time left, on a terminal only. It clears itself."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=1)
        yield lambda share: bar.update(task, completed=share)
