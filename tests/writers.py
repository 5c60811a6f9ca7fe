"""The ways in which real tools save a stack of shape (2, 3, 40, 48)."""

import numpy as np
import SimpleITK
import tifffile
from PIL import Image

from tests.helpers import save
from tests.stores import save_hdf5, save_mrc, save_ome_zarr, save_zarr


def pages(path, planes, **options):
    for plane in planes:
        tifffile.imwrite(path, plane, append=True, **options)


def flat(stack):
    return stack.reshape(-1, *stack.shape[-2:])


def tiff(**options):
    return lambda path, stack: save(path, stack, **options)


def renamed_ome(path, stack):
    save(path.with_name("first.ome.tif"), stack).rename(path)


def ome_with_pages_reversed(path, stack):
    size = 'SizeX="48" SizeY="40" SizeC="3" SizeZ="2" SizeT="1" DimensionOrder="XYCZT"'
    places = "".join(
        f'<TiffData IFD="{5 - i}" FirstZ="{i // 3}" FirstC="{i % 3}"/>' for i in range(6)
    )
    xml = f'<OME xmlns="urn:ome"><Image><Pixels {size}>{places}</Pixels></Image></OME>'
    save(path, flat(stack)[::-1], description=xml, metadata=None)


def with_thumbnails(path, stack):
    with tifffile.TiffWriter(path) as writer:
        for plane in flat(stack):
            writer.write(np.zeros((7, 5), np.uint8), subfiletype=1, metadata=None)
            writer.write(plane, metadata=None)
            writer.write(plane[::2, ::2], metadata=None)


def like_lsm(path, stack):
    """Zeiss's layout: planar channels, a thumbnail after each page, and the sizes in a tag."""
    info = np.zeros(1, tifffile.TIFF.CZ_LSMINFO)
    info["MagicNumber"], info["StructureSize"] = 67127628, info.nbytes
    info["DimensionZ"], info["DimensionTime"], info["DimensionChannels"] = 2, 1, 3
    tags = [(34412, "B", info.nbytes, info.tobytes(), True)]
    with tifffile.TiffWriter(path) as writer:
        for planes in stack:
            layout = {"planarconfig": "separate", "metadata": None}
            writer.write(planes, photometric="minisblack", extratags=tags, **layout)
            writer.write(np.zeros((3, 8, 8), np.uint8), photometric="rgb", subfiletype=1, **layout)
            tags = []


def by_pillow(path, stack):
    first, *others = map(Image.fromarray, flat(stack))
    first.save(path, save_all=True, append_images=others, compression="tiff_lzw")


def given(write, **options):
    return lambda path, stack: write(path, stack, **options)


WRITERS = {
    "plain.tif": tiff(),
    "flat.tif": lambda path, stack: save(path, flat(stack)),
    "spare axes.tif": lambda path, stack: save(path, stack[None, :, None, ..., None]),
    "page by page.tif": lambda path, stack: pages(path, flat(stack)),
    "sample by sample.tif": lambda p, stack: pages(p, stack, photometric="rgb", planarconfig=2),
    "planar rgb.tif": tiff(photometric="rgb", planarconfig="separate"),
    "planar rgb, tiled.tif": tiff(photometric="rgb", planarconfig="separate", tile=(16, 32)),
    "interleaved.tif": lambda path, stack: save(path, np.moveaxis(stack, 1, -1), photometric="rgb"),
    "imagej.tif": tiff(imagej=True),
    "imagej truncated.tif": tiff(imagej=True, truncate=True),
    "truncated.tif": tiff(truncate=True),
    "appended truncated.tif": lambda p, s: pages(p, s, photometric="minisblack", truncate=True),
    "kept.ome.tif": tiff(),
    "renamed ome.tif": renamed_ome,
    "ome, pages reversed.tif": ome_with_pages_reversed,
    "thumbnails.tif": with_thumbnails,
    "zeiss.lsm": like_lsm,
    "bigtiff.btf": tiff(bigtiff=True),
    "tiled.tiff": tiff(tile=(32, 32)),
    "deep tiles.tif": tiff(volumetric=True, tile=(2, 16, 16), compression="zlib"),
    "big-endian.tif": tiff(byteorder=">"),
    "lzw.tif": tiff(compression="lzw", rowsperstrip=7),
    "zstd.tif": tiff(compression="zstd", predictor=True),
    "packbits, big-endian.tif": tiff(compression="packbits", byteorder=">"),
    "float64.tif": lambda path, stack: save(path, stack.astype(float)),
    "pillow.tif": by_pillow,
    "itk.tif": lambda p, stack: SimpleITK.WriteImage(
        SimpleITK.GetImageFromArray(flat(stack)), str(p)
    ),
    "plain.mha": save,
    "compressed.mha": lambda path, stack: save(path, stack, compress=True),
    "vector.mha": lambda path, stack: save(path, np.moveaxis(stack, 1, -1), vector=True),
    "apart.mhd": lambda path, stack: save(path, stack, compress=True),
    "plain.npy": save,
    "fortran.npy": lambda path, stack: save(path, np.asfortranarray(stack)),
    "big-endian.npy": lambda path, stack: save(path, stack.astype(">f8")),
    "plain.mrc": save_mrc,
    "plain.h5": given(save_hdf5, labels="zcyx"),
    "gzip.h5": given(save_hdf5, chunks=(2, 2, 32, 32), compression="gzip", shuffle=True),
    "latest.hdf5": given(
        save_hdf5, name="a/b", file={"libver": "latest"}, chunks=(1, 1, 40, 48), compression="lzf"
    ),
    "plain.zarr": save_zarr,
    "shards.zarr": given(save_zarr, chunks=(1, 2, 20, 24), shards=(2, 2, 40, 48)),
    "blosc.ome.zarr": given(
        save_ome_zarr, version="0.4", chunks=(1, 3, 40, 48), compressors={"id": "blosc"}
    ),
    "UPPER.TIF": tiff(),
    "Zellkern é 1.5 µm.v2.tif": tiff(),
}
