"""Keeps a closed or full stdout or stderr from ending a run that could have finished."""

import io
import os
import sys
from typing import Any


class _Forgiving(io.FileIO):
    """Drops what cannot be written, and remembers why."""

    failure: str | None = None

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            pass  # the reader has had enough, as `head` does
        except OSError as error:
            self.failure = error.strerror
        return len(data)


def protect_streams() -> None:
    """Replace this process's stdout and stderr with ones on which no write fails."""
    for name in ("stdout", "stderr"):
        is_redirected = getattr(sys, name) is not getattr(sys, f"__{name}__")  # within Python
        old = getattr(sys, name) or open(os.devnull, "w")  # noqa: SIM115
        if not (is_redirected or old.isatty()):
            raw = io.BufferedWriter(_Forgiving(os.dup(old.fileno()), "w"))
            setattr(sys, name, io.TextIOWrapper(raw, old.encoding, old.errors, line_buffering=True))


def stdout_failure() -> str | None:
    """Why some of stdout was lost, as on a full disk, if any was."""
    sys.stdout.flush()
    raw = getattr(getattr(sys.stdout, "buffer", None), "raw", None)
    return raw.failure if isinstance(raw, _Forgiving) else None
