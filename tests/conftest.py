import os
from pathlib import Path

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("tests.helpers")

from tests.helpers import Bench  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


def pytest_collection_modifyitems(config, items):
    if not os.environ.get("DENOISE_SCORE_TEST_DATA"):
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("data")])
        items[:] = [item for item in items if not item.get_closest_marker("data")]


@pytest.fixture(scope="session")
def data():
    return Path(os.environ["DENOISE_SCORE_TEST_DATA"]).resolve()


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)
