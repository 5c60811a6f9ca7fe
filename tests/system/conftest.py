import shutil
import subprocess

import pytest

from tests.helpers import ROOT
from tests.system.podman import podman


@pytest.fixture(scope="session")
def context(tmp_path_factory):
    """The project as a careful organiser keeps it: readable by its owner alone."""
    folder = tmp_path_factory.mktemp("context")
    listed = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard"], cwd=ROOT)
    for name in filter(lambda name: (ROOT / name).exists(), listed.decode().splitlines()):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    for path in folder.rglob("*"):
        path.chmod(0o700 if path.is_dir() else 0o600)
    return folder


@pytest.fixture(scope="session")
def engine(context):
    with podman() as built:
        built.build("scorer", context=context)
        yield built
