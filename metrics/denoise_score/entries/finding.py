"""Finds the entries to score, and names them."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from denoise_score.errors import Fault, SetupError
from denoise_score.inputs.archive import is_zip
from denoise_score.inputs.listing import real_path
from denoise_score.inputs.names import case_name, is_junk, some_of


def _in_folder(folder: Path, skipped: set[Path], notes: list[str]) -> list[Path]:
    paths = sorted(real_path(folder).iterdir()) if folder.is_dir() else []
    paths = [path for path in paths if not is_junk(path.name) and path not in skipped]
    found = [path for path in paths if path.is_dir() or is_zip(path)]
    if not found:
        raise SetupError(Fault(str(folder), "no entries", "expected a subfolder or zip for each"))
    if ignored := sorted(path.name for path in set(paths) - set(found)):
        notes.append(f"neither folders nor zips, so not entries: {some_of(ignored)}")
    return found


def _given(paths: Sequence[Path], skipped: set[Path]) -> list[Path]:
    if missing := [path for path in paths if not path.exists()]:
        raise SetupError(*(Fault(str(path), "no such entry", "check the path") for path in missing))
    # A pattern such as */ also gives the targets and the output folder.
    named = [
        real_path(it) if it.name in ("", "..") else real_path(it.parent) / it.name for it in paths
    ]
    if found := [path for path in dict.fromkeys(named) if path not in skipped]:
        return found
    raise SetupError(Fault("the paths", "no entries", "expected a folder, zip or image for each"))


def _without_suffix(path: Path) -> str:
    return path.name if path.is_dir() else path.stem if is_zip(path) else case_name(path.name)


def find_entries(
    paths: Path | Sequence[Path], ours: Sequence[Path], notes: list[str]
) -> dict[str, Path]:
    """The entries by name: each subfolder and zip of a folder, or each path of a list.

    Entries that would share a name keep their suffix and, if need be, the folders above them.
    The organiser's own folders, `ours`, are no entries.
    """
    skipped = set(map(real_path, ours))
    found = _in_folder(paths, skipped, notes) if isinstance(paths, Path) else _given(paths, skipped)
    uses = Counter(name for path in found for name in {path.name, _without_suffix(path)})
    names = {it: it.name if uses[_without_suffix(it)] > 1 else _without_suffix(it) for it in found}
    depth = 1
    while len(uses := Counter(names.values())) < len(names):
        depth += 1
        names |= {it: "/".join(it.parts[-depth:]) for it in found if uses[names[it]] > 1}
    return {name: path for path, name in names.items()}
