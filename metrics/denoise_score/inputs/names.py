"""What a file's name says about it."""

import contextlib
import functools
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from denoise_score.images.formats import image_suffix

# Zarr keeps an image's header in hidden files, so those are no junk.
_JUNK = re.compile(
    r"\.(?!z(array|attrs|group)\Z).*|~\$.*|.*:zone\.identifier|__macosx|__pycache__|(eh)?thumbs\.db|desktop\.ini|icon\r"
    r"|@eadir|\$recycle\.bin|system volume information|lost\+found|paxheaders?(\..*)?",
    re.IGNORECASE | re.DOTALL,
)
# Files that belong beside images, and so deserve no note.
_COMPANION = re.compile(
    r".*\.z?raw|inputs\.json|metadata|challenge\.toml|(readme|licen[cs]e)(\..*)?", re.IGNORECASE
)
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_remembered = functools.lru_cache(maxsize=256)  # a folder's name comes up for every file in it


@dataclass(frozen=True, eq=False)
class Named:
    """A target or a case. `dataset` is empty if the challenge has none."""

    dataset: str
    name: str

    @property
    def label(self) -> str:
        """What messages call it."""
        return f"{self.dataset}/{self.name}" if self.dataset else self.name


def is_image(name: str) -> bool:
    """Whether the name ends as those of a known format do."""
    return bool(image_suffix(name))


def is_uuid(name: str) -> bool:
    """Whether this is a name such as Grand Challenge gives to a file that is uploaded."""
    return bool(_UUID.fullmatch(name))


def is_archive(name: str) -> bool:
    """Whether the name ends as a zip's, a tar's or the like does."""
    return name.lower().endswith((".zip", ".tar", ".tar.gz", ".tgz", ".7z", ".rar"))


@_remembered
def is_junk(name: str) -> bool:
    """Whether a system or a tool, not the user, made this file or folder."""
    return bool(_JUNK.fullmatch(name))


def is_companion(name: str) -> bool:
    """Whether this file belongs beside images, as a README does."""
    return bool(_COMPANION.fullmatch(name))


def case_name(file_name: str) -> str:
    """A file's name without its image suffix."""
    return unicodedata.normalize("NFC", file_name.removesuffix(image_suffix(file_name)))


@_remembered
def fold(name: str) -> str:
    """What two spellings of a name share if they differ only in letter case or Unicode form."""
    return unicodedata.normalize("NFKC", name).casefold()


@_remembered
def mend(name: str) -> str:
    """The name as it was written, if an unzip has read its UTF-8 as code page 437."""
    if not name.isascii():
        with contextlib.suppress(UnicodeError):
            return unicodedata.normalize("NFC", name).encode("cp437").decode()
    return name


def split_path(path: str) -> list[str]:
    """The folders and the name in a path with either kind of slash."""
    return [part for part in path.replace("\\", "/").split("/") if part not in ("", ".")]


def some_of(names: Sequence[str]) -> str:
    """A list short enough for one line."""
    return ", ".join(names[:5]) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")
