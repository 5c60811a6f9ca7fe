from denoise_score import rules
from denoise_score.entries import cache
from tests.helpers import run


def test_scores_remembered_under_older_rules_are_not_reused(bench, monkeypatch):
    bench.add()
    arguments = "rank", bench.root, "--ground-truth", bench.truth, "--output", bench.output
    with monkeypatch.context() as released:
        released.setattr(rules, "RULES_VERSION", 1)
        assert "scored now: 1" in run(*arguments).err
        assert "scored now: 0" in run(*arguments).err
    assert "scored now: 1" in run(*arguments).err


def test_a_files_digest_is_the_blake3_of_all_its_bytes(tmp_path):
    (path := tmp_path / "a").write_bytes(b"")
    assert cache.file_digest(path).startswith(
        "af1349b9f5f9a1a6a0404dea36dcc949"
    )  # BLAKE3's test vector
    digests = set()
    for last in b"01":
        path.write_bytes(bytes(2**20) + bytes([last]))
        digests.add(cache.file_digest(path))
    assert len(digests) == 2
