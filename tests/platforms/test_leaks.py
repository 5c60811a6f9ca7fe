"""Nothing that `evaluate.py` prints depends on target pixels."""

import numpy as np
import pytest

from tests.helpers import Bench, images, save

TARGET, PREDICTION = images(3, 24, 32)
OTHER_TARGETS = {
    "other pixels": images(3, 24, 32, seed=1)[0] * 7,
    "a constant plane": TARGET * np.array([1, 1, 0], np.uint16)[:, None, None],
    "constant": TARGET * 0,
    "NaN": TARGET * np.array([np.nan, 1, 1])[:, None, None],
}
FAULTY = {
    "late NaN": PREDICTION * np.array([1, 1, np.nan])[:, None, None],
    "a frame short": PREDICTION[1:],
    "transposed": PREDICTION.swapaxes(1, 2),
}


def messages(root, target, prediction, *flags, code):
    bench = Bench(root)
    bench.add("b.tif")
    save(bench.truth / "a.tif", target)
    save(bench.submission / "a.tif", prediction)
    return bench.refusal(*flags, code=code)


@pytest.mark.parametrize("flags", [[], ["--data-range", "3,97"]])
@pytest.mark.parametrize("fault", FAULTY)
@pytest.mark.parametrize("other", OTHER_TARGETS)
def test_a_faulty_submission_hears_the_same_whatever_the_targets(tmp_path, other, fault, flags):
    first = messages(tmp_path / "1", TARGET, FAULTY[fault], *flags, code=3)
    assert messages(tmp_path / "2", OTHER_TARGETS[other], FAULTY[fault], *flags, code=3) == first


def test_faulty_targets_are_not_described(tmp_path):
    runs = [
        messages(tmp_path / n, OTHER_TARGETS[n], PREDICTION, code=4) for n in ("constant", "NaN")
    ]
    assert runs[0] == runs[1]
    assert "denoise-score prepare" in runs[0].last_line


def test_the_platform_gets_no_hints(bench):
    target, prediction = bench.add()
    save(bench.submission / "a.tif", prediction / target.max())
    assert "hint" in bench.score().err
    assert "hint" not in bench.evaluate().err


def test_a_bug_shows_no_values(bench, monkeypatch):
    bench.add()
    monkeypatch.setattr("denoise_score.scoring._tasks", lambda *_: int("secret 1234"))
    assert "1234" not in bench.refusal(code=1).err
