from denoise_score import rules
from tests.helpers import run


def test_scores_remembered_under_older_rules_are_not_reused(bench, monkeypatch):
    bench.add()
    arguments = "rank", bench.root, "--ground-truth", bench.truth, "--output", bench.output
    with monkeypatch.context() as released:
        released.setattr(rules, "RULES_VERSION", 1)
        assert "scored now: 1" in run(*arguments).err
        assert "scored now: 0" in run(*arguments).err
    assert "scored now: 1" in run(*arguments).err
