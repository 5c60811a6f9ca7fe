import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import denoise_score
from denoise_score.demo import challenge_images, save
from tests.helpers import ROOT

needs_sh = pytest.mark.skipif(os.name != "posix", reason="the page's commands are for sh")


def code_blocks(name):
    page = (ROOT / "docs" / name).read_text(encoding="utf-8")
    return re.findall(r"```(sh|python)\n(.*?)```", page, re.DOTALL)


def run_blocks(blocks, folder):
    """What the last of them prints."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for language, code in blocks:
        command = ["sh", "-ec", code] if language == "sh" else [sys.executable, "-c", code]
        options = {"cwd": folder, "env": os.environ | {"PATH": path}, "text": True}
        done = subprocess.run(command, capture_output=True, **options)
        assert done.returncode == 0, done.stderr
    return done.stdout


@needs_sh
def test_the_participants_page_runs_from_top_to_bottom(tmp_path):
    install, *blocks = code_blocks("participants.md")
    assert install == ("sh", "pip install .\n")  # which tests/system/test_install.py covers
    assert "Warnings: 0" in run_blocks(blocks, tmp_path)
    assert (tmp_path / "results/report.html").exists()


@needs_sh
def test_the_organisers_page_runs_from_top_to_bottom(tmp_path):
    start, *blocks = code_blocks("organisers.md")
    assert start == ("sh", "denoise-score demo\ncd demo\n")
    for path, image in challenge_images(0):
        if path.stem.endswith(("_0", "_1", "_2")):
            save(tmp_path / path, image)
    run_blocks(blocks, tmp_path)
    board = json.loads((tmp_path / "final/leaderboard.json").read_text())
    assert [it["entry"] for it in board["unranked"]] == ["destripe_strong", "median"]
    assert (tmp_path / "upload/filaments/starter_kit/Dockerfile").exists()


def test_the_python_page_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for path, image in challenge_images(0):
        if path.stem.endswith("_0"):
            save("demo" / path, image)
    exec("".join(code for _, code in code_blocks("python.md")), names := {})
    assert names["result"].worst_cases()[0].name == "b"


def test_links_between_pages_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for link in re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / link).exists(), (page.name, link)


def test_the_citation_and_the_changelog_name_this_version():
    assert f"\nversion: {denoise_score.__version__}\n" in (ROOT / "CITATION.cff").read_text()
    assert f"\n## {denoise_score.__version__}\n" in (ROOT / "CHANGELOG.md").read_text("utf-8")


def test_the_files_that_the_architecture_names_exist():
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    package = ROOT / "metrics/denoise_score"
    paths = re.findall(r"`(\w+/[\w/.]*)`", page)
    assert [
        path for path in paths if not ((package / path).exists() or (ROOT / path).exists())
    ] == []
    tour = re.findall(r"^\| \d \| `(.*?)` \| `(?:\w+\.)?(\w+)`", page, re.MULTILINE)
    assert len(tour) == 7
    assert all(f"def {name}(" in (package / path).read_text("utf-8") for path, name in tour)
