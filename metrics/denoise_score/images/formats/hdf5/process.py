"""Runs describe.py, and takes its death for a damaged file."""

import atexit
import contextlib
import functools
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import msgspec

from denoise_score import limits
from denoise_score.engine.workers import no_fork
from denoise_score.errors import Fault, SetupError, damaged, missing_extra
from denoise_score.images.stack import Shape

_LONGEST_LINE = 2**20
_MOST_SECONDS, _MOST_CHUNKS = 600, 2**28  # even for a target
_BASE_MEMORY, _MEMORY_PER_CHUNK = 128 * 2**20, 64


class Description(msgspec.Struct):
    """What describe.py says of a file.

    Attributes:
        refusal: A word or two on why the file cannot be read, if it cannot.
        names: One for each image in it. If there is just one, the other fields describe it.
        fill: The bytes of the fill value, in hexadecimal, if the writer chose one.
        offset: Where the pixels are, if they are stored in one piece.
        filters: The number of each filter, and its first setting.
        table_bytes: The size of what follows: the places of the chunks, or compact pixels.
    """

    refusal: str = ""
    names: list[str] = []
    shape: Shape = ()
    dtype: str = ""
    labels: list[str] = []
    fill: str = ""
    is_compact: bool = False
    offset: int | None = None
    chunk: Shape = ()
    filters: list[tuple[int, list[int]]] = []
    table_bytes: int = 0


class _Describer:
    """One process, which is started when it is needed and then serves file after file."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        owner = os.getpid()
        atexit.register(lambda: self._stop() if os.getpid() == owner else None)  # not in a fork

    def _stop(self) -> None:
        if process := self._process:
            self._process = None
            with contextlib.suppress(BrokenPipeError), process:
                process.kill()

    def _start(self) -> subprocess.Popen[bytes]:
        self._stop()
        settings = {
            "PYTHONPATH": os.pathsep.join(filter(None, map(str, sys.path))),
            "HDF5_PLUGIN_PRELOAD": "::",  # load no plugin
            "OPENBLAS_NUM_THREADS": "1",
        }
        try:
            with no_fork:
                self._process = process = subprocess.Popen(
                    [sys.executable, "-P", Path(__file__).with_name("describe.py")],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    env=os.environ | settings,
                )
        except OSError as error:
            detail = f"{error.strerror}; reading HDF5 needs a second Python process"
            raise SetupError(Fault("this machine", "cannot start a process", detail)) from error
        if not process.stdout or process.stdout.readline() != b"ready\n":
            raise missing_extra("HDF5", "h5py")
        return process

    def _exchange(self, request: bytes) -> tuple[Description, bytes]:
        process = self._process
        if not process or process.poll() is not None:
            process = self._start()
        assert process.stdin and process.stdout
        process.stdin.write(request + b"\n")
        process.stdin.flush()
        try:
            found = msgspec.json.decode(process.stdout.readline(_LONGEST_LINE), type=Description)
        except msgspec.DecodeError:
            raise damaged("HDF5 crashed on its header, or took too long over it") from None
        return found, process.stdout.read(found.table_bytes)

    def ask(self, request: bytes) -> tuple[Description, bytes]:
        """The answer to one request."""
        with self._lock:
            try:
                return self._exchange(request)
            except BaseException:  # even after Ctrl-C, no answer may be left for the next file
                self._stop()
                raise


@functools.cache
def _describer(_process: int, _for_predictions: bool) -> _Describer:
    """A fork gets its own. So do predictions, so that no target was ever in its memory."""
    return _Describer()


def describe(path: Path, budget: limits.Budget) -> tuple[Description, bytes]:
    """What h5py finds in this file, and the table that goes with it."""
    chunks = min(budget.most(limits.TILES), _MOST_CHUNKS)
    seconds = min(budget.most(limits.HDF5_MILLISECONDS) / 1000, _MOST_SECONDS)
    memory = _BASE_MEMORY + _MEMORY_PER_CHUNK * chunks
    request = os.path.abspath(path), limits.HDF5_OBJECTS, chunks, seconds, memory
    return _describer(os.getpid(), budget.is_limited).ask(json.dumps(request).encode())
