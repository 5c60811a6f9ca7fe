"""What can go wrong, and whose fault it is."""

import contextlib
import difflib
import errno
import heapq
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Fault:
    """One thing that is wrong.

    Attributes:
        subject: The file, case or key at fault.
        cause: A few fixed words that hold no name, and so can be published.
        detail: What was expected, what was found and what to do.
        private: Whether it depends on target pixels, and so must be hidden from participants.
    """

    subject: str
    cause: str
    detail: str
    private: bool = False

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.subject, self.cause, self.detail)))


class DenoiseScoreError(ValueError):
    """The base of this package's errors. `faults` lists all that was found."""

    def __init__(self, *faults: Fault) -> None:
        super().__init__(*faults)
        self.faults = faults

    def __str__(self) -> str:
        return "\n".join(map(str, self.faults))

    @property
    def summary(self) -> str:
        """The first fault in full, after a tally if there are more."""
        if len(self.faults) == 1:
            return str(self.faults[0])
        causes = Counter(fault.cause for fault in self.faults)
        tally = ", ".join(f"{cause}: {count:,}" for cause, count in causes.items())
        return f"{len(self.faults):,} faults ({tally}). The first is {self.faults[0]}"


class SubmissionError(DenoiseScoreError):
    """The submission is at fault."""


class SetupError(DenoiseScoreError):
    """The targets, the rules, the installation or the output folder are at fault."""


class RefusedError(Exception):
    """Raised by code that knows what is wrong with a file, but not whose file it is."""

    def __init__(self, cause: str, detail: str) -> None:
        super().__init__(cause, detail)
        self.cause, self.detail = cause, detail

    def of(self, subject: str, *, private: bool = False) -> Fault:
        """This refusal as a fault of the named file or case."""
        return Fault(subject, self.cause, self.detail, private)


@contextlib.contextmanager
def collecting(blame: type[DenoiseScoreError]) -> Iterator[list[Fault]]:
    """A list to add faults to. If it holds any at the end, they are raised together."""
    faults: list[Fault] = []
    yield faults
    if faults:
        raise blame(*faults)


@contextlib.contextmanager
def noting(faults: list[Fault], subject: str) -> Iterator[None]:
    """Turn a refusal into a fault of `subject`, and carry on after this block."""
    try:
        yield
    except RefusedError as refusal:
        faults.append(refusal.of(subject))


@contextlib.contextmanager
def organisers_files(role: str) -> Iterator[None]:
    """Blame the set-up for the faults of images that are opened as a submission, but are none."""
    try:
        yield
    except SubmissionError as error:
        faults = (replace(fault, subject=f"{role} {fault.subject}") for fault in error.faults)
        raise SetupError(*faults) from error


def damaged(detail: str) -> RefusedError:
    """The refusal of a file whose bytes contradict each other."""
    return RefusedError("truncated or corrupt file", f"{detail}; write or upload it again")


def leaves_submission(what: str) -> RefusedError:
    """The refusal of a path that leads outside the submission."""
    # Where it leads is never told: it may be the path of a target.
    return RefusedError(
        "path leaves the submission",
        f"{what} must stay inside it; remove it, or send the file itself",
    )


def missing_extra(kind: str, library: str) -> SetupError:
    """The error for a format whose library is not installed, or is too old."""
    remedy = 'in a clone of denoise-score, run: pip install ".[formats]"'
    detail = f"reading {kind} needs a recent {library}; {remedy}"
    return SetupError(Fault("installation", "missing library", detail))


def require_resources(error: OSError) -> None:
    """Blame the set-up if this error says that the machine has run out of something."""
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EMFILE, errno.ENFILE, errno.ENOMEM):
        raise SetupError(Fault("this machine", "out of resources", str(error.strerror))) from error


@contextlib.contextmanager
def reading() -> Iterator[None]:
    """Around our own readers: name the party at fault for what the system refuses.

    Any other exception is a bug, and passes.
    """
    try:
        yield
    except ImportError as error:
        detail = f"{error.name or 'a decoder'} cannot be loaded; install denoise-score again"
        raise SetupError(Fault("installation", "missing library", detail)) from error
    except MemoryError as error:
        raise RefusedError("out of memory", "decoding it needs more than there is") from error
    except OSError as error:
        require_resources(error)
        raise RefusedError("unreadable file", str(error.strerror)) from error  # with no path


@contextlib.contextmanager
def decoding() -> Iterator[None]:
    """Around a library's decoder alone: on damaged bytes, these raise nearly anything.

    What the system refuses is left to `reading`.
    """
    try:
        yield
    except (RefusedError, ImportError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error.__cause__, ImportError):  # as tifffile reports a missing codec
            raise error.__cause__ from None
        if isinstance(error, OSError) and error.errno:
            raise
        words = re.split(r"[</]", str(error))[0][:120].strip(" :'")  # up to any address or path
        raise damaged(f"decoding failed ({words or type(error).__name__})") from error


@contextlib.contextmanager
def writing_temporary_files() -> Iterator[None]:
    """Blame the set-up for a temporary folder that is full or cannot be written."""
    try:
        yield
    except OSError as error:
        detail = f"{error.strerror}; set TMPDIR to a writable folder with room"
        raise SetupError(Fault("temporary folder", "no room to unpack", detail)) from error


def nearest(word: str, choices: Iterable[str]) -> str:
    """The choice most like a mistyped word."""
    # difflib is slow, so it sees only the start of the few choices that share most with the word.
    pairs = {word[at : at + 2] for at in range(min(len(word), 128))}
    likely = heapq.nlargest(16, choices, key=lambda it: sum(pair in it for pair in pairs))
    starts = {choice[:128]: choice for choice in likely}
    return starts[difflib.get_close_matches(word[:128], starts, n=1, cutoff=0)[0]]
