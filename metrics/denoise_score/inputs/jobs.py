"""Grand Challenge's layout: predictions.json lists jobs, each with one image in and one out."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Annotated

import msgspec

from denoise_score import limits
from denoise_score.errors import Fault, RefusedError, noting, reading
from denoise_score.inputs.listing import Boundary, File
from denoise_score.inputs.matcher import Offer
from denoise_score.inputs.names import is_image

_Name = Annotated[str, msgspec.Meta(max_length=limits.NAME_LENGTH)]


class _Image(msgspec.Struct):
    name: _Name | None = None


class _Socket(msgspec.Struct):
    relative_path: _Name | None = None


class _Value(msgspec.Struct):
    image: _Image | None = None
    socket: _Socket | None = None
    interface: _Socket | None = None  # the socket's older name


class _Job(msgspec.Struct):
    pk: _Name | int
    inputs: list[_Value]
    outputs: list[_Value]
    denoise_score_dataset: _Name = ""  # `run` adds it, to tell apart inputs that share a name


def _bad(detail: str) -> RefusedError:
    return RefusedError("bad predictions.json", detail)


def _read_jobs(path: Path, budget: limits.Budget) -> list[_Job]:
    with reading():
        budget.spend(limits.JSON_BYTES, path.stat().st_size)
        text = path.read_bytes()
    # msgspec builds nothing but the objects that are asked for, so these bound its memory.
    budget.spend(limits.JSON_OBJECTS, text.count(b"{"))
    try:
        jobs = msgspec.json.decode(text.decode(json.detect_encoding(text)), type=list[_Job])
    except (ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise _bad(f"expected Grand Challenge's list of jobs ({error})") from error
    budget.spend(limits.JOBS, len(jobs))
    return jobs


def _offer(
    job: _Job, root: Path, boundary: Boundary, folders: dict[tuple[str, ...], list[File]]
) -> Offer:
    names = [value.image.name for value in job.inputs if value.image]
    sockets = [value.socket or value.interface for value in job.outputs if value.image]
    if len(names) != 1 or len(sockets) != 1:
        raise _bad(f"expected one image in and one out, found {len(names)} and {len(sockets)}")
    if not names[0] or not sockets[0] or sockets[0].relative_path is None:
        raise _bad("expected a name for the input image and a relative_path for the output")
    place = root / str(job.pk) / "output" / sockets[0].relative_path
    depth = len(place.parts) - len(root.parts)
    limits.require_at_most(limits.FOLDER_DEPTH, depth, "levels of folders")
    folder = boundary.admit(place, "a job's pk and relative_path")
    files = folders.get(folder.parts[len(boundary.root.parts) :], [])
    if len(files) != 1:
        cause = "ambiguous case" if files else "missing case"
        raise RefusedError(cause, f"expected one output file for {names[0]}, found {len(files)}")
    parts = *filter(None, [job.denoise_score_dataset]), f"the output for {names[0]}"
    return Offer(names[0], File(files[0].path, parts))


def job_offers(
    listing: File, files: list[File], boundary: Boundary, budget: limits.Budget, faults: list[Fault]
) -> list[Offer]:
    """Each job's output file, under the name of its input."""
    by_parts = defaultdict(list)
    for file in files:
        by_parts[file.mended[:-1]].append(file)
    # Images go first, since an MHD header comes with its data.
    folders = {
        parts: [it for it in own if is_image(it.name)] or own for parts, own in by_parts.items()
    }
    root, offers = boundary.root.joinpath(*listing.mended[:-1]), []
    for job in sorted(_read_jobs(listing.path, budget), key=lambda job: str(job.pk)):
        names = [value.image.name for value in job.inputs if value.image and value.image.name]
        with noting(faults, names[0] if names else "a job"):
            offers.append(_offer(job, root, boundary, folders))
    return offers
