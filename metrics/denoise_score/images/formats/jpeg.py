"""JPEG, as a file or as a TIFF's tile.

Where data is missing, libjpeg fills in grey and carries on. So every image is decoded twice, the
second time with noise after each run of coded data. A whole image never reads that far.
"""

import random
import re
import struct
from collections.abc import Callable, Iterator

import imagecodecs
import numpy as np

from denoise_score import limits
from denoise_score.arrays import Plane
from denoise_score.errors import RefusedError, damaged, decoding
from denoise_score.images.stack import Shape

NOISE = bytes(random.Random(0).choices(range(1, 255), k=64))  # holds no marker

_MARKER = re.compile(rb"\xff[^\x00\xff]")
_PROGRESSIVE, _START, _END, _SCAN = 0xC2, 0xD8, 0xD9, 0xDA
_FRAMES = {*range(0xC0, 0xD0)} - {0xC4, 0xC8, 0xCC}
_RESTARTS = range(0xD0, 0xD8)
_BARE = {0x01, _START, *_RESTARTS}  # markers that have no segment


def _frame_shape(segment: bytes) -> Shape:
    if len(segment) < 10:
        raise damaged("its JPEG header is broken")
    return struct.unpack_from(">HHB", segment, 5)


def _segments(data: bytes) -> Iterator[tuple[int, bytes, bytes]]:
    """Each marker's code, its segment, and the coded data that follows it."""
    count, most, room = 0, 256, 4096  # until the frame tells the image's size
    marker = _MARKER.match(data)
    while marker and (code := marker[0][1]) != _END:
        limits.require_at_most(most, count := count + 1, "markers in a JPEG of this size")
        at = marker.end()
        if code not in _BARE:
            at += max(2, int.from_bytes(data[at : at + 2]))
        segment = data[marker.start() : at]
        if code in _FRAMES:
            height, width, components = _frame_shape(segment)
            most += height * width // 64 + 2 * height
            room += 4 * (height + 16) * (width + 16) * components
        marker = _MARKER.search(data, at, at + room)
        coded = data[at : marker.start() if marker else at + room]
        room -= len(coded)
        yield code, segment, coded.rstrip(b"\xff")


def jpeg_shape(data: bytes) -> Shape:
    """The declared (Y, X, components)."""
    for code, segment, _ in _segments(data):
        if code in _FRAMES:
            if code > 0xC3:  # these may end early by design, so a cut cannot be seen
                raise RefusedError("unsupported JPEG", "it is not Huffman-coded; save it as TIFF")
            return _frame_shape(segment)
    raise damaged("it ends within its JPEG header")


def _require_all_scans(frame: bytes, scans: list[bytes]) -> None:
    """Every coefficient of every component must have come, down to its last bit."""
    limits.require_at_most(limits.JPEG_SCANS, len(scans), "scans in a JPEG")
    missing = {component: set(range(64)) for component in frame[10::3]}
    for scan in scans:
        first, last, bits = scan[-3:] if frame[1] == _PROGRESSIVE and scan[4:] else (0, 63, 0)
        for component in scan[5:-3:2] if bits & 15 == 0 else b"":
            missing.get(component, set()).difference_update(range(first, last + 1))
    if any(missing.values()):
        raise damaged("some of its JPEG scans are missing")


def decode_whole(decode: Callable[[bytes], Plane], data: bytes, with_noise: bytes) -> Plane:
    """The pixels, if they do not depend on what follows the data."""
    with decoding():
        values, others = decode(data), decode(with_noise)
    if values.tobytes() != others.tobytes():
        raise damaged("its compressed pixels end early")
    return values


def decode_jpeg(data: bytes, tables: bytes | None = None, space: str | None = None) -> Plane:
    """The pixels. The caller has checked the declared shape, and may know their colour `space`."""
    plain: list[bytes] = []
    noisy: list[bytes] = []
    frames, scans, restarts = [], [], 0
    for code, segment, coded in _segments(data):
        if code in _FRAMES:
            frames.append(segment)
            if len(frames) > 1:
                raise damaged("it has several JPEG frames")
        elif code == _SCAN:
            scans.append(segment)
            restarts = 0
        elif code in _RESTARTS and scans:
            if code != _RESTARTS[restarts % 8]:
                raise damaged("a part of a JPEG scan is missing")
            restarts += 1
            noisy.pop()  # the marker that was added below
        plain += segment, coded
        noisy += segment, coded
        if code == _SCAN or (code in _RESTARTS and scans):
            # With a restart marker too, a scan that was cut at a restart also decodes differently.
            noisy += NOISE, bytes([0xFF, _RESTARTS[restarts % 8]]) + NOISE
    _require_all_scans(frames[0], scans)

    def decode(stream: bytes) -> Plane:
        return imagecodecs.jpeg8_decode(
            stream, tables=tables, colorspace=space, outcolorspace=space
        )

    whole = decode_whole(decode, *(b"".join([*parts, b"\xff\xd9"]) for parts in (plain, noisy)))
    if np.atleast_3d(whole).shape != _frame_shape(frames[0]):
        raise damaged("its JPEG header is broken")
    return np.atleast_3d(whole)
