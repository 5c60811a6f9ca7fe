"""Writes MRC, HDF5 and Zarr with their own libraries, and reads them back with ours."""

import json
import warnings

import h5py
import mrcfile
import numpy as np
import zarr

from denoise_score.images.formats import open_stack


def read(path):
    stack = open_stack(path)
    return np.reshape([stack.plane(index) for index in range(stack.count)], stack.shape)


def save_mrc(path, values):
    mrcfile.write(path, values, overwrite=True)
    return path


def save_hdf5(path, values, name="data", file=(), labels=(), **options):
    with h5py.File(path, "w", **dict(file)) as opened:
        data = opened.create_dataset(name, data=values, **options)
        for axis, label in enumerate(labels):
            data.dims[axis].label = label
    return path


def save_zarr(path, values, **options):
    with warnings.catch_warnings(action="ignore"):  # that a codec is not in the specification
        array = zarr.create_array(path, shape=values.shape, dtype=values.dtype, **options)
    array[...] = values
    return path


def save_ome_zarr(path, values, version="0.5", axes="zcyx", **options):
    """An image with a second level of resolution, and labels beside it."""
    scales = {"axes": [{"name": it} for it in axes], "datasets": [{"path": "s0"}, {"path": "s1"}]}
    attributes = {"multiscales": [scales]}
    if version == "0.4":
        options |= {"zarr_format": 2, "chunk_key_encoding": {"name": "v2", "separator": "/"}}
    else:
        attributes = {"ome": attributes | {"version": version}}
    zarr.create_group(path, zarr_format=options.get("zarr_format", 3), attributes=attributes)
    small = values[..., ::2, ::2]
    for name, level in (("s0", values), ("s1", small), ("labels/cells", small)):
        save_zarr(path, level, name=name, **options)
    return path


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def files_of(folder, prefix=""):
    """{name: bytes} for all that a folder holds, as for a zip."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {prefix + path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
