"""Finds the target files, their datasets and the rules that lie with them."""

import difflib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from denoise_score.errors import Fault, RefusedError, SetupError, nearest
from denoise_score.inputs.listing import (
    File,
    is_single,
    list_files,
    real_path,
    shared_folders,
    with_folder_images,
)
from denoise_score.inputs.masks import Masks, find_masks
from denoise_score.inputs.names import (
    Named,
    case_name,
    fold,
    is_archive,
    is_companion,
    is_image,
    some_of,
)
from denoise_score.rules import RULES_FILE, Rules, load_rules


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


def _unknown_dataset(source: str, name: str, datasets: Sequence[str]) -> Fault:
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
            faults.append(_unknown_dataset(source, name, datasets))
    return replace(rules, datasets=own)


def _require_targets(images: list[File], path: Path, expected: str) -> None:
    if not images:
        raise SetupError(Fault(str(path), "no targets", f"expected {expected}"))


def find_ground_truth(
    path: Path,
    config: Path | None,
    overrides: Mapping[str, Any],
    wanted: Sequence[str],
    faults: list[Fault],
) -> GroundTruth:
    """The targets at this path and their rules, with what is wrong added to `faults`.

    `wanted` names the datasets to choose. With none, all are chosen.
    """
    if is_single(path) and not is_archive(path.name):
        files = images = [File(path, (path.name,))]
    else:
        try:
            files = with_folder_images(list_files(path, faults), real_path(path))
        except RefusedError as refusal:
            raise SetupError(refusal.of(str(path))) from refusal
        images = [file for file in files if is_image(file.name)]
    _require_targets(
        images, path, "a folder of images or one image; an archive must be unpacked first"
    )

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
    _require_targets(images, path, "images beside the masks")
    rules = replace(rules, mask="/".join(masks.place)) if masks else rules

    wrappers = shared_folders(image.parts for image in images)
    # A folder that holds all the targets is only a wrapper, unless it is named as a dataset.
    choice = {fold(name) for name in wanted}
    named = {fold(name) for name in rules.datasets} | choice
    depth = next((i for i, name in enumerate(wrappers) if fold(name) in named), len(wrappers))
    folders = ["".join(file.parts[:-1][depth : depth + 1]) for file in images]
    targets = [
        TargetFile(own, case_name(it.name), it) for own, it in zip(folders, images, strict=True)
    ]
    datasets = sorted({target.dataset for target in targets} - {""})
    faults += _clashes(targets)
    if unknown := [name for name in wanted if fold(name) not in map(fold, datasets)]:
        raise SetupError(
            *(_unknown_dataset("--dataset", it, datasets or wrappers) for it in unknown)
        )
    source = config.name if config else RULES_FILE
    rules = _with_folder_names(rules, source, datasets, choice, faults)
    others = [file.label for file in files if not (is_image(file.name) or is_companion(file.name))]
    notes = [f"not images, so not targets: {some_of(others)}"] if others and path.is_dir() else []
    targets.sort(key=lambda target: (target.dataset, target.name))
    chosen = [target for target in targets if not choice or fold(target.dataset) in choice]
    return GroundTruth(rules, path, targets, datasets, chosen, notes, masks)
