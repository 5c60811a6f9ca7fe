from tests.pitfalls import SHOT_METRICS


def pytest_collection_modifyitems(items):
    """The searches in test_exactness.py draw no shots. test_shots.py has its own."""
    items[:] = [
        item
        for item in items
        if item.path.name != "test_exactness.py"
        or not any(f"[{name}-" in item.name for name in SHOT_METRICS)
    ]
