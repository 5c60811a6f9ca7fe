"""Runs a stranger's image with docker or podman, shut in as on Grand Challenge."""

import collections
import contextlib
import io
import json
import os
import shlex
import shutil
import subprocess
import sys
import tarfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple, cast

from denoise_score.errors import Fault, SetupError

_NOBODY = "65534:65534"
_MOST_PROCESSES = 4096
_AMPLE_LIMIT = 2**15
_LOG_PIECE_BYTES, _LOG_PIECES = 2**12, 2**11  # only the end of a log is kept


class Limits(NamedTuple):
    """What one job may use."""

    seconds: float
    memory_bytes: int
    gpu: bool


class Ending(NamedTuple):
    """How a container ended. `code` is None if it ran out of time."""

    code: int | None
    seconds: float
    log: bytes


@dataclass(frozen=True)
class Runtime:
    """The command for docker or podman."""

    command: tuple[str, ...]

    def call(self, *arguments: str, given: bytes = b"") -> str:
        """What a command prints. Its failure is the machine's fault, not the algorithm's."""
        try:
            done = subprocess.run([*self.command, *arguments], input=given, capture_output=True)
        except OSError as error:
            raise self.failure(str(error.strerror)) from error
        if done.returncode:
            raise self.failure(done.stderr.decode(errors="replace").strip()[-500:])
        return done.stdout.decode(errors="replace")

    def failure(self, detail: str) -> SetupError:
        """The error for a command of this runtime that failed."""
        return SetupError(Fault(shlex.join(self.command), "container runtime failed", detail))

    def open(self, *arguments: str) -> "subprocess.Popen[bytes]":
        """Start a command whose output is read as it comes."""
        command = [*self.command, *arguments]
        return subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        )


@dataclass(frozen=True)
class Image:
    """An algorithm's image, in the runtime that holds it."""

    runtime: Runtime
    is_podman: bool
    id: str
    user: str
    architecture: str

    @property
    def names_root(self) -> bool:
        """Whether its USER is root, or is not set."""
        user = self.user.partition(":")[0]
        return user == "root" or not user.lstrip("+-0")

    @property
    def warnings(self) -> list[str]:
        """Why Grand Challenge would refuse the upload of an image that runs here."""
        found = {
            "runs as root; add a USER line to its Dockerfile": self.names_root,
            "is not for amd64; build it with --platform linux/amd64": self.architecture != "amd64",
        }
        return [f"Grand Challenge refuses an image that {why}" for why in found if found[why]]


def find_image(name: str, command: str | None) -> Image:
    """The image, in the runtime that `command` starts, or else in docker or podman. No pull."""
    installed = [runtime for runtime in ("docker", "podman") if shutil.which(runtime)]
    faults: list[Fault] = []
    for runtime in (
        Runtime(tuple(shlex.split(it))) for it in ([command] if command else installed)
    ):
        try:
            facts = json.loads(runtime.call("image", "inspect", "--", name))[0]
            is_podman = "podman" in runtime.call("--version").lower()
        except SetupError as error:
            detail = f"{error.faults[0].detail}; build or load the image first"
            faults.append(Fault(name, f"not found with {runtime.command[0]}", detail))
            continue
        user = (facts.get("Config") or {}).get("User", "")
        return Image(runtime, is_podman, facts["Id"], user, facts["Architecture"])
    raise SetupError(*faults or [Fault("run", "no container runtime", "install docker or podman")])


def _for_podman() -> Iterator[str]:
    yield "--http-proxy=false"  # or this machine's proxy passwords would be passed on
    if sys.platform == "linux":  # as root, it would ask for limits that a host may not grant
        import resource

        for name, kind in (("nofile", resource.RLIMIT_NOFILE), ("nproc", resource.RLIMIT_NPROC)):
            granted = resource.getrlimit(kind)[1]
            yield f"--ulimit={name}={granted if 0 < granted < _AMPLE_LIMIT else _AMPLE_LIMIT}"


