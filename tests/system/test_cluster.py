import os
import signal
import subprocess

import pytest

from tests.contest import Contest
from tests.helpers import EVALUATE, wait_for

pytestmark = pytest.mark.system


@pytest.mark.parametrize("kill_a_worker", [False, True])
def test_a_cluster_gives_the_same_bytes_as_threads(tmp_path, kill_a_worker):
    from distributed import Client, LocalCluster

    contest = Contest(tmp_path, (8, 256, 256))
    for noise in range(10, 20):
        contest.enter(str(noise), noise)
    (contest.entries / "empty").mkdir()
    contest.rank(output=tmp_path / "threads")
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        pids = client.run(os.getpid)
        arguments = [*contest.arguments(), "--scheduler", cluster.scheduler_address]
        process = subprocess.Popen([*EVALUATE, *arguments])
        if kill_a_worker:
            victim = next(iter(pids))
            wait_for(lambda: client.processing()[victim], process)
            os.kill(pids[victim], signal.SIGKILL)
        assert process.wait(300) == 0
    assert contest.files() == contest.files(tmp_path / "threads")


def test_a_cluster_that_closes_is_a_set_up_fault(tmp_path):
    from distributed import LocalCluster

    contest = Contest(tmp_path)
    contest.enter("good", 10)
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:
        arguments = [*contest.arguments(), "--scheduler", cluster.scheduler_address]
        process = subprocess.Popen([*EVALUATE, *arguments], stderr=subprocess.PIPE, text=True)
        wait_for(lambda: cluster.scheduler.tasks, process)
    _, said = process.communicate(timeout=120)
    assert (process.returncode, contest.files()) == (4, {})
    assert "no workers yet" in said
    assert "the cluster failed" in said.splitlines()[-1]
