"""Advice comes after every score, so no accepted input may make it raise or warn."""

import os

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from denoise_score.advice.hints import hints
from denoise_score.advice.preflight import warnings
from denoise_score.engine.workers import Workers
from denoise_score.limits import MAGNITUDE
from denoise_score.outputs.check_report import check_report_html
from denoise_score.outputs.report import Baseline, report_html
from tests.advice.planted import scored
from tests.helpers import images

SIDES = st.sampled_from([1, 2, 5, 13, 33, 70, 140, 410])
CHANGES = [
    lambda y: y,
    lambda y: y * 0,
    lambda y: -y,
    lambda y: y[::-1, ::-1],
    lambda y: np.roll(y, 3, -1),
    lambda y: y.clip(max=np.median(y)),
    lambda y: y * (np.arange(y.shape[-1]) > y.shape[-1] // 2),
    lambda y: y * (y == y.max()),
    lambda y: y / (np.abs(y).max() or 1) * MAGNITUDE,
    lambda y: y / (np.abs(y).max() or 1) * 1e-160,
    lambda y: y % 256 // 1,
]
CHANGED = st.lists(st.sampled_from(CHANGES), max_size=2)


@pytest.mark.filterwarnings("error")
@settings(max_examples=25 * int(os.environ.get("DENOISE_SCORE_SEARCH_ROUNDS", 1)))
@given(SIDES, SIDES, CHANGED, CHANGED, st.sampled_from([None, 0.001, 0.5, 0.999]))
def test_hints_and_pages_come_of_any_pair(height, width, to_target, to_prediction, share):
    target, prediction = (it.astype(float) for it in images(2, height, width))
    for change in to_target:
        target = change(target)
    for change in to_prediction:
        prediction = change(prediction)
    mask = share and np.random.default_rng(0).random(target.shape) < share
    if share:
        mask[0, -1, -1] = True
    *given, noisy = scored([target], [prediction], [prediction], mask, metrics=("mae",))
    found = hints(*given, Workers(), noisy)
    pages = [
        report_html(*given, Baseline(noisy, given[2]), found, Workers()),
        check_report_html(given[1], warnings(given[1], Workers()), Workers()),
    ]
    for page in pages:
        assert "data:image/png" in page
        assert not any(word in page for word in (" nan", ">nan", " inf ", ">inf", "-inf"))
