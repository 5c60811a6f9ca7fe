"""What Grand Challenge takes from the /output folder of an algorithm's container."""

import itertools
import os
from pathlib import Path

from denoise_score.errors import RefusedError
from denoise_score.inputs.listing import all_files
from denoise_score.inputs.names import some_of
from denoise_score.platforms.importer import Kind, judge

MOST_FILES = 1000  # that the platform lists for one job


def no_link(name: str) -> RefusedError:
    """The refusal of a link. Outside the container, it could lead to a target."""
    return RefusedError("link in the output", f"/output/{name} is a link; write the file itself")


def nothing_in(folder: str, elsewhere: list[str]) -> RefusedError:
    """The refusal of an output whose files, if there are any, all lie outside `folder`."""
    found = some_of([f"/output/{name}" for name in sorted(elsewhere)]) or "nothing"
    return RefusedError("no output", f"expected an image in /output/{folder}, found {found}")


def imported_images(output: Path, folder: str, jobs: int = 1) -> list[Path]:
    """The images that the platform would import from `folder` within `output`, one for each job."""
    for part in [*reversed(Path(folder).parents[:-1]), Path(folder)]:
        if os.path.islink(output / part):
            raise no_link(part.as_posix())
    inside = all_files(output / folder) if (output / folder).is_dir() else iter(())
    files = dict(sorted(itertools.islice(inside, jobs * MOST_FILES + 1)))
    if not files:
        raise nothing_in(folder, [name for name, _ in itertools.islice(all_files(output), 100)])
    if len(files) > jobs * MOST_FILES:
        raise RefusedError("too many files", f"a job may write {MOST_FILES:,} to /output/{folder}")
    if links := [name for name, path in files.items() if path.is_symlink()]:
        raise no_link(f"{folder}/{links[0]}")
    verdicts = {name: judge(path) for name, path in files.items() if path.is_file()}
    images = [name for name, verdict in verdicts.items() if verdict.kind is Kind.IMAGE]
    rejected = [name for name, verdict in verdicts.items() if verdict.kind is Kind.FATAL]
    if len(images) < jobs:
        rejected += [name for name in verdicts if name not in images]
    if rejected:
        # A log or a data file may lie beside the image, so a TIFF or MHA is named first.
        name = min(rejected, key=lambda it: not it.lower().endswith((".tif", ".tiff", ".mha")))
        _, reason, remedy = verdicts[name]
        raise RefusedError("not imported", f"Grand Challenge rejects {name}, {reason}; {remedy}")
    if len(images) > jobs:
        detail = f"expected one for each input in /output/{folder}, found {some_of(images)}"
        raise RefusedError("too many images", detail)
    return [files[name] for name in images]
