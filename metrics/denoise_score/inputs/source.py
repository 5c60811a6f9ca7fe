"""A submission's files, whether it is a folder, a zip or one image."""

import functools
import os
import posixpath
from pathlib import Path

from denoise_score import limits
from denoise_score.engine.workers import Workers
from denoise_score.errors import Fault, RefusedError, leaves_submission
from denoise_score.inputs.archive import Archive
from denoise_score.inputs.challenge import Targets
from denoise_score.inputs.listing import (
    File,
    is_single,
    list_files,
    real_path,
    shared_folders,
)
from denoise_score.inputs.matcher import Offer
from denoise_score.inputs.names import fold, is_archive, is_companion, is_uuid
from denoise_score.inputs.stores import named_as_store, with_stores


class Source:
    """Lists the files of a submission, and finds those that its headers name."""

    def __init__(
        self, path: Path, archive: Archive | None, targets: Targets, budget: limits.Budget
    ) -> None:
        self.path, self.archive, self._budget = path, archive, budget
        root = archive.folder if archive else path.parent if is_single(path) else path
        self._boundary = targets.boundary(root, path)
        masks = targets.found.masks
        if masks and real_path(path).is_relative_to(real_path(masks.path)):
            raise leaves_submission("a link")
        self._files: list[File] = []
        self.chosen: list[Offer] | None = None  # to be offered in place of all the files
        self.is_one_image = False  # as `offers` finds out

    def offers(self, faults: list[Fault]) -> tuple[list[Offer], list[File]]:
        """The files that may be predictions, and the other files."""
        if self.chosen is not None:
            return self.chosen, []
        path = self.path
        if self.archive:
            files = named_as_store(self.archive.files(faults), path.stem)
        elif not is_single(path):
            files = list_files(path, faults, self._boundary, self._budget.most(limits.ENTRIES))
            files = named_as_store(files, "image")  # Grand Challenge removes a lone store's folder
        elif is_archive(path.name):
            detail = "expected a folder, a zip or an image; unpack it"
            raise RefusedError("unsupported archive", detail)
        else:
            files = [File(path, (path.name,))]
        self._files = files
        files = with_stores(files, self._boundary.root, self._budget, self.locate)
        if not self.archive and is_single(path) and len(files) == 1:
            self.is_one_image = True
            return [Offer(path.name, files[0])], []
        places = [file.mended for file in files]
        # A platform adds a file of its own beside the wrapper folders.
        root = shared_folders(place for place in places if not is_companion(place[-1]))
        if (jobs := (*root, "predictions.json")) in places:
            from denoise_score.inputs.jobs import job_offers

            listing = files[places.index(jobs)]
            self.require(listing.path)
            return job_offers(listing, files, self._boundary, self._budget, faults), []
        images, others = [], []
        for file in files:
            if file.is_image or is_uuid(file.name):
                images.append(Offer(file.name, file))
            elif not is_companion(file.mended[-1]):
                others.append(file)
        return images, others

    def fetch(self, paths: list[Path], workers: Workers) -> dict[Path, RefusedError]:
        """Make sure that these listed files are on disk, and say which are damaged."""
        return self.archive.unpack(paths, workers) if self.archive else {}

    def require(self, path: Path) -> Path:
        """This listed file, once it is on disk. It is refused if it is damaged."""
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
        """The data file that a header names, or the file of a store. It need not exist."""
        limits.require_at_most(4 * limits.NAME_LENGTH, len(name), "characters in a path")
        beside, root = header.path.parent / name, self._boundary.root
        if not self.archive and os.path.exists(real := self._boundary.admit(beside)):
            return real
        folders, paths = self._index
        if header.path not in folders:  # a store in a zip, or one of a store's images
            is_inside = header.path.is_relative_to(root)
            folders[header.path] = (
                header.path.parent.relative_to(root).as_posix() if is_inside else ""
            )
        place = posixpath.normpath(posixpath.join(folders[header.path], name))
        if path := paths.get(place) or paths.get(fold(place)):
            return self.require(path)
        # A broken link is given as it is, so that it cannot pass for a chunk that was left out.
        return self._boundary.admit(root / place) if self.archive else beside
