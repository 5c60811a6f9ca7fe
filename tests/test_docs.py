import os
import re
import subprocess
import sys
from pathlib import Path

from tests.helpers import ROOT


def test_the_participants_page_runs_from_top_to_bottom(tmp_path):
    page = (ROOT / "docs/participants.md").read_text()
    install, *blocks = re.findall(r"```(sh|python)\n(.*?)```", page, re.DOTALL)
    assert install == ("sh", "pip install .\n")  # which tests/system/test_install.py covers
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for language, code in blocks:
        command = ["sh", "-ec", code] if language == "sh" else [sys.executable, "-c", code]
        options = {"cwd": tmp_path, "env": os.environ | {"PATH": path}, "text": True}
        done = subprocess.run(command, capture_output=True, **options)
        assert done.returncode == 0, done.stderr
    assert "Warnings: 0" in done.stdout
    assert (tmp_path / "results/report.html").exists()


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for link in re.findall(r"\]\(([^)#]+)", page.read_text()):
            assert (page.parent / link).exists(), (page.name, link)
