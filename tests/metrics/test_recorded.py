"""The fast engine against values that the reference packages gave."""

import json

import pytest

from denoise_score import engine
from denoise_score.engine import loader
from denoise_score.metrics import METRICS
from tests.helpers import call, run
from tests.pitfalls import pitfalls
from tests.record import EXAMPLE, RECORDED

VALUES = json.loads(RECORDED.read_text())
PITFALLS = pitfalls()
FAMILIES = [None, *loader.CPU_FAMILIES[: loader.CPU_FAMILIES.index(loader.host_family()) + 1]]


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("name", PITFALLS)
def test_pitfall_on_each_cpu_family_and_without_kernels(name, family, monkeypatch):
    monkeypatch.setattr(engine, "_loaded", loader.load(family) if family else {})
    x, y, metrics, options = PITFALLS[name]
    for metric in metrics:
        found = call(metric, x, y, **options)
        tolerance = 1e-6 if METRICS[metric].unit else 1e-7
        assert found == pytest.approx(VALUES[name][metric], abs=tolerance, rel=0), metric


def test_every_metric_is_recorded():
    assert {metric for values in VALUES.values() for metric in values} == set(METRICS)


def test_the_example_scores_against_the_baked_targets(tmp_path):
    assert run("--input", EXAMPLE, "--output", tmp_path).code == 0
    aggregates = json.loads((tmp_path / "metrics.json").read_text())["aggregates"]
    means = {name: summary["mean"] for name, summary in aggregates.items()}
    assert means == pytest.approx(VALUES["example"], abs=1e-6)
