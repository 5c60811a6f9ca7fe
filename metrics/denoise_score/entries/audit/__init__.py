"""What an organiser should look at before giving a prize. It is private, and changes no rank."""

from typing import NamedTuple


class Finding(NamedTuple):
    """One thing that the audit found in an entry.

    Attributes:
        kind: "at the cap", "at the floor", "far above the others", "copy" or "hint".
        subject: The other entry of a copy, the title of a hint, or else the metric.
        detail: The evidence. It may name cases, and tell of target pixels.
    """

    entry: str
    kind: str
    subject: str
    detail: str

    def __str__(self) -> str:
        return f"{self.entry}: {self.kind}: {self.detail}"
