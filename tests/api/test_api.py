import doctest
import inspect
import multiprocessing
import pickle
import re
import sys

import numpy as np
import pytest

import denoise_score as ds
from denoise_score.metrics import METRICS, SHOT_METRICS
from denoise_score.metrics.metric import Scope
from tests.helpers import images


@pytest.mark.parametrize("name", METRICS)
def test_every_metric_is_a_documented_function_whose_example_runs(name):
    function = getattr(ds, name)
    assert name in ds.__all__
    assert "Source:" in function.__doc__
    for parameter in inspect.signature(function).parameters:
        assert re.search(rf"^ +(\w+, )?{parameter}(, \w+)?: ", inspect.getdoc(function), re.M)
    (example,) = doctest.DocTestFinder().find(function)
    failed, tried = doctest.DocTestRunner().run(example)
    assert (failed, tried > 0) == (0, True)


OTHER_VALUES = {
    "data_range": 77,
    "ssim_window": "gaussian",
    "dice_threshold": 9,
    "volumetric": True,
}


@pytest.mark.parametrize("name", [it for it in METRICS if it not in SHOT_METRICS])
def test_a_function_takes_exactly_the_options_that_change_its_score(bench, name):
    x, y = bench.add(shape=(2, 176, 176) if "ms_ssim" in name else (7, 20, 20), noise=90)
    function, is_movie = getattr(ds, name), METRICS[name].scope is Scope.MOVIE

    def from_files(**rules):
        rules["axes"] = "TYX" if is_movie else "ZYX"
        return ds.score(bench.submission, bench.truth, metrics=name, **rules).aggregates[name].mean

    for option, value in OTHER_VALUES.items():
        if option in inspect.signature(function).parameters:
            assert function(x, y, **{option: value}) == from_files(**{option: value})
            # MAE of a volume is its planes' mean, unless a mask makes them unequal.
            given = {"mask": x > 400} if name == "mae" else {}
            changed = function(x, y, **given, **{option: value})
            assert changed != pytest.approx(function(x, y, **given), abs=1e-9)
        else:
            with pytest.raises(TypeError, match=option):
                function(x, y, **{option: value})
            if not (is_movie and option == "volumetric"):  # which would need a Z axis
                assert from_files(**{option: value}) == pytest.approx(function(x, y), abs=1e-9)


def test_an_unknown_rule_is_an_error(bench):
    with pytest.raises(ds.SetupError, match="the nearest valid one is 'data_range'"):
        ds.score(bench.submission, bench.truth, datarange=255)


def test_lists_and_spare_axes():
    x, y = images(12, 14)
    assert ds.ssim(x.tolist(), y[None, :, :, None]) == ds.ssim(x, y)


@pytest.mark.parametrize("name", METRICS)
def test_inputs_are_never_changed_and_nothing_is_printed(name, capfd):
    x, y = (side.astype(float) for side in images(2, *[176 if "ms_ssim" in name else 20] * 2))
    x = np.array([x - 1, x + 1]) if name in SHOT_METRICS else x
    copies = x.copy(), y.copy()
    x.flags.writeable = False
    assert type(getattr(ds, name)(x, y)) is float
    assert all(map(np.array_equal, (x, y), copies))
    assert capfd.readouterr() == ("", "")


@pytest.mark.reference
def test_tensors_from_a_training_loop():
    import torch

    x, y = images(2, 1, 20, 20)
    tensor = torch.tensor(y, requires_grad=True)
    assert ds.psnr(torch.tensor(x), tensor * 1) == ds.psnr(x, list(tensor)) == ds.psnr(x, y)
    assert ds.psnr(x, y, data_range=torch.tensor(9.0)) == ds.psnr(x, y, data_range=9)
    assert ds.psnr(x, tensor.bfloat16()) == ds.psnr(x, tensor.bfloat16().float().detach().numpy())


@pytest.mark.parametrize(
    ("target", "prediction", "options", "error", "words"),
    [
        ([[0, 1]], [[0, 1, 2]], {}, ds.SubmissionError, "wrong shape"),
        ([[0, 1]], [[0, np.nan]], {}, ds.SubmissionError, "holds NaN"),
        ([[0, 1]], [[0, 1], [2]], {}, ds.SubmissionError, "not an array"),
        ([[0, 1]], "a.tif", {}, ds.SubmissionError, "not numbers"),
        ([[0, np.inf]], [[0, 1]], {}, ds.SetupError, "target: holds infinity"),
        ([[1, 1]], [[0, 1]], {}, ds.SetupError, "target has no range"),
        (*images(20, 20, 3), {}, ds.SetupError, "channels last"),
        ([], [], {}, ds.SetupError, "empty image"),
        ([[0, 1]], [[0, 1]], {"data_range": -1}, ds.SetupError, "a number above 0"),
        ([[0, 1]], [[0, 1]], {"engine": "slow"}, ds.SetupError, "'fast' or 'reference'"),
    ],
)
def test_errors_are_our_own(target, prediction, options, error, words):
    with pytest.raises(error, match=words) as raised:
        ds.psnr(target, prediction, **options)
    assert pickle.loads(pickle.dumps(raised.value)).faults == raised.value.faults


def test_score_gives_a_typed_result_with_a_table(bench, capfd):
    x, y = bench.add()
    result = ds.score(str(bench.submission), bench.truth, metrics=["ssim"], ssim_window="gaussian")
    assert result.aggregates["ssim"].mean == ds.ssim(x, y, ssim_window="gaussian")
    assert list(result.table.columns) == ["dataset", "case", "plane", "ssim"]
    assert result.table.ssim[1] == ds.ssim(x[1], y[1], ssim_window="gaussian")
    assert capfd.readouterr() == ("", "")


def ssim_on_two_threads():
    return ds.ssim(*images(600, 600), workers=2)


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_it_still_works_in_a_forked_data_loader():
    here = ssim_on_two_threads()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(ssim_on_two_threads).get(60) == here
