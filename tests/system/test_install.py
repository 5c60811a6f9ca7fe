import email
import shutil
import subprocess
import sys
import tomllib
import venv
import zipfile

import pytest
from packaging.requirements import Requirement

from tests.helpers import ROOT

pytestmark = pytest.mark.system


def call(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_outside_the_checkout(tmp_path, source):
    copy = tmp_path / "copy"
    shutil.copytree(ROOT / "metrics", copy / "metrics")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    if source == "wheel":
        call(sys.executable, "-m", "pip", "wheel", "--no-deps", copy, cwd=tmp_path)
        package = next(tmp_path.glob("*.whl"))
    else:
        call("git", "init", cwd=copy)
        call("git", "add", ".", cwd=copy)
        call(
            "git", "-c", "user.name=test", "-c", "user.email=test", "commit", "-m", "all", cwd=copy
        )
        package = f"git+{copy.as_uri()}"
    venv.create(tmp_path / "venv", with_pip=True)
    call(tmp_path / "venv/bin/pip", "install", "-c", ROOT / "requirements.txt", package)
    shutil.rmtree(copy)
    assert "compiling" in call(tmp_path / "venv/bin/denoise-score", "demo", cwd=tmp_path).stderr
    assert (tmp_path / "demo/leaderboard/leaderboard.html").exists()
    assert list(tmp_path.glob("venv/**/denoise_score/py.typed"))


@pytest.mark.parametrize("careamics", ["0.0.16", "0.2.0", "0.3.5"])
def test_the_floors_leave_room_for_what_careamics_asks(tmp_path, careamics):
    call(
        sys.executable,
        "-m",
        "pip",
        "download",
        "--no-deps",
        f"careamics=={careamics}",
        cwd=tmp_path,
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        text = wheel.read(f"careamics-{careamics}.dist-info/METADATA")
    theirs = map(Requirement, email.message_from_bytes(text).get_all("Requires-Dist"))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    ours = project["dependencies"] + project["optional-dependencies"]["formats"]
    floors = dict(requirement.split(">=") for requirement in ours)
    shared = [it for it in theirs if it.name in floors and not it.marker]
    assert len(shared) >= 4
    assert [it for it in shared if floors[it.name] not in it.specifier] == []
