"""Every limit on input. Those on a submission follow the size of its targets."""

import math
import operator
import sys
from typing import NamedTuple

from denoise_score.errors import RefusedError

PLANE_PIXELS = 16384 * 16384
PLANES_PER_FILE = 1_000_000
AXES = 32
FILES = 100_000
FOLDER_DEPTH = 32
NAME_LENGTH = 255
TILE_BYTES = 128 * 2**20  # unless a plane is about as large
ROOMY_TILE_BYTES = 32 * 2**20  # of a tile that lies mostly outside its image
JPEG_SCANS = 32
CODECS = 8  # that one chunk passes through
HDF5_OBJECTS = 1000
MAGNITUDE = 1e30


class Allowance(NamedTuple):
    """How much of something a submission may have: `shared`, and more for each part of a target."""

    what: str
    shared: int
    per_file: int = 0
    per_plane: int = 0
    per_row: int = 0
    per_pixel: float = 0


# Reading up to `shared` takes well under a second; the other parts take about as long as scoring.
ENTRIES = Allowance("files and folders", 20_000, per_file=16, per_plane=8, per_pixel=1 / 3072)
JOBS = Allowance("jobs", 1000, per_file=2)
JSON_BYTES = Allowance("bytes of JSON", 8 * 2**20, per_file=2**14)
JSON_OBJECTS = Allowance("JSON objects", 100_000, per_file=128)
ZIP_INDEX_BYTES = Allowance(
    "bytes in a zip's list of files", 3 * 2**20, 2**11, 2**10, per_pixel=1 / 24
)
ZIP_BYTES = Allowance("bytes from this zip", 128 * 2**20, 2**16, 2**12, per_pixel=32)
PAGES = Allowance("pages", 10_000, per_plane=4, per_pixel=1 / 1024)
TAGS = Allowance("TIFF tags", 1_000_000, per_plane=256, per_pixel=1 / 32)
TILES = Allowance("strips, tiles or chunks", 20_000, per_plane=16, per_row=1, per_pixel=1 / 256)
CHUNK_FILES = Allowance("files of chunks", 4000, per_file=16, per_plane=4, per_pixel=1 / 4096)
HDF5_MILLISECONDS = Allowance("ms to read an HDF5 header", 300, 200, 1, per_pixel=1 / 16384)
PADDING_BYTES = Allowance("bytes of tiles outside the image", 2**26, per_plane=2**19, per_pixel=12)
METADATA_BYTES = Allowance("bytes of metadata", 2**25, 2**18, 2**15, per_pixel=1)
PARSED_BYTES = Allowance("bytes of headers to parse", 2**22, 2**14, 2**11, per_pixel=1 / 16)


def require_at_most(limit: int, found: int, what: str) -> None:
    """Refuse a count that is over its limit."""
    if found > limit:
        raise RefusedError("over a limit", f"at most {limit:,} {what} are allowed, found {found:,}")


def most_tile_bytes(bytes_inside: int, plane_pixels: int) -> int:
    """How large a prediction's tile or chunk may be, given how much of it lies in the image."""
    return min(max(ROOMY_TILE_BYTES, 4 * bytes_inside), max(TILE_BYTES, 32 * plane_pixels))


class Budget:
    """What may be spent on reading the predictions for targets of these shapes.

    `share` is the part of each shared allowance that falls to them. With no shapes there is no
    limit: that is the budget for a target, which comes from the organiser.
    """

    def __init__(self, *shapes: tuple[int, ...], share: float = 1) -> None:
        self.is_limited = bool(shapes)
        self.sizes = [share, len(shapes), 0, 0, 0]  # in the order of an Allowance's numbers
        for *leading, height, width in shapes:
            planes = math.prod(leading)
            self.sizes[2] += planes
            self.sizes[3] += planes * height
            self.sizes[4] += planes * height * width
        self._left: dict[str, int] = {}

    def most(self, allowance: Allowance) -> int:
        """The whole allowance."""
        if not self.is_limited:
            return sys.maxsize
        return int(sum(map(operator.mul, allowance[1:], self.sizes)))

    def spend(self, allowance: Allowance, amount: int) -> None:
        """Use up some of an allowance, before doing the work that it stands for."""
        what, left = allowance.what, self._left.get(allowance.what)
        left = self._left[what] = (self.most(allowance) if left is None else left) - amount
        if left < 0:
            detail = f"at most {self.most(allowance):,} {what} are allowed"
            raise RefusedError("over a limit", f"{detail} for targets of this size")
