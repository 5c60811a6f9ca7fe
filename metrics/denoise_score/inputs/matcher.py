"""The steps that find each target's file: by equal names, a pattern, affixes or elimination."""

import functools
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple, TypeAlias

from denoise_score.inputs.frames import as_frames, frame_folders, numbers, without_numbers
from denoise_score.inputs.listing import File
from denoise_score.inputs.names import (
    Named,
    case_name,
    fold,
    is_image,
    is_uuid,
    mend,
    some_of,
    split_path,
)
from denoise_score.inputs.patterns import CASE, KnownNames, Pattern, Split, without_role_words
from denoise_score.inputs.remedies import file_of_another_kind

# Past so many finds of a case's name inside a file's, no prefix or suffix is looked for.
_MOST_SPLITS, _MORE_SPLITS_PER_TARGET = 50_000, 32

_Reading: TypeAlias = dict[Named, list[File]]  # the files that one pattern gives to some targets


class Offer(NamedTuple):
    """A file that may be a prediction. `claim` is the file name of the input that it is for."""

    claim: str
    file: File

    @property
    def mended_claim(self) -> str:
        """The claim as it was before a platform's unzip."""
        return mend((split_path(self.claim) or [self.claim])[-1])


class Choices(NamedTuple):
    """What else decides the matching.

    Attributes:
        names: The rule of that name.
        stacks: The targets that a folder of frames may stand for.
        unscored: Targets that are left out. Their files are never taken for another's.
        is_subset: Whether a target may go without a file.
    """

    names: str | None = None
    stacks: Collection[Named] = ()
    unscored: Sequence[Named] = ()
    is_subset: bool = False


def _by_dataset(targets: Sequence[Named]) -> dict[str, list[Named]]:
    datasets = defaultdict(list)
    for target in targets:
        datasets[target.dataset].append(target)
    return datasets


def members(files: Collection[File]) -> set[File]:
    """These files, with its frames in place of each folder."""
    return {member for file in files for member in file.frames or [file]}


def _files_of(reading: _Reading) -> set[File]:
    return members([file for files in reading.values() for file in files])


