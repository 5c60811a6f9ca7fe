"""The command line: the only code that prints or exits.

Commands are imported when they run, so that scoring does not wait for the others.
"""

import gc
import importlib
import os
import signal
import sys
import traceback
from collections import UserDict
from pathlib import Path
from typing import Any, NoReturn

import click
import numpy as np

from denoise_score.cli import console
from denoise_score.cli.evaluate import evaluate_command, public
from denoise_score.cli.options import HELP
from denoise_score.cli.streams import protect_streams, stdout_failure
from denoise_score.errors import Fault, SetupError, SubmissionError
from denoise_score.version import __version__

_BUG, _SUBMISSION_AT_FAULT, _SETUP_AT_FAULT = 1, 3, 4
_STOPPED = 128  # plus the signal's number


class _Commands(UserDict[str, Any]):
    """The commands by name. Each is imported, when it is asked for, from the module stored here."""

    def __getitem__(self, name: str) -> Any:
        module = self.data[name]
        return getattr(importlib.import_module(f"{__name__}.{module}"), module)


class _Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order given, so that `--help` starts with `score`. Click would sort them."""
        return list(self.commands)


# A module called `run` would take the place of the function `run` below, once it was imported.
_MODULES = "score", "check", "run_command", "rank", "prepare", "verify", "metrics", "demo"
_COMMANDS = _Commands({module.removesuffix("_command"): module for module in _MODULES})


@click.group("denoise-score", cls=_Group, commands=_COMMANDS, context_settings=HELP)
@click.version_option(__version__)
def commands() -> None:
    """Score denoised images against high-SNR targets.

    \b
    Example:
      denoise-score score denoised --ground-truth targets
      denoise-score demo
    """


class _Stopped(BaseException):
    """Unwinds the main thread, so that temporary files go and no result is written."""


def _stop(number: int, _: object) -> NoReturn:
    for other in (signal.SIGINT, signal.SIGTERM):
        signal.signal(other, signal.SIG_IGN)
    raise _Stopped(number)


def run(arguments: list[str], evaluate_by_default: bool, baked_targets: Path | None) -> int:
    """Run one command line and give its exit code."""
    is_platform = evaluate_by_default and (not arguments or arguments[0].startswith("-"))
    try:
        with console.only_our_lines():
            command = evaluate_command if is_platform else commands
            code = command.main(arguments, obj=baked_targets, standalone_mode=False) or 0
        # Lost stdout is an error, except on a platform, which reads only the result file.
        if not is_platform and (failure := stdout_failure()):
            detail = f"{failure}; any files that were named as written are whole"
            raise SetupError(Fault("stdout", "cannot write the results", detail))
        return code
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except SubmissionError as error:
        console.fail("the submission cannot be scored", error)
        return _SUBMISSION_AT_FAULT
    except SetupError as error:
        if is_platform:
            console.fail("the challenge is set up wrongly", *public(error))
        else:
            console.fail("the set-up is at fault", error)
        return _SETUP_AT_FAULT
    except _Stopped as stopped:
        console.tell("error", "stopped before the end; no result was written")
        return _STOPPED + int(stopped.args[0])
    except Exception as error:
        if not is_platform:  # a platform shows stderr, and a traceback may hold target pixels
            traceback.print_exc()
        console.tell("error", f"a bug in denoise-score ({type(error).__name__}); please report it")
        return _BUG


def main(evaluate_by_default: bool = False, baked_targets: Path | None = None) -> NoReturn:
    """Set this process up, run its command line and exit. `evaluate.py` gives both arguments."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)
    protect_streams()
    gc.freeze()  # so that the garbage collector never searches the imported modules
    gc.set_threshold(100_000)  # nor, again and again, the rows of a large table
    # Freeing one large block makes glibc keep and reuse all smaller ones (see M_MMAP_THRESHOLD in
    # mallopt(3)). Otherwise every plane's buffers are fresh pages, which costs a fifth of a run.
    np.empty(31 * 2**20, np.uint8)
    code = run(sys.argv[1:], evaluate_by_default, baked_targets)
    if code > _STOPPED:  # Python would wait for ever for a thread whose start the signal cut short
        os._exit(code)
    gc.freeze()  # or Python would search all that was imported since, on its way out
    sys.exit(code)
