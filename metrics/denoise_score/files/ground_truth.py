"""Finds the target files, their datasets and the rules that lie with them."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from denoise_score.errors import Fault, RefusedError, SetupError, nearest
from denoise_score.files.listing import File, list_files, shared_folders
from denoise_score.files.names import case_name, fold, is_archive, is_companion, is_image, some_of
from denoise_score.rules import RULES_FILE, Rules, load_rules


@dataclass(frozen=True)
class TargetFile:
    dataset: str
    name: str
    file: File


@dataclass(frozen=True)
class GroundTruth:
    """`files` holds all that is not junk, and `datasets` is empty if there are none."""

    path: Path
    files: list[File]
    targets: list[TargetFile]
    datasets: list[str]
    rules_file: Path | None
    rules: Rules
    notes: list[str]


def dataset_key(dataset: str) -> str:
    """A dataset's key in metrics.json, where a dot would split a leaderboard's path."""
    return dataset.replace(".", "_")


def unknown_dataset(source: str, name: str, datasets: list[str]) -> Fault:
    advice = f"the nearest is {nearest(name, datasets)!r}" if datasets else "there are none"
    return Fault(source, "unknown dataset", f"found {name!r}; {advice}")


def _rules_file(files: list[File], wrappers: tuple[str, ...]) -> Path | None:
    """Rules that were overlooked would give wrong scores, so a near miss is a fault."""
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
    if path.is_file() and not is_archive(path.name):
        files = images = [File(path, (path.name,))]
    else:
        try:
            files = list_files(path, faults)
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
    # A lone folder is a dataset after all if the rules call it one.
    named = {fold(name) for name in rules.datasets}
    depth = next((i for i, name in enumerate(wrappers) if fold(name) in named), len(wrappers))
    targets = [
        TargetFile(
            file.parts[depth] if len(file.parts) > depth + 1 else "", case_name(file.name), file
        )
        for file in images
    ]
    datasets = sorted({target.dataset for target in targets} - {""})
    faults += _clashes(targets)
    rules = _with_folder_names(rules, config.name if config else RULES_FILE, datasets, faults)
    others = [file.label for file in files if not (is_image(file.name) or is_companion(file.name))]
    notes = [f"not images, so not targets: {some_of(others)}"] if others and path.is_dir() else []
    targets.sort(key=lambda target: (target.dataset, target.name))
    return GroundTruth(path, files, targets, datasets, rules_file, rules, notes)
