"""Finds a case's name inside a file's name. All names here are folded, unless it says otherwise."""

import fnmatch
import functools
import itertools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from denoise_score.inputs.names import case_name, fold, is_image

CASE = "{case}"
_ROLE = r"gt|ground[\W_]?truth|truth|target|clean|ref|reference|label|mean|avg|hq|high([\W_]?snr)?"
_ROLE += r"|noisy|input|raw|lq|low([\W_]?snr)?"  # for `check`, the inputs stand in for the targets
_ROLE_AT_END = re.compile(rf"(?P<stem>.+?)[\W_]({_ROLE})", re.DOTALL)
_ROLE_AT_START = re.compile(rf"({_ROLE})[\W_](?P<stem>.+)", re.DOTALL)

# A separator is anything but a letter, a digit or a decimal point.
WORD_START = re.compile(r"(?<![^\W_])(?!(?<=\d\.)\d)")
WORD_END = re.compile(r"(?![^\W_])(?!(?<=\d)\.\d)")
_INSIDE_NUMBER = re.compile(r"(?<=\d)\.?\d|(?<=\d\.)\d")
_MOST_WORDS_IN_FRONT = 16


def without_role_words(names: Sequence[str]) -> list[str]:
    """The names without a word such as `gt` that ends, or starts, every one of them."""
    stems = list(names)
    for role in (_ROLE_AT_END, _ROLE_AT_START):
        shorter = [found["stem"] for name in stems if (found := role.fullmatch(name))]
        stems = shorter if len(set(shorter)) == len(stems) else stems
    return stems


class Split(NamedTuple):
    """A file's name, as a case's name and what stands around it."""

    prefix: str
    case: str
    suffix: str


class KnownNames:
    """The names of cases, arranged so that their number barely slows a search for them."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = set(names) - {""}
        self._shortest = min(map(len, self._names), default=0)
        lengths = defaultdict(set)
        for name in self._names:
            lengths[name[: self._shortest]].add(len(name))
        self._lengths = {start: sorted(own, reverse=True) for start, own in lengths.items()}

    def splits(
        self, text: str, starts: Iterable[int], fits: Callable[[int, int], object]
    ) -> list[Split]:
        """The known names in a text whose start and end fit. `a` inside `a_b` does not count."""
        found, reached = [], 0
        for start in starts:
            for length in self._lengths.get(text[start : start + self._shortest], ()):
                name, end = text[start : start + length], start + length
                if reached < end <= len(text) and name in self._names and fits(start, end):
                    found.append(Split(text[:start], name, text[end:]))
                    reached = end
        return found

    def between_separators(self, text: str) -> list[Split]:
        """The known names that stand in a text as whole words."""
        starts = itertools.islice(WORD_START.finditer(text), _MOST_WORDS_IN_FRONT + 1)
        return self.splits(
            text, map(re.Match.start, starts), lambda _, at: WORD_END.match(text, at)
        )


@functools.lru_cache(maxsize=16)
def _glob(pattern: str) -> re.Pattern[str]:
    """What matches a text in which only `*` is special. It never backtracks far."""
    return re.compile(fnmatch.translate(re.sub(r"[\[?]", r"[\g<0>]", pattern)))


class Pattern:
    """A value of the rule `names` or `target_names`. It may name folders and a file suffix."""

    def __init__(self, text: str) -> None:
        self._head, _, self._tail = fold(text).partition(CASE)
        self._sees_suffix = is_image(text) or text.endswith(".*")
        self.folders = text.count("/")

    def _subject(self, parts: Sequence[str]) -> str:
        """As much of a file's path as the pattern describes."""
        *folders, name = parts[-1 - self.folders :]
        return "/".join([*folders, name if self._sees_suffix else case_name(name)])

    def case_of(self, parts: Sequence[str]) -> str | None:
        """The shortest name that `{case}` can stand for in this path, in its own letter case."""
        head, tail = (re.escape(it).replace(r"\*", "[^/]*") for it in (self._head, self._tail))
        text = unicodedata.normalize("NFKC", self._subject(parts))
        found = re.fullmatch(f"{head}([^/]+?){tail}", text, re.IGNORECASE)
        return found[1] if found else None

    def splits(self, parts: Sequence[str], known: KnownNames) -> list[Split]:
        """The known names that `{case}` can stand for in this path."""
        head, tail, text = self._head, self._tail, fold(self._subject(parts))

        def fits(start: int, end: int) -> bool:
            open_ends = [start] * head.endswith("*") + [end] * tail.startswith("*")
            if any(_INSIDE_NUMBER.match(text, at) for at in open_ends):  # cell_1 is not cell_10
                return False
            return bool(_glob(head).match(text[:start]) and _glob(tail).match(text[end:]))

        starts = [len(head)]
        if "*" in head:
            last = re.escape(head.rpartition("*")[2])
            starts = [found.start() for found in re.finditer(f"(?<={last})", text)]
        return known.splits(text, starts, fits)
