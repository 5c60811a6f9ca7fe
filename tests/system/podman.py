"""Builds and runs the real Dockerfile with podman, as root, with no daemon and no registry.

A minimal Debian with Python stands in for the base image, and pip installs from a folder.
"""

import contextlib
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.helpers import ROOT

BASE = "localhost/base"


class Podman:
    def __init__(self, folder):
        self.folder = folder
        places = ("root", "runroot", "tmpdir", "network-config-dir")
        self.command = ["podman", *(f"--{place}={folder / place}" for place in places)]
        self.command += ["--storage-driver=overlay", "--runtime=runc", "--cgroup-manager=cgroupfs"]
        self.command += ["--events-backend=none"]

    def call(self, *arguments):
        done = subprocess.run([*self.command, *arguments], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def import_base(self):
        packages, tar = "python3,python3-venv,python-is-python3", self.folder / "base.tar"
        options = "--quiet", "--variant=minbase", f"--include={packages}"
        subprocess.run(["mmdebstrap", *options, "bookworm", tar], check=True)
        self.call("import", "--change", "ENV PATH=/usr/local/bin:/usr/sbin:/usr/bin", tar, BASE)

    def build(self, tag, *options, also_download=(), context=ROOT):
        wheels, settings = self.folder / "wheels", self.folder / "pip.conf"
        wanted = "-r", ROOT / "requirements.txt", "hatchling", *also_download
        download = "download", "--quiet", "--only-binary=:all:", "--python-version=3.11"
        if also_download or not wheels.exists():
            pip = sys.executable, "-m", "pip"
            subprocess.run([*pip, *download, "-d", wheels, *wanted], check=True)
        settings.write_text("[global]\nno-index = true\nfind-links = /wheels\n")
        self.call(
            *("build", "--pull-never", "--network=none", "--format=docker", "--layers"),
            *(f"--volume={wheels}:/wheels:ro", f"--volume={settings}:/etc/pip.conf:ro"),
            *(f"--build-arg=BASE_IMAGE={BASE}", f"--tag={tag}", *options, context),
        )

    def run(self, image, *arguments, mounts, options=()):
        """With no network and nothing writable but the mounts that do not end in :ro."""
        locks = "--network=none", "--read-only", "--read-only-tmpfs=false", "--cap-drop=all"
        volumes = [f"--volume={source}:{place}" for place, source in mounts.items()]
        return self.run_as_given("--rm", *locks, *volumes, *options, image, *arguments)

    def run_as_given(self, *arguments):
        limits = "--ulimit=nofile=1024:1024", "--ulimit=nproc=4096:4096", "--memory=7g"
        command = [*self.command, "run", "--timeout=300", *limits, *arguments]
        return subprocess.run(command, capture_output=True, text=True)


@contextlib.contextmanager
def podman():
    with tempfile.TemporaryDirectory(prefix="pod") as name:  # short, for podman's sockets
        engine = Podman(Path(name))
        try:
            engine.import_base()
            yield engine
        finally:
            subprocess.run(["umount", f"{name}/root/overlay"], capture_output=True)
