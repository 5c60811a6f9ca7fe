"""Scores the one large stack of a zip while it is still being unpacked.

Only one thread can inflate it, and a TIFF's page headers usually come last. So the other threads
guess the stack from the start of the file, and score each plane as it arrives. What they find is
kept only if the whole file turns out to be that very stack. The submission is then opened and
checked as any other is, so a guess changes no score and no fault.
"""

import contextlib
import math
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path
from typing import Generic, NoReturn, TypeVar

from denoise_score.arrays import Plane
from denoise_score.engine.workers import Workers
from denoise_score.errors import DenoiseScoreError, RefusedError
from denoise_score.images.formats import guess_stack, open_stack
from denoise_score.images.formats.raw import RawPlanes
from denoise_score.images.stack import Stack
from denoise_score.inputs.archive import Archive
from denoise_score.inputs.cases import Target
from denoise_score.inputs.predictions import Match
from denoise_score.inputs.submission import Labelled, Submission
from denoise_score.limits import Budget

_Scores = TypeVar("_Scores")

_FEWEST_BYTES = 16 * 2**20  # fewer are unpacked in no time
_HEADER_BYTES = 2**20


def _give_up(*_: object) -> NoReturn:
    raise RefusedError("no head start", "the file is not what its start suggests")


class _Arriving:
    """A member of a zip, which one thread unpacks while others read it."""

    def __init__(self, archive: Archive, path: Path, target: Target) -> None:
        self._archive, self._path, self._target = archive, path, target
        self._change = threading.Condition()
        self._written, self._has_ended = 0, False
        self._guess: Stack | None = None
        self._truth: Stack | None = None

    def _open(self, reader: Callable[..., Stack | None]) -> Stack | None:
        budget = Budget(*{self._target.whole.shape, self._target.stored_shape})
        with contextlib.suppress(RefusedError, DenoiseScoreError):  # which will be told later
            return reader(self._path, budget, _give_up)
        return None

    def _watch(self, written: int) -> None:
        with self._change:
            if self._has_ended:
                _give_up()
            self._written = written
            self._change.notify_all()

    def _wait_for(self, size: float) -> None:
        with self._change:
            self._change.wait_for(lambda: self._written >= size or self._has_ended)

    def unpack(self) -> None:
        """Unpack the file, and then read its true header."""
        if self._path not in self._archive.unpack([self._path], Workers(), self._watch):
            self._truth = self._open(open_stack)

    def end(self) -> None:
        """Stop any unpacking, and all waiting for it."""
        with self._change:
            self._has_ended = True
            self._change.notify_all()

    def guessed_stack(self) -> Stack:
        """What the file's start suggests. It waits for each plane, and fails if it proves wrong."""
        self._wait_for(_HEADER_BYTES)
        self._guess = guess = self._open(guess_stack)
        if not (guess and isinstance(planes := guess.decode, RawPlanes)):
            _give_up()

        def decode(index: int) -> Plane:
            self._wait_for(planes.start(index + 1))
            if self._has_ended and not self.was_guessed_right():
                _give_up()
            return planes(index)

        return replace(guess, decode=decode)

    def was_guessed_right(self) -> bool:
        """Wait for the whole file, and tell whether it is sound and is the guessed stack."""
        self._wait_for(math.inf)
        return bool(self._truth and self._guess and vars(self._truth) == vars(self._guess))


class HeadStart(Generic[_Scores]):
    """Calls `score` on a submission, and does so early where that saves time."""

    def __init__(self, score: Callable[[Submission], _Scores], workers: Workers) -> None:
        self._score, self._workers = score, workers
        self._early: Future[_Scores] | None = None

    def begin(self, archive: Archive, match: Match) -> None:
        """Unpack a submission's only prediction and score it meanwhile, if it is large."""
        target, file, frames = match
        size = archive.packed_bytes(file.path)
        is_one_stack = target.whole.count > 1 and not (frames or file.frames)
        if not is_one_stack or size < _FEWEST_BYTES or self._workers.shares_for(size) < 2:
            return
        arriving = _Arriving(archive, file.path, target)

        def score() -> None:
            outcome: Future[_Scores] = Future()
            with contextlib.suppress(RefusedError):
                stack = target.fit(arriving.guessed_stack())
                early = Submission({target: Labelled(file.label, stack, file.path)})
                try:
                    outcome.set_result(self._score(early))
                except DenoiseScoreError as error:
                    outcome.set_exception(error)
            if arriving.was_guessed_right() and outcome.done():
                self._early = outcome

        def work(share: int) -> None:
            try:
                (arriving.unpack if share else score)()
            finally:  # after Ctrl-C too, neither thread may wait for the other
                arriving.end()

        self._workers.share(work, 2)

    def finish(self, submission: Submission) -> _Scores:
        """The scores of the submission, now that it is open."""
        return self._early.result() if self._early else self._score(submission)
