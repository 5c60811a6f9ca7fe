"""The set-up's faults exit with 4 and our own with 1. Neither is called a corrupt file."""

import errno
import os
import sys
import tempfile
from pathlib import Path

import imagecodecs
import numpy as np
import pytest

from denoise_score.images import blocks, formats
from tests import crafted
from tests.helpers import images, save, zip_of


def failing(error):
    def fail(*_, **__):
        raise error

    return fail


@pytest.fixture
def png(bench):
    target = (images(24, 32)[0] // 4).astype(np.uint8)
    save(bench.truth / "a.npy", target)
    (bench.submission / "a.png").write_bytes(crafted.by_pillow(target, "PNG"))


def test_a_missing_codec(bench, png, monkeypatch):
    monkeypatch.setattr(imagecodecs, "png_decode", failing(imagecodecs.DelayedImportError("png")))
    assert "missing library" in bench.refusal(code=4).last_line


def test_a_missing_library(bench, png, monkeypatch):
    formats._reader.cache_clear()
    monkeypatch.delitem(sys.modules, "denoise_score.images.formats.picture", raising=False)
    monkeypatch.delitem(sys.modules, "denoise_score.images.formats.png", raising=False)
    monkeypatch.setitem(sys.modules, "imagecodecs", None)
    assert "imagecodecs cannot be loaded" in bench.refusal(code=4).last_line


@pytest.mark.parametrize("function", ["png._chunks", "picture.recent", "npy.raw_planes"])
def test_a_bug_in_a_reader(bench, function, monkeypatch):
    target = (images(3, 24, 32)[0] // 4).astype(np.uint8)
    save(bench.truth / "a.npy", target)
    (bench.submission / "a.png").write_bytes(crafted.by_pillow(np.dstack(target), "PNG"))
    monkeypatch.setattr(f"denoise_score.images.formats.{function}", failing(ValueError()))
    assert "a bug" in bench.refusal(code=1).last_line


@pytest.mark.parametrize("number", [errno.ENOSPC, errno.EDQUOT, errno.EMFILE])
@pytest.mark.parametrize("step", ["folder", "member", "writing", "planes"])
def test_no_room(bench, monkeypatch, step, number):
    path = save(bench.root / "a.npy", np.asfortranarray(bench.add(shape=(6, 24, 32))[1]))
    path = zip_of(bench.root / "s.zip", {"a.npy": path.read_bytes()})
    fail = failing(OSError(number, os.strerror(number)))
    monkeypatch.setattr(blocks, "_BLOCK_BYTES", 1000)
    if step == "writing":
        monkeypatch.setattr("denoise_score.inputs.archive.open", fail, raising=False)
    elif step == "member":
        monkeypatch.setattr(Path, "touch", fail)
    else:
        name = "TemporaryDirectory" if step == "folder" else "TemporaryFile"
        monkeypatch.setattr(tempfile, name, fail)
    assert os.strerror(number) in bench.refusal(submission=path, code=4).last_line


def test_too_many_open_files(bench, png, monkeypatch):
    fail = failing(OSError(errno.EMFILE, "Too many open files"))
    monkeypatch.setattr("denoise_score.images.formats.picture.open", fail, raising=False)
    assert "out of resources" in bench.refusal(code=4).last_line


@pytest.mark.parametrize(("levels", "code"), [(32, 0), (33, 3)])
def test_levels_of_folders(bench, levels, code):
    deep = save(bench.submission / ("d/" * levels) / "a.tif", bench.add()[1])
    (bench.submission / "a.tif").unlink()
    path = zip_of(bench.root / "s.zip", {"d/" * levels + "a.tif": deep.read_bytes()})
    assert (bench.evaluate(submission=path).code, bench.evaluate().code) == (code, code)
