"""Reads dates and times as people and spreadsheets write them, and guesses nothing that matters."""

import re
import zoneinfo
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import NamedTuple

from dateutil import parser  # type: ignore[import-untyped]

from denoise_score.errors import RefusedError

_EXAMPLE = "write it as in 2025-03-14 17:30, or with a zone as in 2025-03-14 17:30 +01:00"
_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])")
# dateutil would read UTC+2 as two hours behind UTC, so the zone is taken off first.
_OFFSET = re.compile(
    r"(?:(?:UTC|GMT) ?|(?:(?<=:\d\d)|(?<=[AP]M)|(?<=\s))\s*|(?P<fraction>:\d\d[.,]\d+))"
    r"(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?$",
    re.IGNORECASE,
)
_ZONE_NAME = re.compile(r"(?<![a-z])(UTC|GMT|Z|AoE|[a-z]{2,}(/[a-z_-]+)+)$", re.IGNORECASE)
_ANYWHERE_ON_EARTH = timezone(timedelta(hours=-12))
_EASTERNMOST = timezone(timedelta(hours=14))
# What a text leaves out is taken from these, which shows that it was left out.
_FILLERS = datetime(2000, 1, 1), datetime(2004, 3, 3, 23)


class Moment(NamedTuple):
    """A time, as the span that it may lie in. A date alone spans its day."""

    earliest: datetime
    latest: datetime

    def _in_any_zone(self) -> "Moment":
        if self.earliest.tzinfo:
            return self
        earliest = self.earliest.replace(tzinfo=_EASTERNMOST)
        return Moment(earliest, self.latest.replace(tzinfo=_ANYWHERE_ON_EARTH))

    def is_after(self, other: "Moment") -> bool | None:
        """Whether this is the later one, or None if a missing hour or zone would decide that."""
        ours, theirs = self, other
        if bool(self.earliest.tzinfo) != bool(other.earliest.tzinfo):
            ours, theirs = self._in_any_zone(), other._in_any_zone()
        if ours.earliest > theirs.latest:
            return True
        return False if ours.latest <= theirs.earliest else None


def day_orders(texts: Iterable[str]) -> set[bool]:
    """What the dates in a column show about the day: True that it is first, False that it isn't."""
    dates = [found for text in texts if (found := _YEAR_LAST.search(text))]
    days = {True for it in dates if int(it[1]) > 12} | {False for it in dates if int(it[3]) > 12}
    return days or {True for it in dates if it[2] == "."}


def _split_zone(text: str) -> tuple[str, tzinfo | None]:
    if found := _OFFSET.search(text):
        offset = timedelta(hours=int(found["hours"]), minutes=int(found["minutes"] or 0))
        rest = text[: found.start()] + (found["fraction"] or "")
        return rest, timezone(offset if found["sign"] == "+" else -offset)
    if not (found := _ZONE_NAME.search(text)):
        return text, None
    if "/" in found[1]:
        return text[: found.start()], zoneinfo.ZoneInfo(found[1])
    return text[: found.start()], _ANYWHERE_ON_EARTH if found[1].lower() == "aoe" else UTC


def _refuse_zone(name: str | None, offset: int | None) -> None:
    if name or offset is not None:  # CST and IST each name several zones
        raise ValueError(name)


def read_time(text: str, orders: set[bool]) -> Moment:
    """One time. `orders` is what `day_orders` finds in its column."""
    plain = " ".join(re.sub("[()]", " ", text).replace("\N{MINUS SIGN}", "-").split())
    date = _YEAR_LAST.search(plain)
    orders = day_orders([plain]) if date and len(orders) != 1 else orders
    if date and len(orders) != 1 and int(date[1]) != int(date[3]):
        detail = f"in {text!r}, the day or the month may come first; {_EXAMPLE}"
        raise RefusedError("ambiguous date", detail)
    try:
        plain, zone = _split_zone(plain)
        day_first = bool(date) and True in orders
        early, late = (
            parser.parse(plain, default=filler, dayfirst=day_first, tzinfos=_refuse_zone)
            for filler in _FILLERS
        )
        if early.date() != late.date():
            raise ValueError("no whole date")
    except (ValueError, OverflowError, KeyError, OSError) as error:
        raise RefusedError("not a time", f"found {text!r}; {_EXAMPLE}") from error
    length = timedelta() if early == late else timedelta(days=1, microseconds=-1)
    # An hour comes twice when the clocks go back, and `fold` picks the second.
    ends = early.replace(tzinfo=zone), (early + length).replace(tzinfo=zone, fold=1)
    return Moment(*sorted(it.astimezone(UTC) if zone else it for it in ends))
