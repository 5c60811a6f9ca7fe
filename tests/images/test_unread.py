"""A format that is not read is named, with how to convert it."""

import numpy as np
import pytest
import SimpleITK

from denoise_score.errors import RefusedError
from denoise_score.images.formats import open_stack
from denoise_score.images.formats.unread import how_to_convert


@pytest.mark.parametrize(
    ("name", "title"),
    [("a.czi", "CZI"), ("a.b.ND2", "ND2"), ("a.lif", "LIF"), ("a.nii.gz", "NIfTI")],
)
def test_the_format_is_named(tmp_path, name, title):
    (tmp_path / name).write_bytes(b"\1" * 2000)
    with pytest.raises(RefusedError, match=f"unsupported format.*{title} files are not read; "):
        open_stack(tmp_path / name)


@pytest.mark.parametrize("name", ["a.tif", "czi", "a.czi.tif", "a.gz", "notes.txt"])
def test_other_names_get_no_advice(name):
    assert how_to_convert(name) is None


def test_the_advice_for_nifti_works(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    values = np.arange(600, dtype=np.float32).reshape(20, 30)
    SimpleITK.WriteImage(SimpleITK.GetImageFromArray(values), "a.nii")
    eval(how_to_convert("a.nii").partition(" with ")[2], {"SimpleITK": SimpleITK, "path": "a.nii"})
    assert np.array_equal(open_stack(tmp_path / "name.mha").plane(0), values)
