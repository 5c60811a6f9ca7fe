"""Which files Grand Challenge takes as images. It follows panimg 0.18, which tests compare it with.

The platform goes by a file's content, so a hidden file or one with no suffix may count too.
"""

import enum
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from denoise_score.errors import RefusedError, decoding, reading
from denoise_score.inputs.names import some_of

_SAVE_AS_TIFF = "save it with tifffile.imwrite(path, image, resolutionunit=2)"
_INCH, _CENTIMETRE = 2, 3
_COLOUR_SPACES = ("MINISBLACK", "RGB", "YCBCR")
_LONGEST_LINE = _MOST_LINES = 10_000  # of an MHA header


class Kind(enum.Enum):
    """What the importer makes of a file."""

    IMAGE = "imported"
    SKIPPED = "passed over"
    FATAL = "fails the whole import, even beside a good image"


class Verdict(NamedTuple):
    """The importer's verdict on one file and, unless it is an image, the reason and the remedy."""

    kind: Kind
    reason: str = ""
    remedy: str = _SAVE_AS_TIFF


def _tiff(path: Path) -> Verdict:
    import tifffile

    with decoding(), tifffile.TiffFile(path) as tiff:
        tags = {tag.name: tag.value for tag in tiff.pages.first.tags.values()}
    if tags.get("ResolutionUnit") not in (_INCH, _CENTIMETRE):
        return Verdict(Kind.SKIPPED, "a TIFF without a resolution unit")
    for fraction in (tags.get("XResolution"), tags.get("YResolution")):
        if not (isinstance(fraction, tuple) and all(fraction[:2])):
            return Verdict(Kind.SKIPPED, "a TIFF whose resolution is missing or zero")
    if getattr(tags.get("PhotometricInterpretation"), "name", None) not in _COLOUR_SPACES:
        remedy = 'save it with photometric="minisblack" and no palette'
        return Verdict(Kind.SKIPPED, "a TIFF that is neither plain grey nor RGB", remedy)
    return Verdict(Kind.IMAGE)


def _header_fields(path: Path) -> dict[str, str]:
    """The fields of an MHA or MHD header, or nothing if the importer would not parse it."""
    fields = {}
    with open(path, "rb") as file:
        for _ in range(_MOST_LINES):
            if not 0 < len(line := file.readline(_LONGEST_LINE)) < _LONGEST_LINE:
                break
            try:
                key, _, value = line.decode().partition("=")
            except UnicodeDecodeError:
                break
            fields[key.strip()] = value.strip()
            if "ElementDataFile" in fields:
                return fields
    return {}


def _meta_image(path: Path, fields: dict[str, str]) -> Verdict:
    components = fields.get("ElementNumberOfChannels", "1")
    if (data := fields["ElementDataFile"]) != "LOCAL":
        is_below = not Path(data).is_absolute() and ".." not in Path(data).parts
        if not (is_below and (path.parent / data).is_file()):
            return Verdict(Kind.SKIPPED, "an MHD header without its data file beside it")
    if components not in ("1", "2", "3", "4"):
        remedy = "give SimpleITK isVector=False"
        return Verdict(Kind.SKIPPED, "an MHA of over four components", remedy)
    if fields.get("NDims") not in ("1", "2", "3", "4"):
        return Verdict(Kind.SKIPPED, "an MHA of five or more dimensions")
    if components == "2":
        return Verdict(Kind.FATAL, "an MHA of two components", "give SimpleITK isVector=False")
    return Verdict(Kind.IMAGE)


def _picture(path: Path) -> Verdict:
    from PIL import Image

    with decoding(), Image.open(path) as picture:
        if picture.mode in ("1", "LA"):
            return Verdict(Kind.FATAL, "a PNG of one bit, or of grey and alpha")
    return Verdict(Kind.IMAGE)


def judge(path: Path, *, is_input: bool = False) -> Verdict:
    """The verdict on a file in an algorithm's output or, with `is_input`, on an uploaded input."""
    if path.is_dir():
        return Verdict(Kind.SKIPPED, "a folder in place of a file")
    try:
        with reading():
            with open(path, "rb") as file:
                start = file.read(4)
            if start.startswith((b"II", b"MM")):
                return _tiff(path)
            if is_input and start.startswith((b"\x89PNG", b"\xff\xd8\xff")):
                return _picture(path)
            if fields := _header_fields(path):
                return _meta_image(path, fields)
    except RefusedError:
        return Verdict(Kind.SKIPPED, "a file that cannot be opened", "write it again")
    return Verdict(Kind.SKIPPED, "a file that is neither TIFF nor MHA")


def rejections(files: Mapping[str, Path], *, is_input: bool = False) -> list[str]:
    """One sentence for each reason why some of these files, by name, would not be imported."""
    names = defaultdict(list)
    for name, path in files.items():
        if (verdict := judge(path, is_input=is_input)).kind is not Kind.IMAGE:
            names[verdict].append(name)
    role = "an algorithm's input" if is_input else "an algorithm's output"
    return [
        f"as {role}, Grand Challenge rejects {verdict.reason} ({some_of(own)}); {verdict.remedy}"
        for verdict, own in names.items()
    ]
