"""A program that asks h5py where the pixels of HDF5 files lie. It reads none of them itself.

It runs in a process of its own, since a damaged file can crash or hang the HDF5 library. It takes
one line of JSON for each file, and answers with one line of JSON and then a table of bytes. It
imports nothing from this package, so that it starts quickly.
"""

import faulthandler
import functools
import json
import math
import mmap
import signal
import sys
from typing import Any

import h5py
import numpy as np
from h5py import h5d, h5l, h5o, h5t

_MOST_AXES = 32


def _images(file: Any, most_objects: int) -> tuple[dict[str, Any], str]:
    """The datasets that may be images, by name, and any reason to refuse the file."""
    links: list[tuple[bytes, int, int]] = []

    def note(name: bytes, link: Any) -> bool | None:
        links.append((name, link.type, link.u))
        return len(links) > most_objects or None

    file.id.links.visit(note, info=True)  # which follows only hard links
    if len(links) > most_objects:
        return {}, "objects"
    if any(kind not in (h5l.TYPE_HARD, h5l.TYPE_SOFT) for _, kind, _ in links):
        return {}, "an external link"
    images = {}
    # A soft link or a second hard link is only another name for one of these.
    for name in {address: name for name, kind, address in links if kind == h5l.TYPE_HARD}.values():
        if not isinstance(data := h5o.open(file.id, name), h5d.DatasetID):
            continue
        # This comes first, since even the shape of a virtual dataset may open other files.
        settings = data.get_create_plist()
        if settings.get_layout() == h5d.VIRTUAL:
            return {}, "a virtual dataset"
        if settings.get_external_count():
            return {}, "external storage"
        if sum(length > 1 for length in data.shape or ()) > 1 and data.dtype.kind in "buifc":
            images[name.decode(errors="replace")] = data
    return images, ""


def _chunk_table(data: Any, chunk: tuple[int, ...], most: int) -> bytes:
    """The offset, length and skipped filters of each chunk. One that is not stored has zeros."""
    grid = [-(-whole // part) for whole, part in zip(data.shape, chunk, strict=True)]
    if math.prod(grid) > most:
        return b""  # the caller refuses it by its shape
    table = np.zeros((*grid, 3), np.int64)

    def note(it: Any) -> None:
        place = tuple(at // length for at, length in zip(it.chunk_offset, chunk, strict=True))
        table[place] = it.byte_offset, it.size, it.filter_mask

    data.chunk_iter(note)
    return table.tobytes()


def _describe(file: Any, most_objects: int, most_chunks: int) -> tuple[dict[str, Any], bytes]:
    images, refusal = _images(file, most_objects)
    if len(images) != 1:
        return {"refusal": refusal, "names": [name[:64] for name in images]}, b""
    (data,) = images.values()
    if not data.get_type().equal(h5t.py_create(data.dtype, logical=True)):
        return {"refusal": "type"}, b""
    settings, dataset = data.get_create_plist(), h5py.Dataset(data)
    found = {"names": [""], "shape": data.shape, "dtype": data.dtype.str}
    if "DIMENSION_LABELS" in dataset.attrs:
        labels = np.ravel(dataset.attrs["DIMENSION_LABELS"])[:_MOST_AXES]
        found["labels"] = [
            it.decode("latin-1") if isinstance(it, bytes) else str(it) for it in labels
        ]
    if settings.fill_value_defined() == h5d.FILL_VALUE_USER_DEFINED:
        found["fill"] = np.asarray(dataset.fillvalue, data.dtype).tobytes().hex()
    if settings.get_layout() == h5d.COMPACT:  # up to 64 KiB of pixels, within the header
        return found | {"is_compact": True}, dataset[()].tobytes()
    if settings.get_layout() == h5d.CONTIGUOUS:
        return found | {"offset": data.get_offset() if data.get_storage_size() else None}, b""
    filters = map(settings.get_filter, range(settings.get_nfilters()))
    found |= {"chunk": settings.get_chunk(), "filters": [(it[0], it[2][:1]) for it in filters]}
    return found, _chunk_table(data, settings.get_chunk(), most_chunks)


@functools.cache
def _memory_at_start() -> int:
    with open("/proc/self/statm") as file:
        return int(file.read().split()[5]) * mmap.PAGESIZE


def _limit(seconds: float, memory: int) -> None:
    """End this process after so much time, and give it so much more memory than it began with."""
    if sys.platform == "win32":  # which counts no CPU time, so leave room for a busy machine
        faulthandler.dump_traceback_later(10 * seconds, exit=True)
    else:
        signal.setitimer(signal.ITIMER_PROF, seconds)
    if sys.platform == "linux":
        import resource

        memory += _memory_at_start()
        _, hard = resource.getrlimit(resource.RLIMIT_DATA)
        resource.setrlimit(resource.RLIMIT_DATA, (min(memory, hard) if hard > 0 else memory, hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def main() -> None:
    """Say that h5py is fit for the job, and then answer each request."""
    out = sys.stdout.buffer
    out.write(b"ready\n" if hasattr(h5d.DatasetID, "chunk_iter") else b"\n")
    out.flush()
    for line in sys.stdin.buffer:
        path, most_objects, most_chunks, seconds, memory = json.loads(line)
        _limit(seconds, memory)
        try:
            # Given an open file and no name, HDF5 has no way to open another.
            with open(path, "rb") as stream, h5py.File(stream, "r") as file:
                found, table = _describe(file, most_objects, most_chunks)
            answer = json.dumps(found | {"table_bytes": len(table)})
        except Exception:  # on damaged bytes, h5py raises nearly anything
            answer, table = '{"refusal": "damaged"}', b""
        out.writelines([answer.encode(), b"\n", table])
        out.flush()
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    main()
