"""Finds the target files, their datasets and the rules that lie with them."""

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
    """The rules, and where the targets are. Targets that are arrays have only rules."""

    rules: Rules
    path: Path = Path()
    targets: Sequence[TargetFile] = ()
    datasets: Sequence[str] = ()
    rules_file: Path | None = None
    notes: Sequence[str] = ()


def dataset_key(dataset: str) -> str:
    """A dataset's key in metrics.json, where a dot would split a leaderboard's path."""
    return dataset.replace(".", "_")


def unknown_dataset(source: str, name: str, datasets: Sequence[str]) -> Fault:
    """The fault of naming a dataset that the ground truth does not have."""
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
    rules: Rules, source: str, datasets: list[str], faults: list[Fault]
) -> Rules:
    folders = {fold(name): name for name in datasets}
    for name in rules.datasets:
        if fold(name) not in folders:
            faults.append(unknown_dataset(source, name, datasets))
    own = {folders.get(fold(name), name): table for name, table in rules.datasets.items()}
    return replace(rules, datasets=own)


def find_ground_truth(
    path: Path, config: Path | None, overrides: Mapping[str, Any], faults: list[Fault]
) -> GroundTruth:
    """The targets at this path and their rules, with what is wrong added to `faults`."""
    if is_single(path) and not is_archive(path.name):
        files = images = [File(path, (path.name,))]
    else:
        try:
            files = with_folder_images(list_files(path, faults), real_path(path))
        except RefusedError as refusal:
            raise SetupError(refusal.of(str(path))) from refusal
        images = [file for file in files if is_image(file.name)]
    if not images:
        detail = "expected a folder of images or one image; an archive must be unpacked first"
        raise SetupError(Fault(str(path), "no targets", detail))

    wrappers = shared_folders(image.parts for image in images)
    try:
        rules_file = config or _rules_file(files, wrappers)
        rules = (load_rules(rules_file) if rules_file else Rules()).overridden(overrides)
    except SetupError as error:
        faults += error.faults
        rules_file, rules = None, Rules()
    # A folder that holds all the targets is only a wrapper, unless the rules name it as a dataset.
    named = {fold(name) for name in rules.datasets}
    depth = next((i for i, name in enumerate(wrappers) if fold(name) in named), len(wrappers))
    folders = ["".join(file.parts[:-1][depth : depth + 1]) for file in images]
    targets = [
        TargetFile(own, case_name(it.name), it) for own, it in zip(folders, images, strict=True)
    ]
    datasets = sorted({target.dataset for target in targets} - {""})
    faults += _clashes(targets)
    rules = _with_folder_names(rules, config.name if config else RULES_FILE, datasets, faults)
    others = [file.label for file in files if not (is_image(file.name) or is_companion(file.name))]
    notes = [f"not images, so not targets: {some_of(others)}"] if others and path.is_dir() else []
    targets.sort(key=lambda target: (target.dataset, target.name))
    return GroundTruth(rules, path, targets, datasets, rules_file, notes)