class Matcher:
    """The files that have been found for each target, and the steps that find more."""

    def __init__(
        self, targets: Sequence[Named], datasets: Sequence[str], offers: list[Offer], how: Choices
    ) -> None:
        self.targets, self.offers, self.how = targets, offers, how
        self.datasets = _by_dataset(targets)
        self.found: _Reading = {target: [] for target in targets}
        self.notes: list[str] = []
        self.patterns: dict[str, str] = {}  # what each dataset's files are called
        self.doubts: dict[str, str] = {}  # for each dataset with two readings, what they are
        self.namesakes = Counter(fold(target.name) for target in targets)
        self.scored = {None, *map(fold, self.datasets)}
        known = {fold(dataset) for dataset in datasets}

        @functools.cache
        def dataset_of(folders: tuple[str, ...]) -> str | None:
            return next((name for name in map(fold, folders[::-1]) if name in known), None)

        self._dataset_of = dataset_of

    def _folder_of(self, file: File) -> str | None:
        """The dataset whose folder this file lies in. A folder of frames may be that folder."""
        return self._dataset_of(file.parts if file.frames else file.mended[:-1])

    def may_serve(self, file: File, dataset: str) -> bool:
        """Whether the file lies outside the folders of all other datasets."""
        return self._folder_of(file) in (None, fold(dataset))

    def expected_name(self, target: Named) -> str:
        """What the target's file would be called, going by the rules or by the other files."""
        if not (pattern := self.patterns.get(target.dataset)):
            return f"{target.name}.tif"
        is_whole = self._stems[target] == fold(target.name)
        name = pattern.replace(CASE, target.name if is_whole else self._stems[target])
        return name if is_image(name) else f"{name}.tif"

    @property
    def missing(self) -> list[Named]:
        """The targets that have no file yet."""
        return [target for target, files in self.found.items() if not files]

    @property
    def spare(self) -> list[Offer]:
        """The offers that no target has."""
        used = {file.path for file in _files_of(self.found)}
        return [offer for offer in self.offers if offer.file.path not in used]

    @functools.cached_property
    def _stems(self) -> dict[Named, str]:
        stems: dict[Named, str] = {}
        for own in _by_dataset([*self.targets, *self.how.unscored]).values():
            stems |= zip(own, without_role_words([fold(it.name) for it in own]), strict=True)
        return stems

    @functools.cached_property
    def _owners(self) -> dict[str, dict[str, Named]]:
        """The target that a name stands for, in each dataset."""
        owners: dict[str, dict[str, Named]] = defaultdict(dict)
        for target in self.targets:
            for name in [self._stems[target]] + [fold(target.name)] * bool(self.how.names):
                owners[name][fold(target.dataset)] = target
        return owners

    @functools.cached_property
    def _known(self) -> KnownNames:
        return KnownNames([*self._stems.values(), *self._owners])

    def _owner(self, split: Split, file: File) -> Named | None:
        owners, dataset = self._owners.get(split.case, {}), self._folder_of(file)
        if dataset is None and len(owners) == 1:
            return next(iter(owners.values()))
        return owners.get(dataset or "")

    def _splits(self, offer: Offer) -> list[Split]:
        return self._known.between_separators(fold(case_name(offer.mended_claim)))

    @functools.cached_property
    def _frame_folders(self) -> list[Offer]:
        """The unused series of frames, each under its folder's name."""
        if not any(target in self.how.stacks for target in self.missing):
            return []
        files = [file for claim, file in self.spare if claim == file.name]  # and so not a job's
        return [Offer(folder.name, folder) for folder in frame_folders(files)]

    def _take_equal(self, claims: list[tuple[str, str | None, File]]) -> None:
        by_name: dict[str, dict[str | None, list[File]]] = defaultdict(lambda: defaultdict(list))
        for claim, dataset, file in claims:
            by_name[fold(case_name(claim))][dataset].append(file)
        for target in self.missing:
            by_dataset = by_name[name := fold(target.name)]
            files = by_dataset.get(fold(target.dataset), [])
            if not files and self.namesakes[name] == 1:
                files = [it for key, own in by_dataset.items() if key in self.scored for it in own]
            self._take(target, files)

    def _take(self, target: Named, files: list[File]) -> None:
        fitting = [it for it in files if not it.frames or target in self.how.stacks]
        self.found[target] = list({file.path: file for file in fitting}.values())

    def by_equal_names(self) -> None:
        """Names count as they are, then as they were before an unzip, and then folders do."""
        plain, mended = [], []
        for offer in self.offers:
            claim, file = offer
            as_is = claim, self._dataset_of(file.parts[:-1]), file
            as_was = offer.mended_claim, self._folder_of(file), file
            plain += [as_is] * (as_is[1] is not None or as_was[1] is None or "\\" in claim)
            mended += [as_was] * (as_was != as_is)
        self._take_equal(plain)
        taken = {file.path for file in _files_of(self.found)}
        self._take_equal([claim for claim in mended if claim[2].path not in taken])
        self._take_equal([(name, self._folder_of(it), it) for name, it in self._frame_folders])

    def by_pattern(self, text: str) -> None:
        """The rule `names` chooses the files. Numbered files for one stack are its frames."""
        pattern = Pattern(text)
        self.patterns = dict.fromkeys(self.datasets, text)

        def take(offers: list[Offer]) -> None:
            reading: _Reading = {target: [] for target in self.missing}
            for offer in offers:
                parts = (*offer.file.mended[:-1], offer.mended_claim)
                for split in pattern.splits(parts, self._known):
                    if (target := self._owner(split, offer.file)) in reading:
                        reading[target].append(offer.file)
            for target, files in reading.items():
                folder = as_frames(files) if target in self.how.stacks else None
                self._take(target, [folder] if folder else files)

        take(self.offers)
        take(self._frame_folders)

    @functools.cached_property
    def _series(self) -> list[Offer]:
        """The series that may be one case's frames, because their names tell no cases apart."""

        def cases(file: File) -> frozenset[str]:
            return frozenset(split.case for split in self._splits(Offer(file.name, file)))

        def is_one_case(frames: Sequence[File]) -> bool:
            first = cases(frames[0])
            return all(cases(frame) == first for frame in frames[1:])

        return [offer for offer in self._frame_folders if is_one_case(offer.file.frames)]

    def _readings(self) -> dict[str, dict[str, _Reading]]:
        """For each dataset, the files that each prefix and suffix would give to its targets."""
        readings: dict[str, dict[str, _Reading]] = defaultdict(lambda: defaultdict(dict))
        left = _MOST_SPLITS + _MORE_SPLITS_PER_TARGET * len(self.targets)
        frames: set[tuple[Named, File]] = set()  # which count as their folder, not one by one
        spare = self.spare
        unused = {offer.file for offer in spare}
        for offer in [*(it for it in self._series if it.file.frames[0] in unused), *spare]:
            file, splits = offer.file, self._splits(offer)
            if (left := left - len(splits)) < 0:
                return {}
            for split in splits:
                target = self._owner(split, file)
                is_wanted = target in self.how.stacks or not file.frames
                if target and is_wanted and (target, file) not in frames:
                    frames |= {(target, frame) for frame in file.frames}
                    reading = readings[target.dataset][f"{split.prefix}{CASE}{split.suffix}"]
                    reading.setdefault(target, []).append(file)
        return readings

    def by_affixes(self) -> None:
        """One prefix and one suffix for a whole dataset, unless another would do as well."""
        for dataset, readings in self._readings().items():
            targets = self.datasets[dataset]
            matched = sum(bool(self.found[target]) for target in targets)
            if matched == len(targets):
                continue
            best, *others = sorted(readings, key=lambda it: (-len(readings[it]), it))
            covered = len(readings[best])
            if matched and covered < len(targets):
                continue
            rivals = [it for it in others if len(readings[it]) == covered]
            if self.how.is_subset:  # then a smaller set of other files may be the one that is meant
                taken = _files_of(readings[best])
                rivals += [it for it in others if not _files_of(readings[it]) <= taken]
            rivals = list(dict.fromkeys([CASE] * bool(matched) + [best] + rivals))
            if len(rivals) > 1 and (covered == len(targets) or self.how.is_subset):
                self.doubts[dataset] = some_of([f'"{pattern}"' for pattern in rivals])
            elif len(rivals) == 1 and (2 * covered >= len(targets) or self.how.is_subset):
                self.patterns[dataset] = best
                for target, files in readings[best].items():
                    self._take(target, files)
                example = next(iter(readings[best]))
                self._note(example, f'by the pattern "{best}", as in' if covered > 1 else "")

    def _note(self, target: Named, how: str) -> None:
        label = self.found[target][0].label
        pair = f"{'the folder of frames' if label == '.' else label} for {target.label}"
        self.notes.append(" ".join(filter(None, ["matched", how, pair])))

    def by_elimination(self, others: list[File]) -> None:
        """The only image for the only target, or a dataset's only frames for its only target."""
        alone = [it for it in self.missing if len(self.datasets[it.dataset]) == 1]
        folders, spare = defaultdict(list), self.spare
        for offer in spare if alone else ():
            folders[self._folder_of(offer.file)].append(offer)
        series = {it.file.frames[0]: it for it in self._series} if alone else {}
        is_only = len(self.targets) == 1
        for target in alone:
            own = folders[fold(target.dataset)] + (folders[None] if is_only else [])
            frames = [series[it.file] for it in own if it.file in series]
            if len(frames) == 1 and target in self.how.stacks:
                inside = members([frames[0].file])
                own = frames + [it for it in own if it.file not in inside]
            elif not is_only:
                continue
            is_clear = len(own) == 1 and not file_of_another_kind(target.name, others)
            if is_clear and not self._names_another(own[0], target):
                self.doubts.pop(target.dataset, None)
                self._take(target, [own[0].file])
                self._note(target, "the only image,")

    def _names_another(self, offer: Offer, target: Named) -> bool:
        """Whether the offer is plainly for another case, as cell_10 is for the target cell_1."""
        name, stem = fold(case_name(offer.mended_claim)), self._stems[target]
        if is_uuid(name):
            return False
        is_job = offer.claim != offer.file.name
        is_numbered = bool(numbers(stem)) and without_numbers(stem) in without_numbers(name)
        is_sibling = is_numbered and numbers(stem) != numbers(name)
        return is_job or is_sibling or any(it.case != stem for it in self._splits(offer))
