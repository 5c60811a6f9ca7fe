"""One job: an algorithm's container is given one input, and one image is imported from it."""

import json
import shutil
import tarfile
import tempfile
import uuid
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple, cast

from denoise_score import limits
from denoise_score.errors import RefusedError, SetupError, collecting, leaves_submission, noting
from denoise_score.images.formats import open_stack
from denoise_score.inputs.cases import Target
from denoise_score.inputs.listing import Boundary
from denoise_score.platforms.algorithm_output import (
    MOST_FILES,
    imported_images,
    no_link,
    nothing_in,
)
from denoise_score.platforms.containers import Ending, Image, Limits, container
from denoise_score.platforms.delivery import deliver
from denoise_score.rules import Interface

_KILLED = 137  # by the system, as it does when memory runs out
_OUTPUT_BYTES = limits.ZIP_BYTES._replace(what="bytes of output")


@dataclass(frozen=True)
class Job:
    """A noisy input to run an algorithm on. `key` changes with the input and with the algorithm."""

    noisy: Target
    path: Path
    file_name: str
    interface: Interface
    key: uuid.UUID

    def _values(self, folder: str) -> list[dict[str, Any]]:
        socket = {"slug": folder.rpartition("/")[2], "relative_path": folder}
        return [{"image": {"name": self.file_name}, "socket": socket, "interface": socket}]

    @property
    def inputs(self) -> list[dict[str, Any]]:
        """The input, as the platform's JSON files describe it."""
        return self._values(self.interface.input)

    def record(self, seconds: float) -> dict[str, Any]:
        """Its entry in predictions.json."""
        return {
            "pk": str(self.key),
            "inputs": self.inputs,
            "outputs": self._values(self.interface.output),
            "status": "Succeeded",
            "denoise_score_dataset": self.noisy.dataset,
            "seconds": round(seconds, 2),
        }


class Outcome(NamedTuple):
    """How a job went. `refusal` is None if its image was imported."""

    ending: Ending
    refusal: RefusedError | None


def _stage_input(job: Job, folder: Path) -> None:
    with collecting(SetupError) as faults, noting(faults, job.noisy.label):
        deliver(job.path, job.noisy.whole, folder / job.interface.input, uuid.uuid4())
    (folder / "inputs.json").write_text(json.dumps(job.inputs))
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)  # the container runs as another user


def _require_success(ending: Ending, given: Limits) -> None:
    if ending.code is None:
        raise RefusedError("timed out", f"it was stopped after {given.seconds:g} s")
    if ending.code == _KILLED:
        detail = f"it was killed, most likely for using over {given.memory_bytes / 2**30:.3g} GiB"
        raise RefusedError("out of memory", detail)
    if ending.code:
        raise RefusedError("the algorithm failed", f"its exit code was {ending.code}")


def _unpack(archive: tarfile.TarFile, folder: str, output: Path, budget: limits.Budget) -> None:
    """Copy the files of `folder` into `output`. Nothing but plain files is ever made."""
    wanted, elsewhere = PurePosixPath(folder), list[str]()
    for member in archive:
        budget.spend(limits.ENTRIES, 1)
        name = PurePosixPath(*PurePosixPath(member.name).parts[1:])
        if ".." in name.parts:
            raise leaves_submission("a file's path")
        is_inside = wanted in name.parents
        if (member.issym() or member.islnk()) and (is_inside or wanted.is_relative_to(name)):
            raise no_link(str(name))
        if member.isfile() and is_inside:
            limits.require_at_most(limits.FOLDER_DEPTH, len(name.parents), "levels of folders")
            budget.spend(_OUTPUT_BYTES, member.size)
            (output / name).parent.mkdir(parents=True, exist_ok=True)
            with open(output / name, "wb") as copy:
                shutil.copyfileobj(cast(IO[bytes], archive.extractfile(member)), copy, 2**20)
        elif member.isfile() and len(elsewhere) < MOST_FILES:
            elsewhere.append(str(name))
    if not (output / folder).exists():
        raise nothing_in(folder, elsewhere)


def _import(job: Job, output: Path, imported: Path) -> None:
    [path] = imported_images(output, job.interface.output)
    boundary, budget = Boundary(output.resolve()), limits.Budget(job.noisy.stack.shape)
    stack = open_stack(path, budget, lambda name: boundary.admit(path.parent / name))
    deliver(path, stack, imported / "output" / job.interface.output, uuid.uuid5(job.key, "output"))


def run_job(job: Job, image: Image, given: Limits, scratch: Path, place: Path) -> Outcome:
    """Run the job. The folder `place` appears, with the imported image, only if all went well.

    `scratch` is a folder on the same disk as `place`.
    """
    with (
        tempfile.TemporaryDirectory(prefix="denoise-score-") as staged,
        tempfile.TemporaryDirectory(dir=scratch) as work,
    ):
        inputs, output, imported = Path(staged, "input"), Path(work, "raw"), Path(work, "job")
        _stage_input(job, inputs)
        with container(image, given, inputs) as started:
            ending = started.run(given.seconds)
            try:
                _require_success(ending, given)
                with started.output() as archive:
                    budget = limits.Budget(job.noisy.stack.shape)
                    _unpack(archive, job.interface.output, output, budget)
                _import(job, output, imported)
            except RefusedError as refusal:
                return Outcome(ending, refusal)
        imported.rename(place)
    return Outcome(ending, None)
