"""Finds the target files, their datasets and the rules that lie with them."""

import contextlib
import difflib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from denoise_score.errors import Fault, RefusedError, SetupError, nearest
from denoise_score.images.formats import open_stack
from denoise_score.images.formats.unread import how_to_convert
from denoise_score.inputs.frames import as_frames, by_folder
from denoise_score.inputs.listing import (
    File,
    is_single,
    real_path,
    shared_folders,
)
from denoise_score.inputs.masks import Masks, find_masks
from denoise_score.inputs.names import (
    Named,
    case_name,
    fold,
    is_archive,
    is_companion,
    some_of,
)
from denoise_score.inputs.patterns import Pattern
from denoise_score.inputs.stores import list_trusted
from denoise_score.rules import RULES_FILE, Rules, load_rules

_FRAME_AXES = "RTZ"  # the axes that a folder of numbered targets may stand for


@dataclass(frozen=True, eq=False)
class TargetFile(Named):
    """A target that has been found, but not yet opened."""

    file: File


@dataclass(frozen=True)
class GroundTruth:
    """The rules, and where the targets are. Targets that are arrays have only rules.

    Attributes:
        targets, datasets: All that are there.
        chosen: The targets of the datasets that are to be scored. The rules are theirs alone.
        masks: What the rule `mask` names, if that exists. The rule then gives their place.
    """

    rules: Rules
    path: Path = Path()
    targets: Sequence[TargetFile] = ()
    datasets: Sequence[str] = ()
    chosen: Sequence[TargetFile] = ()
    notes: Sequence[str] = ()
    masks: Masks | None = None


def dataset_key(dataset: str) -> str:
    """A dataset's key in metrics.json, where a dot would split a leaderboard's path."""
    return dataset.replace(".", "_")


def unknown_dataset(source: str, name: str, datasets: Sequence[str]) -> Fault:
    """The fault of a name that is none of these datasets. `source` is where it was given."""
    advice = f"the nearest is {nearest(name, datasets)!r}" if datasets else "there are none"
    return Fault(source, "unknown dataset", f"found {name!r}; {advice}")


def _rules_file(files: list[File], wrappers: tuple[str, ...]) -> Path | None:
    """The rules file. One in the wrong place or misnamed is a fault, or it would be ignored."""
    found = [file for file in files if fold(file.name) in (RULES_FILE, f"{RULES_FILE}.txt")]
    for file in found:
        is_above = file.parts[:-1] == wrappers[: len(file.parts) - 1]
        if len(found) > 1 or not is_above or fold(file.name) != RULES_FILE:
            detail = f"expected one file, named exactly {RULES_FILE}, above all the targets"
            raise SetupError(Fault(file.label, "misplaced rules", detail))
    return found[0].path if found else None


def _clashes(targets: list[TargetFile]) -> list[Fault]:
    cases, folders = defaultdict(list), defaultdict(set)
    for target in targets:
        cases[target.dataset, fold(target.name)].append(target.file.label)
        folders[fold(dataset_key(target.dataset))].add(target.dataset)
    detail = "names must differ by more than suffix, subfolder, letter case or a dot; rename one"
    groups = [*cases.values(), *map(sorted, folders.values())]
    faults = [Fault(some_of(names), "clashing names", detail) for names in groups if len(names) > 1]
    if "" in folders and len(folders) > 1:
        loose = some_of([target.file.label for target in targets if not target.dataset])
        detail = "other targets lie in dataset folders; move these into one too"
        faults.append(Fault(loose, "targets outside any dataset", detail))
    return faults


def _with_folder_names(
    rules: Rules, source: str, datasets: list[str], choice: set[str], faults: list[Fault]
) -> Rules:
    """The rules of the chosen datasets alone, each under its folder's own spelling."""
    folders = {fold(name): name for name in datasets}
    without_rules = choice - {*map(fold, rules.datasets)}
    own = {}
    for name, table in rules.datasets.items():
        if fold(name) in (choice or folders):
            own[folders[fold(name)]] = table
        # Another phase's targets may be elsewhere, but a misspelt name must not lose its rules.
        elif fold(name) not in folders and (
            not choice or difflib.get_close_matches(fold(name), without_rules, cutoff=0.75)
        ):
            faults.append(unknown_dataset(source, name, datasets))
    return replace(rules, datasets=own)


def _list(path: Path, faults: list[Fault]) -> tuple[list[File], list[File]]:
    """All the files of a ground truth, and those of them that are images."""
    try:
        files = list_trusted(path, faults)
    except RefusedError as refusal:
        raise SetupError(refusal.of(str(path))) from refusal
    is_one = path.is_file() and not is_archive(path.name)  # whatever it is called
    if images := [file for file in files if is_one or file.is_image]:
        return files, images
    if unread := _unread(files):
        labels = some_of([it.label for it in files if how_to_convert(it.name)])
        raise SetupError(Fault(labels, "unsupported format", unread))
    detail = "expected a folder of images or one image; an archive must be unpacked first"
    raise SetupError(Fault(str(path), "no targets", detail))


def _unread(files: list[File]) -> str:
    """How to convert those of these files that are images in a format that is not read."""
    return "; ".join(sorted({how_to_convert(file.name) or "" for file in files} - {""}))


