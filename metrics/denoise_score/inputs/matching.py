"""Decides which of a submission's files is the prediction for which target."""

import functools
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from denoise_score.errors import Fault, nearest
from denoise_score.inputs.listing import File
from denoise_score.inputs.names import Named, case_name, fold, is_archive, mend, some_of, split_path

# Finding the nearest name is slow, so it is done for a few cases and among so many files.
_MOST_SUGGESTIONS, _MOST_SEARCHED = 20, 500


class Offer(NamedTuple):
    """A file that may be a prediction. `claim` is the file name of the input that it is for."""

    claim: str
    file: File


def _suggestion(target: Named, spare: list[Offer], others: list[File]) -> str:
    for file in others:
        if is_archive(file.name):
            return f"; found the archive {file.label}, which must be unpacked first"
        if fold(file.name).startswith(f"{fold(target.name)}."):
            return f"; the nearest file found is {file.label}, whose format is not supported"
    if spare:
        return f"; the nearest file found is {nearest(target.name, [it.claim for it in spare])}"
    return "; add it"


def match_files(
    targets: Sequence[Named],
    datasets: Sequence[str],
    offers: list[Offer],
    others: list[File],
    faults: list[Fault],
) -> tuple[list[File | None], list[File]]:
    """The file for each target, and the offers left over. `others` are files that are no images."""
    known = {fold(dataset) for dataset in datasets}
    namesakes = Counter(fold(target.name) for target in targets)
    scored = {None, *(fold(target.dataset) for target in targets)}

    @functools.cache
    def dataset_of(folders: tuple[str, ...]) -> str | None:
        return next((name for name in map(fold, folders[::-1]) if name in known), None)

    def candidates(claims: list[tuple[str, str | None, File]]) -> list[list[File]]:
        by_name: dict[str, dict[str | None, list[File]]] = defaultdict(lambda: defaultdict(list))
        for claim, dataset, file in claims:
            by_name[fold(case_name(claim))][dataset].append(file)
        found = []
        for target in targets:
            by_dataset = by_name[name := fold(target.name)]
            files = by_dataset.get(fold(target.dataset), [])
            if not files and namesakes[name] == 1:
                files = [it for key, own in by_dataset.items() if key in scored for it in own]
            found.append(list({file.path: file for file in files}.values()))
        return found

    # Names count as they are first, and then as they were before a platform's unzip.
    plain, mended = [], []
    for claim, file in offers:
        as_is = claim, dataset_of(file.parts[:-1]), file
        as_was = mend((split_path(claim) or [claim])[-1]), dataset_of(file.mended[:-1]), file
        plain += [as_is] * (as_is[1] is not None or as_was[1] is None or "\\" in claim)
        mended += [as_was] * (as_was != as_is)
    found = candidates(plain)
    if mended:
        taken = {file.path for files in found for file in files}
        second = candidates([claim for claim in mended if claim[2].path not in taken])
        found = [first or other for first, other in zip(found, second, strict=True)]
    used = {file.path for files in found for file in files}
    spare = [offer for offer in offers if offer.file.path not in used]
    refused = {fold(case_name(fault.subject.rpartition("/")[2])) for fault in faults}
    for target, files in zip(targets, found, strict=True):
        if len(files) > 1:
            detail = f"expected one file, found {some_of([f.label for f in files])}; keep one"
            faults.append(Fault(target.label, "ambiguous case", detail))
        elif not files and fold(target.name) not in refused:
            is_shared = namesakes[fold(target.name)] > 1
            place = f"in a folder named {target.dataset}" if is_shared else "in any folder"
            detail = f"expected an image such as {target.name}.tif {place}"
            if len(faults) < _MOST_SUGGESTIONS:
                detail += _suggestion(target, spare[:_MOST_SEARCHED], others[:_MOST_SEARCHED])
            faults.append(Fault(target.label, "missing case", detail))
    return [files[0] if len(files) == 1 else None for files in found], [o.file for o in spare]
