"""What can go wrong, and whose fault it is."""

import difflib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Fault:
    """One thing that is wrong.

    Attributes:
        subject: The file, case or key at fault.
        cause: A few fixed words that hold no name, and so can be published.
        detail: What was expected, what was found and what to do.
        private: Whether it was learnt from target pixels, which a platform must not tell of.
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
        return Fault(subject, self.cause, self.detail, private)


def damaged(detail: str) -> RefusedError:
    return RefusedError("truncated or corrupt file", f"{detail}; write or upload it again")


def nearest(word: str, choices: Iterable[str]) -> str:
    """The choice most like a mistyped word."""
    return difflib.get_close_matches(word, list(choices), n=1, cutoff=0)[0]
