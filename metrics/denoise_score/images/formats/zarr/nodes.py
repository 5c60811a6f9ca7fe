"""The groups and arrays of a Zarr store, and which of them are images."""

import json
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, TypeAlias

from denoise_score import limits
from denoise_score.errors import RefusedError, damaged, decoding, leaves_submission
from denoise_score.images.stack import Unopened, not_one_image

Parts: TypeAlias = tuple[str, ...]  # the folders that lead from a store to something in it
Json: TypeAlias = dict[str, Any]

HEADERS = ("zarr.json", ".zarray", ".zgroup")
_LEAST_COST = 2048  # finding a header takes as long as parsing so many bytes


def find_file(image: Unopened, parts: Parts) -> tuple[str, int] | None:
    """The path and size of a file in the store, or None if it is absent."""
    path = str(image.locate("/".join((image.path.name, *parts))))
    try:
        status = os.stat(path)
    except FileNotFoundError:
        if os.path.islink(path):  # a broken link must not pass for a chunk of fill values
            raise
        return None
    if not stat.S_ISREG(status.st_mode):
        raise damaged("one of its headers or chunks is not a file")
    return path, status.st_size


def _read_json(image: Unopened, parts: Parts) -> Json | None:
    if not (found := find_file(image, parts)):
        return None
    image.budget.spend(limits.PARSED_BYTES, max(found[1], _LEAST_COST))
    with open(found[0], "rb") as file, decoding():
        return {**json.load(file)}  # not msgspec, since Python writes NaN into attributes


class Node(NamedTuple):
    """A group or an array.

    Attributes:
        array: An array's header, or None for a group.
        full_resolution: For an OME image, the way from the store to its largest array.
        axis_names: What the writer calls each axis.
    """

    parts: Parts
    array: Json | None
    full_resolution: Parts | None
    axis_names: list[object]

    @property
    def is_image(self) -> bool:
        """Whether it is an OME image, or an array with two or more axes."""
        shape = (self.array or {}).get("shape")
        return bool(self.full_resolution) or (isinstance(shape, list) and len(shape) > 1)


def _within(parts: Parts, path: str) -> Parts:
    limits.require_at_most(limits.NAME_LENGTH, len(path), "characters in a path")
    steps = path.replace("\\", "/").split("/")
    if ".." in steps or not steps[0] or ":" in path or not path.isprintable():
        raise leaves_submission("an OME-Zarr image's path")
    return (*parts, *(step for step in steps if step not in ("", ".")))


def read_node(image: Unopened, parts: Parts) -> Node | None:
    """The group or array at this place in the store, in either version of Zarr."""
    attributes: Any
    if (header := _read_json(image, (*parts, "zarr.json"))) is not None:
        array = header if header.get("node_type") == "array" else None
        attributes = header.get("attributes") or {}
    else:
        array = _read_json(image, (*parts, ".zarray"))
        if array is None and not find_file(image, (*parts, ".zgroup")):
            return None
        attributes = _read_json(image, (*parts, ".zattrs")) or {}
    with decoding():  # the attributes may be any JSON
        if array is not None:
            names = array.get("dimension_names") or attributes.get("_ARRAY_DIMENSIONS") or []
            return Node(parts, array, None, list(names))
        if not (scales := attributes.get("ome", attributes).get("multiscales")):
            return Node(parts, None, None, [])
        names = [it["name"] if isinstance(it, dict) else it for it in scales[0].get("axes", [])]
        return Node(parts, None, _within(parts, scales[0]["datasets"][0]["path"]), names)


def _images(
    image: Unopened, parts: Parts, children: Callable[[Parts], Iterable[str]]
) -> Iterator[Node]:
    limits.require_at_most(limits.FOLDER_DEPTH, len(parts), "levels of folders")
    image.budget.spend(limits.PARSED_BYTES, _LEAST_COST)
    node = read_node(image, parts)
    if node and node.is_image:
        yield node
    elif not node or node.array is None:  # some writers give a group no header
        for name in children(parts):
            yield from _images(image, (*parts, name), children)


def images_below(image: Unopened, children: Callable[[Parts], Iterable[str]]) -> list[Node]:
    """The store's images. `children` names the groups and arrays in one of its groups."""
    found = list(_images(image, (), children))
    if not found and not read_node(image, ()):
        detail = "expected zarr.json, .zarray or .zgroup in it; copy its hidden files too"
        raise RefusedError("not a Zarr store", detail)
    return found


def only_array(image: Unopened) -> Node:
    """The array that holds the pixels of the store's one image."""

    def children(parts: Parts) -> Iterator[str]:
        folder = image.locate("/".join((image.path.name, *parts)))
        # A zip's folders are not on disk. Its images are found by `find_images`.
        for name in sorted(os.listdir(folder)) if folder.is_dir() else ():
            image.budget.spend(limits.ENTRIES, len(HEADERS))
            if any(os.path.lexists(folder / name / header) for header in HEADERS):
                yield name

    found = images_below(image, children)
    if len(found) != 1:
        raise not_one_image(["/".join(node.parts) for node in found])
    if not (parts := found[0].full_resolution):
        return found[0]
    node = read_node(image, parts)
    if not node or node.array is None:
        raise damaged("the array of its full resolution is not there")
    return node._replace(axis_names=found[0].axis_names or node.axis_names)
