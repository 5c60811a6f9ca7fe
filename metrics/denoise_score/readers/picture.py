"""PNG, JPEG and BMP."""

from pathlib import Path

import imagecodecs
import numpy as np
from PIL import BmpImagePlugin, JpegImagePlugin, PngImagePlugin
from PIL.ImageFile import ImageFile

from denoise_score.arrays import Plane
from denoise_score.errors import RefusedError
from denoise_score.readers.stack import Stack, split_samples

# Not Image.open, whose own limit on size is below ours.
_OPENERS: dict[str, type[ImageFile]] = {
    "PNG": PngImagePlugin.PngImageFile,
    "JPEG": JpegImagePlugin.JpegImageFile,
    "BMP": BmpImagePlugin.BmpImageFile,
}
# PNG layouts that Pillow would cut to 8 bits, with their samples, or stretch, with the factor.
_DEEP_COLOUR = {"LA;16B": 2, "RGB;16B": 3, "RGBA;16B": 4}
_STRETCHED = {"L;2": 85, "L;4": 17}


def _pixels(image: ImageFile) -> Plane:
    if image.format == "BMP" and image.mode == "1":  # Pillow's name for a black and white palette
        return np.asarray(image.convert("L"))
    values = np.asarray(image)
    if image.mode == "P":
        palette = np.array(image.getpalette(), np.uint8).reshape(-1, 3)
        if np.all(palette == palette[:, :1]):
            return np.take(palette[:, 0], values)
    return values


def open_picture(path: Path, kind: str) -> Stack:
    with _OPENERS[kind](path) as image:
        width, height = image.size
        layout = str(image.tile[0].args)
        samples = _DEEP_COLOUR.get(layout, len(image.getbands()))
        if getattr(image, "is_animated", False):
            raise RefusedError("animated picture", "save a stack as TIFF")

    def decode(_: int) -> Plane:
        with _OPENERS[kind](path) as image:
            image.verify()  # loading skips a PNG's checksums
        if layout in _DEEP_COLOUR:
            return np.asarray(imagecodecs.png_decode(path.read_bytes()))[..., :samples]
        with _OPENERS[kind](path) as image:
            values = _pixels(image).reshape(height, width, samples)
        return values // _STRETCHED[layout] if layout in _STRETCHED else values

    shape = (*[samples] * (samples > 1), height, width)
    return Stack(kind, shape, split_samples(decode, samples), samples)
