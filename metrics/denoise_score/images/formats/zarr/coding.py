"""What a Zarr array's header says of its chunks."""

import math
import operator
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import zarr
from numcodecs.checksum32 import CRC32C
from zarr.storage import MemoryStore, StorePath

from denoise_score import limits
from denoise_score.arrays import Plane
from denoise_score.errors import RefusedError, damaged, decoding
from denoise_score.images.formats import codecs
from denoise_score.images.formats.chunks import grid_of
from denoise_score.images.formats.zarr.nodes import Json
from denoise_score.images.stack import Shape, require_real, require_sane

_COMPRESSORS = {name: name for name in ("blosc", "bz2", "gzip", "lz4", "lzma", "zstd")}
_COMPRESSORS["zlib"] = "deflate"
_PLAIN = [{"name": "bytes", "configuration": {"endian": "little"}}]


class Coding(NamedTuple):
    """How an array of one shape becomes bytes.

    Attributes:
        order: The array's axes, in the order in which they are stored.
    """

    shape: Shape
    dtype: np.dtype[Any]
    order: Shape
    steps: list[codecs.Step]

    @property
    def nbytes(self) -> int:
        """The size of the values."""
        return math.prod(self.shape) * self.dtype.itemsize

    def read(self, file: BinaryIO, offset: int, length: int) -> Plane:
        """The array that lies at this place in a file."""
        data = codecs.read_chunk(file, offset, length, self.steps, self.nbytes)
        values = data.view(self.dtype).reshape([self.shape[axis] for axis in self.order])
        return values.transpose([self.order.index(axis) for axis in range(len(self.order))])


class Layout(NamedTuple):
    """Where an array's chunks lie, and how they are coded.

    Attributes:
        array: zarr's reading of the header. Its chunks are the files, and it has no codecs.
        table: The coding of a shard's table of chunks, if the files are shards.
    """

    array: Any
    chunk: Coding
    table: Coding | None = None
    is_table_first: bool = False


def _step(name: str, settings: Json, dtype: np.dtype[Any]) -> codecs.Step:
    """Only the codecs named here ever run. Others, such as pickle, may run any code."""
    name = name.removeprefix("numcodecs.")
    if name in _COMPRESSORS and (name != "lzma" or settings.get("format", 1) in (1, 2)):
        return codecs.compressor(_COMPRESSORS[name])
    if name == "shuffle":
        return codecs.shuffle(int(settings.get("elementsize", 4)))
    if name == "fletcher32":
        return codecs.fletcher32()
    if name == "crc32c" and settings.get("location", "end") == "end":
        return codecs.checksum(CRC32C.checksum)
    keeps_type = all(dtype == (settings.get(key) or dtype) for key in ("dtype", "astype"))
    if name == "delta" and keeps_type:
        return codecs.Step(lambda data, _: data.view(dtype).cumsum(dtype=dtype).astype(dtype), 0)
    if name in ("bitround", "quantize") and keeps_type:  # these only round before writing
        return codecs.Step(lambda data, _: data, 0)
    raise codecs.unsupported_codec(name)


def _named(listed: list[Any]) -> list[tuple[str, Json]]:
    """The name and settings of each codec in a list of version 3."""
    limits.require_at_most(limits.CODECS, len(listed), "codecs")
    full: list[Json] = [{"name": it} if isinstance(it, str) else it for it in listed]
    return [(it["name"], it.get("configuration") or {}) for it in full]


def _coding(shape: Shape, dtype: np.dtype[Any], named: list[tuple[str, Json]]) -> Coding:
    order = tuple(range(len(shape)))
    steps: list[codecs.Step] = []
    for name, settings in named:
        if name == "transpose" and not steps:
            order = tuple(order[axis] for axis in settings["order"])
        elif name == "bytes" and not steps:
            dtype = dtype.newbyteorder(">" if settings.get("endian") == "big" else "<")
        elif name == "bytes" and settings.get("endian") != "big":  # after a filter such as delta
            continue
        else:
            steps.append(_step(name, settings, dtype))
    if sorted(order) != list(range(len(shape))):
        raise damaged("its order of axes does not fit its shape")
    codecs.require_modest(steps)
    return Coding(shape, dtype, order, steps)


def _parse(header: Json, type_name: object, plain: Json) -> Any:
    """zarr's reading of a header whose codecs are replaced by `plain`."""
    if not isinstance(type_name, str) or len(type_name) > 16 or type_name == "string":
        raise RefusedError("values are not numbers", "expected real numbers; save it as float32")
    require_real(np.dtype(type_name))
    require_sane(tuple(header["shape"]))
    return zarr.Array.from_dict(StorePath(MemoryStore()), header | plain | {"attributes": {}})


def _version_2(header: Json) -> Layout:
    array = _parse(header, header["dtype"], {"filters": None, "compressor": None})
    listed = [*(header.get("filters") or ()), *filter(None, [header.get("compressor")])]
    limits.require_at_most(limits.CODECS, len(listed), "codecs")
    coding = _coding(array.chunks, np.dtype(header["dtype"]), [(it["id"], it) for it in listed])
    return Layout(
        array, coding._replace(order=coding.order[:: -1 if header["order"] == "F" else 1])
    )


def _version_3(header: Json) -> Layout:
    if header.get("storage_transformers"):
        raise codecs.unsupported_codec("a storage transformer")
    array, named = _parse(header, header["data_type"], {"codecs": _PLAIN}), _named(header["codecs"])
    if [name for name, _ in named] != ["sharding_indexed"]:
        return Layout(array, _coding(array.chunks, array.dtype, named))
    shard = named[0][1]
    require_sane(chunk := tuple(map(int, shard["chunk_shape"])))
    table = _coding(
        (*grid_of(array.chunks, chunk), 2), np.dtype(np.uint64), _named(shard["index_codecs"])
    )
    if any(map(operator.mod, array.chunks, chunk)) or None in [it.added for it in table.steps]:
        raise damaged("its chunks do not fit its shards")
    coding = _coding(chunk, array.dtype, _named(shard["codecs"]))
    return Layout(array, coding, table, shard.get("index_location") == "start")


def read_layout(header: Json) -> Layout:
    """The layout that an array's header gives, in either version of Zarr."""
    with decoding():  # the header may be any JSON
        return _version_2(header) if header["zarr_format"] == 2 else _version_3(header)
