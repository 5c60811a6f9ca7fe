"""What CAREamics itself writes is scored as it lies."""

import numpy as np
import pytest
import tifffile
import zarr

import denoise_score as ds
from tests.helpers import images, save


@pytest.mark.reference
@pytest.mark.filterwarnings("ignore")
def test_a_real_prediction_as_tiff_and_as_zarr(tmp_path):
    from careamics import CAREamist
    from careamics.config import create_n2v_config

    targets, noisy = images(2, 64, 64)
    inputs = zarr.create_group(tmp_path / "noisy.zarr")
    for name, x, y in zip("ab", targets, noisy, strict=True):
        save(tmp_path / f"truth/{name}.tif", x)
        save(tmp_path / f"noisy/{name}.tif", y)
        inputs.create_array(name, data=y, chunks=(32, 32))
    config = create_n2v_config(
        experiment_name="tiny",
        data_type="array",
        axes="SYX",
        patch_size=(32, 32),
        batch_size=2,
        num_epochs=1,
        num_steps=1,
    )
    model = CAREamist(config, work_dir=tmp_path, enable_progress_bar=False)
    model.train(train_data=noisy, val_data=noisy[:1])
    tiles = {"axes": "YX", "tile_size": (32, 32), "tile_overlap": (8, 8), "num_workers": 0}
    arrays = [f"{(tmp_path / 'noisy.zarr').as_uri()}/{name}" for name in "ab"]
    for source, given, written, folder in [
        (tmp_path / "noisy", "tiff", "tiff", "tiffs"),
        (arrays, "zarr", "zarr", "store"),
        (tmp_path / "noisy", "tiff", "zarr", "unused"),  # this writes a store beside each input
    ]:
        places = {"data_type": given, "write_type": written, "prediction_dir": tmp_path / folder}
        model.predict_to_disk(source, in_memory=False, **places, **tiles)

    files = [next((tmp_path / "tiffs").rglob(f"{name}*")) for name in "ab"]
    errors = np.abs(np.array([tifffile.imread(it).squeeze() for it in files], float) - targets)
    for folder, names in [("tiffs", None), ("store", None), ("noisy", "{case}.zarr")]:
        result = ds.score(tmp_path / folder, tmp_path / "truth", metrics="mae", names=names)
        found = [case.means[0] for case in result.cases]
        assert found == pytest.approx(errors.mean(axis=(1, 2)), rel=1e-4)
