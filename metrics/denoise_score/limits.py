"""Every limit on input. All but MAGNITUDE are checked from headers, before any decoding."""

from denoise_score.errors import RefusedError

PLANE_PIXELS = 16384 * 16384
PLANES_PER_FILE = 1_000_000
FILES = 100_000
JSON_BYTES = 64 * 2**20
HEADER_BYTES = 2**20
MAGNITUDE = 1e30

# A zip may unpack to this much more than its own size. Masks compress a thousandfold, so the
# allowance follows the size of the job rather than a ratio.
ZIP_GROWTH_BYTES = 256 * 2**20
ZIP_GROWTH_BYTES_PER_TARGET_PIXEL = 32
ZIP_DEPTH = 32


def require_at_most(limit: int, found: int, what: str) -> None:
    if found > limit:
        raise RefusedError("over a limit", f"at most {limit:,} {what} are allowed, found {found:,}")
