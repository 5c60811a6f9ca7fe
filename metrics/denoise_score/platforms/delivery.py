"""Stores an image as Grand Challenge passes it on: a TIFF or MHA as it is, and the rest as MHA."""

import shutil
import uuid
from pathlib import Path

import numpy as np

from denoise_score.errors import reading
from denoise_score.images.stack import Stack

_ELEMENT_TYPES = {"i1": "CHAR", "i2": "SHORT", "i4": "INT", "i8": "LONG_LONG"}
_ELEMENT_TYPES |= {f"u{kind[1]}": f"U{name}" for kind, name in _ELEMENT_TYPES.items()}
_ELEMENT_TYPES |= {"f4": "FLOAT", "f8": "DOUBLE"}


def _write_mha(stack: Stack, path: Path) -> None:
    components = stack.components
    shape = stack.shape[: -2 - (components > 1)] + stack.sides
    with reading():
        kind = stack.decode(0).dtype.str[1:]
    kind = kind if kind in _ELEMENT_TYPES else "f8"
    fields = {
        "ObjectType": "Image",
        "NDims": len(shape),
        "BinaryData": True,
        "BinaryDataByteOrderMSB": False,
        "DimSize": " ".join(map(str, shape[::-1])),
        "ElementNumberOfChannels": components,
        "ElementType": f"MET_{_ELEMENT_TYPES[kind]}",
        "ElementDataFile": "LOCAL",
    }
    with open(path, "wb") as file:
        file.write("".join(f"{key} = {value}\n" for key, value in fields.items()).encode())
        for first in range(0, stack.count, components):
            planes = [stack.plane(first + at) for at in range(components)]
            file.write(np.stack(planes, axis=-1).astype(f"<{kind}").tobytes())


def deliver(path: Path, stack: Stack, folder: Path, name: uuid.UUID) -> None:
    """Put the image at `path` in `folder`, under a name that tells nothing of it."""
    folder.mkdir(parents=True)
    if stack.format == "TIFF":
        suffix = path.suffix if path.suffix.lower() in (".tif", ".tiff") else ".tif"
        shutil.copyfile(path, folder / f"{name}{suffix}")
    elif stack.format == "MetaImage" and not stack.data_file:
        shutil.copyfile(path, folder / f"{name}.mha")
    else:
        _write_mha(stack, folder / f"{name}.mha")
