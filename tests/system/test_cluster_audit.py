import shutil

import pytest

from tests.contest import Contest, written
from tests.helpers import zip_of

pytestmark = pytest.mark.system


def test_a_cluster_ranks_and_audits_a_bulk_download_as_threads_do(tmp_path):
    from distributed import LocalCluster

    contest = Contest(tmp_path, datasets=("x", "y", "z"))
    contest.enter("good", 10)
    contest.enter("copy", 10, ["x"])
    contest.enter("poor", 40)
    members = {}
    for entry in contest.entries.iterdir():
        with open(shutil.make_archive(tmp_path / entry.name, "zip", entry), "rb") as file:
            members[f"{entry.name}.zip"] = file.read()
    contest.entries = zip_of(tmp_path / "bulk.zip", members)
    chosen = "--dataset", "x", "--dataset", "y"
    contest.rank(*chosen, output=tmp_path / "threads")
    options = {"host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster:
        contest.rank(*chosen, "--scheduler", cluster.scheduler_address)
    assert written(contest.output) == written(tmp_path / "threads")
    assert b"the same pixels" in written(contest.output)["audit.csv"]
    assert "remembered: 3" in contest.rank(*chosen).err