def _confinement(image: Image, limits: Limits, inputs: Path) -> list[str]:
    memory = limits.memory_bytes
    gpu = "--device=nvidia.com/gpu=all" if image.is_podman else "--gpus=all"
    return [
        *("--network=none", "--cap-drop=all", "--security-opt=no-new-privileges"),
        *(f"--memory={memory}", f"--memory-swap={memory}", f"--shm-size={memory // 2}"),
        *(f"--pids-limit={_MOST_PROCESSES}", "--stop-timeout=0", "--log-driver=none"),
        f"--volume={inputs}:/input:ro,Z",  # Z lets this container alone read it under SELinux
        "--tmpfs=/tmp:exec,mode=1777" + ",notmpcopyup" * image.is_podman,
        *[f"--user={_NOBODY}"] * image.names_root,
        *[gpu] * limits.gpu,
        *(_for_podman() if image.is_podman else ()),
    ]


def _open_folder(name: str) -> bytes:
    """A tar archive of one empty folder that anyone may write to."""
    folder, packed = tarfile.TarInfo(name), io.BytesIO()
    folder.type, folder.mode = tarfile.DIRTYPE, 0o777
    with tarfile.open(fileobj=packed, mode="w") as archive:
        archive.addfile(folder)
    return packed.getvalue()


def _end_of(stream: IO[bytes] | None) -> bytes:
    pieces = iter(lambda: cast(IO[bytes], stream).read(_LOG_PIECE_BYTES), b"")
    return b"".join(collections.deque(pieces, _LOG_PIECES))


@dataclass(frozen=True)
class Container:
    """A container that has been made, and will be removed."""

    runtime: Runtime
    name: str

    def run(self, seconds: float) -> Ending:
        """Start it, and wait for its end for at most so long."""
        started = time.monotonic()
        with (
            self.runtime.open("start", "--attach", self.name) as process,
            ThreadPoolExecutor(2) as pool,
        ):
            # The runtime may mix the two streams up, so errors are kept apart, and go last.
            ends = [pool.submit(_end_of, stream) for stream in (process.stdout, process.stderr)]
            try:
                code = process.wait(seconds)
            except subprocess.TimeoutExpired:
                code = None
            finally:
                taken = time.monotonic() - started
                if process.poll() is None:  # `sudo` in front would not pass a kill on
                    with contextlib.suppress(SetupError):
                        self.runtime.call("kill", self.name)
                    process.terminate()
        log = b"\n".join(filter(None, (end.result() for end in ends)))
        state = "container", "inspect", "--format={{.State.Status}}", self.name
        if code and self.runtime.call(*state).strip() in ("created", "configured"):
            said = log.decode(errors="replace").strip()
            raise self.runtime.failure(f"the container did not start: {said}")
        return Ending(code, taken, log)

    @contextlib.contextmanager
    def output(self) -> Iterator[tarfile.TarFile]:
        """Its /output folder as a stream, in which links and owners are only words."""
        with self.runtime.open("cp", f"{self.name}:/output", "-") as process:
            try:
                with tarfile.open(fileobj=process.stdout, mode="r|") as archive:
                    yield archive
            except tarfile.ReadError as error:
                cast(IO[bytes], process.stdout).close()
                said = process.communicate()[1].decode(errors="replace").strip()
                raise self.runtime.failure(said or "it sent only part of /output") from error


@contextlib.contextmanager
def container(image: Image, limits: Limits, inputs: Path) -> Iterator[Container]:
    """A container that sees `inputs` as /input, and nothing else of this machine."""
    runtime, name = image.runtime, f"denoise-score-{os.urandom(6).hex()}"
    try:
        runtime.call("create", f"--name={name}", *_confinement(image, limits, inputs), image.id)
        # A mounted /output would fill with another user's files, which we could not remove.
        runtime.call("cp", "-", f"{name}:/", given=_open_folder("output"))
        yield Container(runtime, name)
    finally:
        with contextlib.suppress(SetupError):  # it was never made
            runtime.call("rm", "--force", "--volumes", name)
