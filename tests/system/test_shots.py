import json
import os

import numpy as np
import pytest
from pytest import approx

from tests.cameras import denoise, expose, scene
from tests.helpers import as_jobs, save
from tests.oracle import exact_from_shots
from tests.pitfalls import SHOT_METRICS

pytestmark = pytest.mark.system


def test_the_image_scores_a_grand_challenge_layout_against_shots(engine, bench):
    noisy, *shots = expose([scene(64)] * 5, "row", np.random.default_rng(0)).astype(np.float32)
    save(bench.truth / "a.tif", np.array(shots))
    bench.rules('axes = "RYX"')
    as_jobs(bench.submission, {"a.tif": save(bench.root / "y.tif", denoise(noisy)).read_bytes()})
    bench.output.mkdir()
    os.chown(bench.output, 1000, -1)
    mounts = {"/input:ro": bench.submission, "/opt/ml/input/data/ground_truth:ro": bench.truth}
    done = engine.run("scorer", mounts=mounts | {"/output": bench.output})
    assert (done.returncode, done.stderr) == (0, "")
    aggregates = json.loads((bench.output / "metrics.json").read_text())["aggregates"]
    expected = {name: exact_from_shots(name, shots, denoise(noisy)) for name in SHOT_METRICS}
    assert {name: it["mean"] for name, it in aggregates.items()} == approx(expected, abs=1e-6)
