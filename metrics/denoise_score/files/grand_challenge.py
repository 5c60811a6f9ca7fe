"""Grand Challenge's layout: predictions.json lists jobs, each with one image in and one out."""

import json
import os
from pathlib import Path

import msgspec

from denoise_score import limits
from denoise_score.errors import Fault, RefusedError
from denoise_score.files.listing import Boundary, File
from denoise_score.files.names import is_image, is_junk
from denoise_score.files.pairing import Offer
from denoise_score.readers.stack import decoding


class _Image(msgspec.Struct):
    name: str | None = None


class _Socket(msgspec.Struct):
    relative_path: str | None = None


class _Value(msgspec.Struct):
    image: _Image | None = None
    socket: _Socket | None = None
    interface: _Socket | None = None  # the socket's older name


class _Job(msgspec.Struct):
    pk: str | int
    inputs: list[_Value]
    outputs: list[_Value]


def _bad(detail: str) -> RefusedError:
    return RefusedError("bad predictions.json", detail)


def _read_jobs(path: Path) -> list[_Job]:
    with decoding():
        limits.require_at_most(limits.JSON_BYTES, path.stat().st_size, "bytes of JSON")
        text = path.read_bytes()
    try:
        jobs = msgspec.convert(json.loads(text), list[_Job])
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise _bad(f"expected Grand Challenge's list of jobs ({error})") from error
    limits.require_at_most(limits.FILES, len(jobs), "jobs")
    return jobs


def _offer(job: _Job, root: Path, boundary: Boundary) -> Offer:
    names = [value.image.name for value in job.inputs if value.image]
    sockets = [value.socket or value.interface for value in job.outputs if value.image]
    if len(names) != 1 or len(sockets) != 1:
        raise _bad(f"expected one image in and one out, found {len(names)} and {len(sockets)}")
    if not names[0] or not sockets[0] or sockets[0].relative_path is None:
        raise _bad("expected a name for the input image and a relative_path for the output")
    place = root / str(job.pk) / "output" / sockets[0].relative_path
    with decoding():
        folder = boundary.admit(place, "a job's pk and relative_path")
        entries = sorted(os.listdir(folder)) if folder.is_dir() else []
        paths = [boundary.admit(folder / name, "a link") for name in entries if not is_junk(name)]
        paths = [path for path in paths if path.is_file()]
    if len(paths) > 1:  # an MHD header comes with its data
        paths = [path for path in paths if is_image(path.name)] or paths
    if len(paths) != 1:
        cause = "ambiguous case" if paths else "missing case"
        raise RefusedError(cause, f"expected one output file for {names[0]}, found {len(paths)}")
    return Offer(names[0], File(paths[0], (f"the output for {names[0]}",)))


def job_offers(listing: File, boundary: Boundary, faults: list[Fault]) -> list[Offer]:
    """Each job's output file, under the name of its input."""
    offers = []
    for job in sorted(_read_jobs(listing.path), key=lambda job: str(job.pk)):
        try:
            offers.append(_offer(job, listing.path.parent, boundary))
        except RefusedError as refusal:
            names = [value.image.name for value in job.inputs if value.image and value.image.name]
            faults.append(refusal.of(names[0] if names else "a job"))
    return offers
