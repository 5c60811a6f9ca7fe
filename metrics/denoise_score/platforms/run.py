"""Runs an algorithm on every input, into a folder with Grand Challenge's layout."""

import hashlib
import json
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from denoise_score.errors import Fault, SetupError
from denoise_score.inputs.challenge import Targets
from denoise_score.inputs.listing import all_files, real_path
from denoise_score.inputs.names import case_name, fold
from denoise_score.outputs.folder import require_writable, write_files, writing
from denoise_score.platforms.containers import Image, Limits
from denoise_score.platforms.job import Job, run_job
from denoise_score.rules import Interface

LOGS = ".run"  # hidden, so that no scorer looks into it
_LISTING = "predictions.json"
_LOG_LINES, _LOG_LINE_LENGTH = 12, 300


class Report(NamedTuple):
    """One finished job, for the screen.

    Attributes:
        is_new: Whether it ran now, and not in an earlier run.
        log_end: The last lines that a failed job printed.
    """

    label: str
    seconds: float
    is_new: bool = False
    fault: Fault | None = None
    log_end: tuple[str, ...] = ()


def _digest(path: Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _jobs(inputs: Targets, image: Image) -> Iterator[Job]:
    for place, noisy in zip(inputs.found.chosen, inputs.files, strict=True):
        path, interface = place.file.path, inputs.found.rules.of(noisy.dataset).interface
        interface = interface or Interface()
        stored = [*dict(sorted(all_files(path))).values(), *filter(None, [noisy.stack.data_file])]
        facts = json.dumps([image.id, noisy.label, interface, *map(_digest, stored)])
        yield Job(noisy, path, place.file.name, interface, uuid.uuid5(uuid.NAMESPACE_OID, facts))


def _earlier_records(output: Path, inputs: Path) -> list[dict[str, Any]]:
    """The jobs that earlier runs finished. A folder with anything else in it is left alone."""
    if real_path(output).is_relative_to(real_path(inputs)):
        raise SetupError(Fault(str(output), "folder in use", "give an --output outside the inputs"))
    require_writable(output)
    if not (output / LOGS).is_dir() and any(output.glob("[!.]*")):
        detail = "expected a new or empty folder, or one that `run` has filled before"
        raise SetupError(Fault(str(output), "folder in use", detail))
    (output / LOGS).mkdir(exist_ok=True)
    try:
        records = json.loads((output / _LISTING).read_bytes())
        return [it for it in records if (output / str(uuid.UUID(it["pk"]))).is_dir()]
    except FileNotFoundError:
        return []
    except (ValueError, LookupError, TypeError) as error:
        detail = "it is not as `run` wrote it; remove it to run every job again"
        raise SetupError(Fault(str(output / _LISTING), "damaged list of jobs", detail)) from error


def _input_of(record: dict[str, Any]) -> tuple[str, str]:
    return record["denoise_score_dataset"], fold(case_name(record["inputs"][0]["image"]["name"]))


def _last_lines(log: bytes) -> tuple[str, ...]:
    lines = [line for line in log.decode(errors="replace").splitlines() if line.strip()]
    return tuple(line[:_LOG_LINE_LENGTH] for line in lines[-_LOG_LINES:])


def run_algorithm(image: Image, inputs: Targets, given: Limits, output: Path) -> Iterator[Report]:
    """Run each job that `output` does not hold yet, and report on every job as it ends."""
    jobs = list(_jobs(inputs, image))
    with writing(output):
        records = {it["pk"]: it for it in _earlier_records(output, inputs.found.path)}

        def save() -> None:
            write_files(output, {_LISTING: json.dumps([*records.values()], indent=2) + "\n"})

        # Outputs of another image go first, so that a stopped run never leaves a mix of two.
        keys = {_input_of(job.record(0)): str(job.key) for job in jobs}
        outdated = [pk for pk, it in records.items() if keys.get(_input_of(it), pk) != pk]
        for pk in outdated:
            del records[pk]
        save()
        for pk in outdated:
            shutil.rmtree(output / pk)

        for job in jobs:
            if (pk := str(job.key)) in records:
                yield Report(job.noisy.label, records[pk]["seconds"])
                continue
            shutil.rmtree(output / pk, ignore_errors=True)  # made, but stopped before it was listed
            ending, refusal = run_job(job, image, given, output / LOGS, output / pk)
            (log := output / LOGS / f"{pk}.log").write_bytes(ending.log)
            report = Report(job.noisy.label, ending.seconds, is_new=True)
            if refusal:
                fault = Fault(report.label, refusal.cause, f"{refusal.detail}; its log is {log}")
                report = report._replace(fault=fault, log_end=_last_lines(ending.log))
            else:
                records[pk] = job.record(ending.seconds)
                save()
            yield report
