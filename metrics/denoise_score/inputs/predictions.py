"""Finds a submission's file for each target, and what is worth a note. No image is opened."""

from collections.abc import Sequence
from typing import NamedTuple

from denoise_score.errors import Fault, SetupError
from denoise_score.inputs.cases import Target
from denoise_score.inputs.challenge import Targets
from denoise_score.inputs.frames import as_frames, as_one_target, by_folder
from denoise_score.inputs.listing import File, is_single, real_path
from denoise_score.inputs.matching import match_files
from denoise_score.inputs.names import case_name, fold, some_of
from denoise_score.inputs.patterns import KnownNames, without_role_words
from denoise_score.inputs.source import Source

_MOST_STRAY_FAULTS = 100
_TWO_PATTERNS = 'give both patterns, as in --names "{case}_denoised" --target-names "{case}_gt"'


class Match(NamedTuple):
    """A target and its file. If one stack serves several targets, they are its `frames`."""

    target: Target
    file: File
    frames: Sequence[Target] = ()


class Matching(NamedTuple):
    """The targets that have exactly one file, notes on how they were found, and the other files."""

    matches: list[Match]
    notes: list[str]
    unused: list[File]


def _lost_frames(targets: Targets, lost: set[Target]) -> dict[Target, list[Target]]:
    """Each folder of single numbered frames that has no files at all, as one target."""
    named = {(target.dataset, target.name): target for target in lost}
    owners = {it.file: named.get((it.dataset, it.name)) for it in targets.found.chosen}
    folders = {}
    for files in by_folder(owners) if lost else ():
        if all(map(owners.get, files)) and (folder := as_frames(files)):
            frames = [target for file in folder.frames if (target := owners[file])]
            first = frames[0].whole
            is_frame = first.count == first.components or frames[0].channels_last
            if is_frame and all(frame.whole.shape == first.shape for frame in frames):
                name = folder.name if files[0].parts[:-1] else real_path(targets.found.path).name
                folders[as_one_target(name, frames)] = frames
    return folders


def _unexpected(spare: list[File], targets: Targets) -> list[File]:
    """Those of these files that are not for a dataset that was left out, either."""
    chosen = set(targets.found.chosen)
    if not (others := [it for it in targets.found.targets if it not in chosen]):
        return spare
    folders = {fold(it.dataset) for it in others} - {fold(it.dataset) for it in chosen}
    names = KnownNames(without_role_words([fold(it.name)])[0] for it in others)
    return [
        file
        for file in spare
        if folders.isdisjoint(map(fold, file.mended[:-1]))
        and not names.between_separators(fold(case_name(file.mended[-1])))
    ]


def _matching(
    targets: Targets, matches: list[Match], notes: list[str], spare: list[File]
) -> Matching:
    unused = _unexpected(spare, targets)
    if labels := [file.label for file in unused]:
        notes.append(f"these files match no case and are ignored: {some_of(labels)}")
    own = {it.file.path for it in targets.found.targets}
    if any(match.file.path in own for match in matches):
        advice = f"if one folder holds both sides, {_TWO_PATTERNS}"
        notes.append(f"targets are scored against themselves; {advice}")
    return Matching(matches, notes, unused)


def find_matches(
    source: Source, targets: Targets, faults: list[Fault], is_subset: bool = False
) -> Matching:
    """Find each target's file. What is wrong is added to `faults`."""
    found = targets.found
    is_shared = real_path(source.path) == real_path(found.path)
    if is_shared and found.rules.names and not found.rules.target_names:
        detail = f"every image in the folder counts as a target; {_TWO_PATTERNS}"
        raise SetupError(Fault("rules", "names without target_names", detail))
    offers, others = source.offers(faults)
    del faults[len(found.targets) + _MOST_STRAY_FAULTS :]
    if source.is_one_image and is_single(found.path) and len(targets.files) == 1:
        return _matching(targets, [Match(targets.files[0], offers[0].file)], [], [])

    def attempt(folders: dict[Target, list[Target]]) -> tuple[Matching, list[Fault]]:
        frames = {frame for own in folders.values() for frame in own}
        wanted = [*(target for target in targets.files if target not in frames), *folders]
        how = targets.choices(wanted, found.rules.names)._replace(is_subset=is_subset)
        notes: list[str] = []
        files, spare = match_files(
            wanted, found.datasets, offers, others, own := faults[:], how, notes
        )
        pairs = zip(wanted, files, strict=True)
        matches = [Match(target, file, folders.get(target, ())) for target, file in pairs if file]
        notes += [
            f"{it.file.label} gives the frames of {it.target.label}" for it in matches if it.frames
        ]
        return _matching(targets, matches, notes, spare + others), own

    best, own = attempt({})
    if folders := _lost_frames(targets, {*targets.files} - {it.target for it in best.matches}):
        second = attempt(folders)
        # Files that are frames themselves, but under other names, are never paired by their order.
        stacks = [match for match in second[0].matches if match.frames]
        if stacks and not any(match.file.frames for match in stacks):
            best, own = second
    faults[:] = own
    return best
