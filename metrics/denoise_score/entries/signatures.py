"""Takes signatures apart: rules are `key:value` or `dataset.key:value`, with | between them."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping

from denoise_score.entries.table import plain_dataset, require_one

# A value may hold dots and colons, so a part that begins with a plain key is no dataset's.
_OF_A_DATASET = re.compile(r"(?![a-z_]+:)(.+?)\.[a-z_]+:")
_NO_RULES = "no rules for this dataset"


def rule_in(signature: str, key: str, dataset: str = "") -> str | None:
    """The value of one rule as it is spelt, and the dataset's own if it has one."""
    starts = f"{dataset}.{key}:", f"{key}:"
    parts = signature.split("|")
    return next(
        (it.removeprefix(own) for own in starts for it in parts if it.startswith(own)), None
    )


def without_groups(signature: str) -> str:
    """The part of a signature that affects scores."""
    return "|".join(part for part in signature.split("|") if not part.startswith("groups:"))


def _by_dataset(signature: str) -> dict[str, list[str]]:
    """The parts of a signature by their dataset. Those that hold for all are under ""."""
    parts: dict[str, list[str]] = defaultdict(list)
    for part in without_groups(signature).split("|"):
        found = _OF_A_DATASET.match(part)
        parts[plain_dataset(found[1]) if found else ""].append(part)
    return parts


def joint_signature(entries: Mapping[str, tuple[str, Collection[str]]]) -> str | None:
    """One signature for all entries, given each one's signature and datasets.

    An entry that was scored on some datasets names only their rules. So the entries need agree only
    on the shared rules, and on those of the datasets that they have in common.
    """
    holders: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name, (signature, datasets) in entries.items():
        parts = _by_dataset(signature)
        for dataset in {"", *map(plain_dataset, datasets)}:
            holders[dataset]["|".join(parts[dataset]) or _NO_RULES].append(name)
    agreed = (require_one("signatures", own) or "" for _, own in sorted(holders.items()))
    return "|".join(it for it in agreed if it != _NO_RULES) or None