def _with_frame_folders(
    images: list[File], rules: Rules, named: set[str], root: Path, are_inputs: bool
) -> list[File]:
    """The images, with a folder in place of numbered files that lack the first axis of `axes`."""
    tables = {fold(name): name for name in rules.datasets}
    joined = []
    for own in by_folder(images):
        dataset = next((tables[it] for it in map(fold, own[0].parts[:-1]) if it in tables), "")
        axes = rules.of(dataset).axes or "YX"
        axes = axes.replace("R", "") if are_inputs else axes
        with contextlib.suppress(RefusedError):  # which is reported when the target is opened
            folder = as_frames(own) if axes[0] in _FRAME_AXES else None
            if folder and len(open_stack(folder.path).shape) == len(axes) - 1:
                parts = own[0].parts[:-1] or (real_path(root).name,)
                is_dataset = fold(parts[-1]) in named
                own = [folder._replace(parts=parts + parts[-1:] * is_dataset)]
        joined += own
    return joined


def _name_targets(
    images: list[File], text: str | None, named: set[str]
) -> tuple[list[TargetFile], tuple[str, ...]]:
    """The images that fit the rule `target_names`, as targets; and the folders that hold all."""
    pattern = Pattern(text) if text else None
    places = {}  # each target's folders, and its case's name
    for file in images:
        if not pattern:
            places[file] = (*file.parts[:-1], case_name(file.name))
        elif name := pattern.case_of(file.parts):
            places[file] = (*file.parts[: -1 - pattern.folders], name)
    if not places:
        detail = f"for target_names, {text!r} fits no image's name, such as {images[0].name!r}"
        raise SetupError(Fault("rules", "no targets", detail))
    # A folder that holds all the targets is only a wrapper, unless it is named as a dataset.
    wrappers = shared_folders(places.values())
    depth = next((i for i, name in enumerate(wrappers) if fold(name) in named), len(wrappers))
    has_datasets = any(len(place) > depth + 1 for place in places.values())
    targets = []
    for file, (*folders, name) in places.items():
        dataset = "".join(folders[depth : depth + 1])
        # Beside the folders of datasets, a folder of frames is one too.
        targets.append(
            TargetFile(dataset or name * (has_datasets and bool(file.frames)), name, file)
        )
    return sorted(targets, key=lambda target: (target.dataset, target.name)), wrappers


def _notes(files: list[File], images: list[File], targets: list[TargetFile]) -> list[str]:
    """What is said of the files that are no targets."""
    others = [file for file in files if not (file.is_image or is_companion(file.name))]
    taken = {target.file for target in targets}
    notes = []
    if others:
        listed = f"not images, so not targets: {some_of([file.label for file in others])}"
        notes.append(f"{listed} ({unread})" if (unread := _unread(others)) else listed)
    if unfit := [file.label for file in images if file not in taken]:
        notes.append(f"not like target_names, so not targets: {some_of(unfit)}")
    return notes


def find_ground_truth(
    path: Path,
    config: Path | None,
    overrides: Mapping[str, Any],
    wanted: Sequence[str],
    faults: list[Fault],
    are_inputs: bool = False,
) -> GroundTruth:
    """The targets at this path and their rules, with what is wrong added to `faults`.

    `wanted` names the datasets to choose. With none, all are chosen. `are_inputs` means that the
    images are noisy inputs, so that numbered ones are never the shots of one target.
    """
    files, images = _list(path, faults)
    wrappers = shared_folders(image.parts for image in images)
    try:
        rules_file = config or _rules_file(files, wrappers)
        stored = load_rules(rules_file) if rules_file else Rules()
    except SetupError as error:
        faults += error.faults
        stored = Rules()
    rules, masks = stored.overridden(overrides), None
    # Masks that a flag has replaced are still no targets.
    for rule in filter(None, dict.fromkeys([stored.mask, rules.mask])):
        if masks := find_masks(rule, path, files, wrappers, faults):
            images = [it for it in images if it.parts[: len(masks.place)] != masks.place]
    rules = replace(rules, mask="/".join(masks.place)) if masks else rules
    if not images:
        raise SetupError(Fault(str(path), "no targets", "expected images beside the masks"))

    choice = {fold(name) for name in wanted}
    named = {fold(name) for name in rules.datasets} | choice
    images = _with_frame_folders(images, rules, named, path, are_inputs)
    targets, wrappers = _name_targets(images, rules.target_names, named)
    is_known = choice <= {*map(fold, rules.datasets), fold(real_path(path).name)}
    if len(choice) == 1 and is_known and not any(target.dataset for target in targets):
        targets = [replace(it, dataset=wanted[0]) for it in targets]  # this is that one's folder
    datasets = sorted({target.dataset for target in targets} - {""})
    faults += _clashes(targets)
    if unknown := [name for name in wanted if fold(name) not in map(fold, datasets)]:
        raise SetupError(
            *(unknown_dataset("--dataset", it, datasets or wrappers) for it in unknown)
        )
    source = config.name if config else RULES_FILE
    rules = _with_folder_names(rules, source, datasets, choice, faults)
    notes = [] if is_single(path) else _notes(files, images, targets)
    chosen = [target for target in targets if not choice or fold(target.dataset) in choice]
    return GroundTruth(rules, path, targets, datasets, chosen, notes, masks)
