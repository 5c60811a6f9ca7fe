"""A submission's files, whether it is a folder, a zip or one image."""

import functools
import os
import posixpath
from pathlib import Path

from denoise_score import limits
from denoise_score.engine.workers import Workers
from denoise_score.errors import Fault, RefusedError
from denoise_score.inputs.archive import Archive
from denoise_score.inputs.challenge import Targets
from denoise_score.inputs.listing import (
    File,
    is_single,
    leaves_submission,
    list_files,
    real_path,
    shared_folders,
    with_folder_images,
)
from denoise_score.inputs.matching import Offer
from denoise_score.inputs.names import fold, is_archive, is_companion, is_image


class Source:
    """Lists the files of a submission, and finds those that its headers name."""

    def __init__(
        self, path: Path, archive: Archive | None, targets: Targets, budget: limits.Budget
    ) -> None:
        self._path, self._archive, self._budget = path, archive, budget
        root = archive.folder if archive else path.parent if is_single(path) else path
        self._ground_truth, self._boundary = targets.found.path, targets.boundary(root)
        masks = targets.found.masks
        if masks and real_path(path).is_relative_to(real_path(masks.path)):
            raise leaves_submission("a link")
        self._files: list[File] = []

    def offers(self, faults: list[Fault]) -> tuple[list[Offer], list[File]]:
        """The files that may be predictions, and the other files."""
        path = self._path
        if self._archive:
            files = self._archive.files(faults)
        elif not is_single(path):
            files = list_files(path, faults, self._boundary, self._budget.most(limits.ENTRIES))
        elif is_archive(path.name):
            detail = "expected a folder, a zip or an image; unpack it"
            raise RefusedError("unsupported archive", detail)
        else:
            claim = self._ground_truth.name if is_single(self._ground_truth) else path.name
            return [Offer(claim, File(path, (path.name,)))], []
        listed, files = files, with_folder_images(files, self._boundary.root)
        self._files, places = listed + files, [file.mended for file in files]
        root = shared_folders(places)
        if (jobs := (*root, "predictions.json")) in places:
            from denoise_score.inputs.jobs import job_offers

            listing = files[places.index(jobs)]
            self._fetched(listing.path)
            return job_offers(listing, files, self._boundary, self._budget, faults), []
        others = [it for it in files if not (is_image(it.name) or is_companion(it.mended[-1]))]
        return [Offer(file.name, file) for file in files if is_image(file.name)], others

    def fetch(self, paths: list[Path], workers: Workers) -> dict[Path, RefusedError]:
        """Make sure that these listed files are on disk, and say which are damaged."""
        return self._archive.unpack(paths, workers) if self._archive else {}

    def _fetched(self, path: Path) -> Path:
        if refusal := self.fetch([path], Workers()).get(path):
            raise refusal
        return path

    @functools.cached_property
    def _index(self) -> tuple[dict[Path, str], dict[str, Path]]:
        """Each file's folder, and the file at each place. A true name wins over a mended one."""
        places = [("/".join(file.mended), file.path) for file in self._files]
        true = [(file.label, file.path) for file in self._files]
        folders = {path: posixpath.dirname(place) for place, path in places}
        return folders, {fold(place): path for place, path in places + true} | dict(true)

    def locate(self, header: File, name: str) -> Path:
        """The data file that a header names."""
        limits.require_at_most(4 * limits.NAME_LENGTH, len(name), "characters in a path")
        if not self._archive:
            beside = self._boundary.admit(header.path.parent / name)
            if os.path.isfile(beside):
                return beside
        folders, paths = self._index
        place = posixpath.normpath(posixpath.join(folders.get(header.path, ""), name))
        if path := paths.get(place) or paths.get(fold(place)):
            return self._fetched(path)
        return self._boundary.admit(self._boundary.root / place)
