"""The planes of a page's viewer, within a limit on the page's size.

Each picture is a small overview of the whole plane, and tiles of true pixels that are drawn over
it on zooming in. If not all tiles fit in the page, those with the largest errors go in.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import numpy as np
from PIL import Image

from denoise_score.advice.picked_planes import PickedPlane
from denoise_score.advice.residual import Peak
from denoise_score.arrays import Floats
from denoise_score.engine.workers import Workers
from denoise_score.outputs.panels import Panel, Scale, data_url, pick_pixels

Outcome = TypeVar("Outcome")

_PAGE_BYTES = 13_000_000
_BYTES_AROUND_A_TILE = 80
_OVERVIEW_SIDE = 400
_TILE_SIDE = 256
_MOST_TILES = 128  # of one plane; no more would fit in a page
_SPARE_TILES = 3  # beyond the promised ones, of a plane that is shown for no reason of its own
_PIXELS_FOR_ONE_AT_A_TIME = 2**23


@dataclass
class Picture:
    """A panel as a page holds it. Each tile is its top row, its left column and its URL."""

    title: str
    kind: str
    note: str
    scale: Scale
    overview: str
    tiles: list[tuple[int, int, str]] = field(default_factory=list)


class _Tile(NamedTuple):
    top: int
    left: int
    images: list[tuple[Picture, Image.Image]]


@dataclass
class View:
    """The pictures of one plane.

    Attributes:
        reason: Why it is shown, such as "Worst case"; or empty, if only because there is room.
        step: The side of the block that one pixel of an overview stands for.
        waiting: The tiles that may yet go into the page, the most wanted first.
        promised: How many of those go in before any other plane gets all of its own.
    """

    pick: PickedPlane
    reason: str
    step: int
    pictures: list[Picture]
    waiting: list[_Tile]
    promised: int

    @property
    def landing(self) -> tuple[int, int] | None:
        """If only some tiles are in the page, the middle of the first: a place with true pixels."""
        tiles, sides = self.pictures[0].tiles, self.pick.case.target.stack.sides
        if not 0 < len(tiles) < math.prod(math.ceil(side / _TILE_SIDE) for side in sides):
            return None
        return tiles[0][0] + _TILE_SIDE // 2, tiles[0][1] + _TILE_SIDE // 2


def pixels_of(pick: PickedPlane) -> int:
    """How many pixels the plane has."""
    return math.prod(pick.case.target.stack.sides)


def on_each(
    work: Callable[[PickedPlane], Outcome], picks: Sequence[PickedPlane], workers: Workers
) -> list[Outcome]:
    """`work` on each plane. Very large ones take turns, as each needs several copies."""
    is_large = max(map(pixels_of, picks)) > _PIXELS_FOR_ONE_AT_A_TIME
    return list((Workers() if is_large else workers).map(work, picks))


def make_view(
    pick: PickedPlane, reason: str, panels: Sequence[Panel], error: Floats, peaks: Sequence[Peak]
) -> View:
    """Paint a plane's panels. The tiles at the peaks come first, then those with most error."""
    step = math.ceil(max(error.shape) / _OVERVIEW_SIDE)
    pictures = []
    for panel in panels:
        values, counted = panel.values, panel.counted
        if step > 1 and panel.kind != "graph":
            values = panel.shrink(values, step)
            counted = None if counted is None else pick_pixels(counted, step)
        overview = data_url(panel.scale.paint(values, counted))
        pictures.append(Picture(panel.title, panel.kind, panel.note, panel.scale, overview))
    if step == 1:
        return View(pick, reason, step, pictures, [], 0)

    def part(corner: Sequence[int]) -> tuple[slice, ...]:
        return tuple(slice(at, at + _TILE_SIDE) for at in corner)

    def tile(corner: tuple[int, ...]) -> _Tile:
        at = part(corner)
        images = [
            (picture, it.scale.paint(it.values[at], None if it.counted is None else it.counted[at]))
            for picture, it in zip(pictures, panels, strict=True)
            if it.kind != "graph" and not (it.is_smooth and step > 2)
        ]
        return _Tile(corner[0], corner[1], images)

    corners = sorted(
        itertools.product(*(range(0, side, _TILE_SIDE) for side in error.shape)),
        key=lambda corner: -np.abs(error[part(corner)]).mean(),
    )
    at_peaks = [tuple(at - at % _TILE_SIDE for at in peak[:2]) for peak in peaks]
    first = dict.fromkeys([*at_peaks, corners[0]])
    wanted = list(first | dict.fromkeys(corners))[
        : _MOST_TILES if reason else len(first) + _SPARE_TILES
    ]
    return View(pick, reason, step, pictures, list(map(tile, wanted)), len(first))


def _by_priority(views: Sequence[View]) -> Iterator[_Tile]:
    for view in views:
        yield from view.waiting[: view.promised]
    for view in views:
        yield from view.waiting[view.promised :]


def fill_page(page: Callable[[], str], views: Sequence[View]) -> str:
    """The page, once its views have as many tiles as it has room for."""
    room = _PAGE_BYTES - len((bare := page()).encode(errors="replace"))
    for tile in _by_priority(views):
        urls = [data_url(image) for _, image in tile.images]
        room -= sum(len(url) + _BYTES_AROUND_A_TILE for url in urls)
        if room < 0:
            break
        for (picture, _), url in zip(tile.images, urls, strict=True):
            picture.tiles.append((tile.top, tile.left, url))
    return page() if any(view.waiting for view in views) else bare
