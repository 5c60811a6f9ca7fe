"""Zarr 2 and 3, and OME-Zarr at its full resolution.

zarr interprets an array's header, but is never given the store: it would follow links, and run any
codec that the header names. Every file is found through `Unopened.locate`.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from denoise_score import limits
from denoise_score.arrays import Plane
from denoise_score.errors import damaged
from denoise_score.images.formats.chunks import Opener, chunked_stack, grid_of, spend_on_chunks
from denoise_score.images.formats.raw import require_bytes
from denoise_score.images.formats.zarr.coding import Coding, Layout, read_layout
from denoise_score.images.formats.zarr.nodes import (
    HEADERS,
    Parts,
    find_file,
    images_below,
    only_array,
)
from denoise_score.images.stack import Stack, Unopened

_ABSENT = -1  # also what a shard's table has for an absent chunk, read as a signed number
_SHARD_COST = 2  # reading its table takes as long as finding the file


def _shard_table(coding: Coding, is_first: bool, path: str, size: int) -> Plane:
    """The offset and length of each chunk in a shard."""
    length = coding.nbytes + sum(step.added or 0 for step in coding.steps)
    require_bytes(length, size)
    with open(path, "rb") as file:
        table = coding.read(file, 0 if is_first else size - length, length).astype(np.int64)
    stored = table[(table != _ABSENT).any(axis=-1)]
    if (stored < 0).any() or (stored[:, 0] > size - stored[:, 1]).any():
        raise damaged("a chunk lies outside its shard")
    return table


def _find_chunks(image: Unopened, parts: Parts, layout: Layout) -> tuple[list[str], Plane]:
    """The files, and for each chunk its file's number, its offset and its length."""
    array, sharding = layout.array, layout.table
    files = grid_of(array.shape, array.chunks)
    image.budget.spend(limits.CHUNK_FILES, math.prod(files) * (_SHARD_COST if sharding else 1))
    if sharding:
        image.budget.spend(limits.METADATA_BYTES, math.prod(files) * sharding.nbytes)
    places = np.full((*grid_of(array.shape, layout.chunk.shape), 3), _ABSENT, np.int64)
    paths: list[str] = []
    for at in itertools.product(*map(range, files)):
        if not (found := find_file(image, (*parts, array.metadata.encode_chunk_key(at)))):
            continue
        path, size = found
        if sharding:
            spans = (slice(i * n, (i + 1) * n) for i, n in zip(at, sharding.shape, strict=False))
            own = places[tuple(spans)]
            table = _shard_table(sharding, layout.is_table_first, path, size)
            own[..., 0], own[..., 1:] = len(paths), table[tuple(map(slice, own.shape[:-1]))]
            # Only chunks of few bytes, as blank ones are, may share them.
            if (own[..., 2] - layout.chunk.nbytes // 16).sum() > size:
                raise damaged("the chunks of a shard overlap")
        else:
            places[at] = len(paths), 0, size
        paths.append(path)
    # Old writers put chunks in folders without saying so, and all would pass for absent.
    if not paths and find_file(image, (*parts, *"0" * len(files))):
        raise damaged('its chunks lie in folders, but its header lacks "dimension_separator": "/"')
    return paths, places.reshape(-1, 3)


def read_header(image: Unopened) -> Stack:
    """A store with one image in it, or one of the images that `find_images` gives."""
    node = only_array(image)
    layout = read_layout(node.array or {})
    shape, chunk = layout.array.shape, layout.chunk
    spend_on_chunks(image.budget, shape, chunk.shape, chunk.dtype.itemsize)
    paths, places = _find_chunks(image, node.parts, layout)
    fill: Any = 0 if layout.array.fill_value is None else layout.array.fill_value

    def read(number: int, opener: Opener) -> Plane:
        file, offset, length = places[number].tolist()
        if length == _ABSENT:  # writers leave out a chunk that holds only the fill value
            return np.broadcast_to(np.asarray(fill, chunk.dtype), chunk.shape)
        return chunk.read(opener(paths[file]), offset, length)

    return chunked_stack(image, shape, chunk.shape, chunk.dtype, read, node.axis_names)


def find_images(store: Unopened, files: Iterable[Parts]) -> list[Parts]:
    """Where the images lie in a store that has these files."""
    children = defaultdict(set)
    for *folders, name in files:
        for depth, folder in enumerate(folders if name in HEADERS else ()):
            children[tuple(folders[:depth])].add(folder)
    return [node.parts for node in images_below(store, lambda parts: sorted(children[parts]))]
