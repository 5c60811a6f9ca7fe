"""Finds the entries to score, and names them."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePath, PurePosixPath

from denoise_score.entries.packing import Entry, members_of
from denoise_score.errors import Fault, SetupError
from denoise_score.inputs.archive import is_zip
from denoise_score.inputs.challenge import Targets
from denoise_score.inputs.listing import is_single, real_path
from denoise_score.inputs.names import case_name, is_companion, is_image, is_junk, is_uuid, some_of

_FAILED_DOWNLOADS = "failed.txt"  # Codabench lists in it what its bulk download lacks


def _in_folder(
    folder: Path, skipped: set[Path], takes_images: bool, notes: list[str]
) -> list[Path]:
    paths = sorted(real_path(folder).iterdir()) if folder.is_dir() else []
    paths = [path for path in paths if not is_junk(path.name) and path not in skipped]
    images = [it for it in paths if takes_images and (is_image(it.name) or is_uuid(it.name))]
    found = [path for path in paths if path.is_dir() or is_zip(path) or path in images]
    if not found:
        detail = (
            "expected a subfolder or zip for each or, if there is one target, an image for each"
        )
        raise SetupError(Fault(str(folder), "no entries", detail))
    if ignored := sorted(it.name for it in set(paths) - set(found) if not is_companion(it.name)):
        notes.append(f"neither folders nor zips, so not entries: {some_of(ignored)}")
    return found


def _in_zip(path: Path, targets: Targets, notes: list[str]) -> dict[Entry, PurePath]:
    members = members_of(path, targets)
    zips = [member for member in members if member.lower().endswith(".zip")]
    if not zips:
        detail = "expected a zip in it for each; to rank this zip, give it beside other paths"
        raise SetupError(Fault(str(path), "no entries", detail))
    if _FAILED_DOWNLOADS in members:
        notes.append(f"the download lacks some entries; {_FAILED_DOWNLOADS} in {path} says which")
    others = {it for it in members if not is_companion(it)} - {*zips, _FAILED_DOWNLOADS}
    if others:
        notes.append(f"not zips, so not entries: {some_of(sorted(others))}")
    return {Entry(real_path(path), member): PurePosixPath(member) for member in zips}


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


def _without_suffix(entry: Entry, place: PurePath) -> str:
    if entry.member or is_zip(entry.path):
        return place.stem
    return case_name(place.name) if is_single(entry.path) else place.name


def _named(places: dict[Entry, PurePath]) -> dict[str, Entry]:
    """Entries that would share a name keep their suffix and, if need be, the folders above them."""
    short = {entry: _without_suffix(entry, place) for entry, place in places.items()}
    uses = Counter(name for it, place in places.items() for name in {place.name, short[it]})
    names = {it: place.name if uses[short[it]] > 1 else short[it] for it, place in places.items()}
    depth = 1
    while len(uses := Counter(names.values())) < len(names):
        depth += 1
        names |= {it: "/".join(places[it].parts[-depth:]) for it in places if uses[names[it]] > 1}
    return {name: entry for entry, name in names.items()}


def find_entries(
    paths: Path | Sequence[Path], targets: Targets, ours: Sequence[Path], notes: list[str]
) -> dict[str, Entry]:
    """The entries by name: those in a folder or a zip of zips, or each path of a list.

    The organiser's own files and folders, `ours`, are no entries.
    """
    masks = targets.found.masks
    skipped = set(map(real_path, [targets.found.path, *ours, *([masks.path] if masks else [])]))
    if not isinstance(paths, Path):
        found = _given(paths, skipped)
    elif is_zip(paths):
        return _named(_in_zip(paths, targets, notes))
    elif (paths / "predictions.json").is_file():  # its subfolders are the jobs of one entry
        found = _given([paths], skipped)
    else:
        found = _in_folder(paths, skipped, len(targets.files) == 1, notes)
    return _named({Entry(path): path for path in found})
