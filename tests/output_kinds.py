"""Kinds of output that an algorithm may leave, and whether Grand Challenge imports one image.

Each writes a prediction for `target(kind)` into a folder. The verdicts are panimg's, and a
reference test holds them to it.
"""

import numpy as np
import SimpleITK
import tifffile
from PIL import Image

from tests.helpers import images, save, set_tag

PLANE, STACK = images(24, 32)[0], images(5, 24, 32)[0]
BYTES = (PLANE // 4).astype(np.uint8)
COLOURS = np.stack([BYTES, BYTES[::-1], BYTES[:, ::-1], BYTES // 2, BYTES // 3], axis=-1)
KINDS = {}


def kind(name, is_imported, target, write):
    KINDS[name] = is_imported, target, write


def tiff(image, name="out.tif", tags=None, **options):
    def write(folder):
        path = save(folder / name, image, **{"resolutionunit": 2} | options)
        for tag, value in (tags or {}).items():
            set_tag(path, tag, value)

    return write


def mha(image, name="out.mha", then=lambda path: None, **options):
    return lambda folder: then(save(folder / name, image, **options))


def picture(image, name, **options):
    return lambda folder: Image.fromarray(image).save(folder / name, **options)


def text(name):
    return lambda folder: (folder / name).write_text("loss = 0.1\n")


def both(first, second):
    return lambda folder: (first(folder), second(folder))


def with_line(line):
    return lambda path: path.write_bytes(path.read_bytes().replace(b"DimS", line + b"\nDimS", 1))


def by_simpleitk(image, name):
    return lambda it: SimpleITK.WriteImage(SimpleITK.GetImageFromArray(image), str(it / name))


def planes(count):
    return np.moveaxis(COLOURS[..., :count], -1, 0)


GOOD, PALETTE = tiff(PLANE), np.tile(np.arange(256, dtype=np.uint16) * 256, (3, 1))
FIVE_AXES = images(2, 2, 2, 24, 32)[0]

kind("TIFF in inches", True, PLANE, GOOD)
kind("TIFF in centimetres", True, STACK, tiff(STACK, resolutionunit=3, resolution=(1e4, 1e4)))
kind("float32 TIFF", True, STACK, tiff(STACK.astype("f4")))
kind("float64 TIFF", True, STACK, tiff(STACK.astype("f8")))
kind("float16 TIFF", True, STACK, tiff(STACK.astype("f2")))
kind("BigTIFF", True, STACK, tiff(STACK, bigtiff=True))
kind("big-endian TIFF", True, STACK, tiff(STACK, byteorder=">"))
kind("tiled deflate TIFF", True, STACK, tiff(STACK, tile=(16, 16), compression="zlib"))
kind("OME-TIFF", True, STACK, tiff(STACK, "out.ome.tif"))
kind("TIFF of five axes", True, FIVE_AXES, tiff(FIVE_AXES))
kind("RGB TIFF", True, planes(3), tiff(COLOURS[..., :3], photometric="rgb"))
kind("RGBA TIFF", True, planes(4), tiff(COLOURS[..., :4], photometric="rgb"))
kind("TIFF with no suffix", True, PLANE, tiff(PLANE, "out"))
kind("TIFF named .png", True, PLANE, tiff(PLANE, "out.png"))
kind("hidden TIFF", True, PLANE, tiff(PLANE, ".out.tif"))
kind("TIFF in a subfolder", True, PLANE, tiff(PLANE, "deep/out.tif"))
kind("TIFF by Pillow with dpi", True, PLANE, picture(PLANE, "out.tif", dpi=(300, 300)))
kind("TIFF by SimpleITK", True, PLANE, by_simpleitk(PLANE, "out.tif"))
kind("TIFF by Pillow", False, PLANE, picture(PLANE, "out.tif"))
kind("plain tifffile", False, PLANE, lambda it: tifffile.imwrite(it / "out.tif", PLANE))
kind("ImageJ TIFF", False, STACK, tiff(STACK, imagej=True, resolutionunit=None))
kind("TIFF in millimetres", False, PLANE, tiff(PLANE, resolutionunit=4))
kind("zero XResolution", False, PLANE, tiff(PLANE, tags={"XResolution": (0, 1)}))
kind("zero YResolution", False, PLANE, tiff(PLANE, tags={"YResolution": (0, 1)}))
kind("resolution over zero", False, PLANE, tiff(PLANE, tags={"XResolution": (1, 0)}))
kind("MINISWHITE TIFF", False, PLANE, tiff(PLANE, photometric="miniswhite"))
kind("palette TIFF", False, BYTES, tiff(BYTES, photometric="palette", colormap=PALETTE))
kind("CMYK TIFF", False, planes(4), tiff(COLOURS[..., :4], photometric="separated"))
kind("8-bit PNG", False, BYTES, picture(BYTES, "out.png"))
kind("16-bit PNG", False, PLANE, picture(PLANE, "out.png"))
kind("RGB PNG", False, planes(3), picture(COLOURS[..., :3], "out.png"))
kind("two-channel PNG", False, planes(2), picture(COLOURS[..., :2], "out.png"))
kind("one-bit PNG", False, BYTES, picture(BYTES > 99, "out.png"))
kind("JPEG", False, BYTES, picture(BYTES, "out.jpg"))
kind("BMP", False, BYTES, picture(BYTES, "out.bmp"))
kind("NumPy", False, PLANE, mha(PLANE, "out.npy"))
kind("MHA", True, STACK, mha(STACK, "output.mha"))
kind("compressed float MHA", True, STACK, mha(STACK.astype("f4"), compress=True))
kind("int64 MHA", True, STACK, mha(STACK.astype("i8")))
kind("MHA of four axes", True, FIVE_AXES[0], mha(FIVE_AXES[0]))
kind("MHD with its data", True, STACK, mha(STACK, "out.mhd"))
kind("compressed MHD", True, STACK, mha(STACK, "out.mhd", compress=True))
kind("MHA of three components", True, planes(3), mha(COLOURS[..., :3], vector=True))
kind("MHA of four components", True, planes(4), mha(COLOURS[..., :4], vector=True))
kind("MHA named .tif", True, STACK, mha(STACK, then=lambda it: it.rename(it.with_suffix(".tif"))))
kind("MHA of two components", False, planes(2), mha(COLOURS[..., :2], vector=True))
kind("MHA of five components", False, planes(5), mha(COLOURS, vector=True))
kind("MHA of five axes", False, FIVE_AXES, mha(FIVE_AXES))
kind("MHD alone", False, STACK, mha(STACK, "out.mhd", lambda it: it.with_suffix(".raw").unlink()))
kind("MHA with Latin-1", False, STACK, mha(STACK, then=with_line(b"Comment = 5 \xb5m")))
kind("MHA with a long line", False, STACK, mha(STACK, then=with_line(b"Note = " + b"x" * 10_000)))
kind("nothing", False, PLANE, lambda folder: None)
kind("an empty file", False, PLANE, lambda folder: (folder / "out.tif").touch())
kind("a TIFF's first bytes", False, PLANE, lambda it: (it / "out.tif").write_bytes(b"II*\0"))
kind("two TIFFs", False, PLANE, both(GOOD, tiff(PLANE, "copy.tif")))
kind("TIFF beside an MHA", False, PLANE, both(GOOD, mha(PLANE)))
kind("TIFF beside a hidden one", False, PLANE, both(GOOD, tiff(PLANE, ".copy")))
kind("TIFF above another", False, PLANE, both(GOOD, tiff(PLANE, "debug/copy.tif")))
kind("TIFF beside two components", False, PLANE, both(GOOD, mha(COLOURS[..., :2], vector=True)))
kind("TIFF beside an MHA of five axes", True, PLANE, both(GOOD, mha(FIVE_AXES)))
kind("TIFF beside a log", True, PLANE, both(GOOD, text("log.txt")))
kind("TIFF beside a PNG", True, PLANE, both(GOOD, picture(BYTES[:9], "out.png")))
kind("TIFF beside a plain one", True, PLANE, both(GOOD, tiff(STACK, "a.tif", resolutionunit=1)))
kind("TIFF beside five components", True, PLANE, both(GOOD, mha(COLOURS, vector=True)))
