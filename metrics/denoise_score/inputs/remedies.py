"""What to say when a target has no file: the file that was meant, or patterns that would work."""

import os
from collections import defaultdict
from collections.abc import Sequence

from denoise_score.errors import nearest
from denoise_score.images.formats.unread import how_to_convert
from denoise_score.inputs.frames import numbers
from denoise_score.inputs.listing import File
from denoise_score.inputs.names import case_name, fold, is_archive
from denoise_score.inputs.patterns import (
    CASE,
    WORD_END,
    WORD_START,
    KnownNames,
    Pattern,
    Split,
    without_role_words,
)

MOST_SEARCHED = 500  # finding the nearest name is slow, so it is done among so many files


def file_of_another_kind(name: str, others: Sequence[File]) -> str | None:
    """Advice on a file that is no image, but seems to hold the case of this name."""
    known = KnownNames(without_role_words([fold(name)]))
    for file in others[:MOST_SEARCHED]:
        if is_archive(file.name):
            return f"found the archive {file.label}, which must be unpacked first"
        remedy = how_to_convert(file.name)
        is_named = known.between_separators(fold(file.name))
        if (remedy and is_named) or fold(file.name).startswith(f"{fold(name)}."):
            advice = f"the nearest file found is {file.label}, whose format is not supported"
            return f"{advice} ({remedy})" if remedy else advice
    return None


def nearest_file(name: str, spare: Sequence[File]) -> str:
    """Advice on the unused image that was most likely meant for the case of this name."""
    if not spare:
        return "add it"
    (stem,) = without_role_words([fold(name)])
    known, named = KnownNames([stem]), [it for it in spare if stem in fold(it.label)]
    named = named[:MOST_SEARCHED]
    likely = [it for it in named if known.between_separators(fold(case_name(it.name)))]
    inside = [it for it in named if fold(name) in (fold(case_name(at)) for at in it.parts[:-1])]
    if inside and not likely:
        pattern = "/".join(inside[0].parts[-2:]).replace(case_name(inside[0].parts[-2]), CASE, 1)
        return f'if {inside[0].label} is meant, rename it, or give --names "{pattern}"'
    spare = spare[:MOST_SEARCHED]
    likely = likely or [it for it in spare if numbers(case_name(it.name)) == numbers(name)]
    return f"the nearest file found is {nearest(name, [it.name for it in likely or spare])}"


def _shared_letters(names: Sequence[str]) -> str:
    return os.path.commonprefix(names)  # noqa: RUF071, as these are names and not paths


def _shared_start(names: Sequence[str]) -> str:
    """The whole words that start all these names, with the separator after them."""
    shared = _shared_letters(names)
    return shared[: max(found.start() for found in WORD_START.finditer(shared))]


def _shared_end(names: Sequence[str]) -> str:
    """The whole words that end all these names, with the separator before them."""
    shared = _shared_letters([name[::-1] for name in names])[::-1]
    return shared[min(found.start() for found in WORD_END.finditer(shared)) :]


def _affixes_that_work(stems: Sequence[str], claims: Sequence[str]) -> list[tuple[str, str]]:
    """Each start and end of a pattern that gives every one of these names exactly one file."""
    known, anywhere = KnownNames(stems), Pattern(f"*{CASE}*")
    exact = defaultdict(set)
    for claim in claims:
        for prefix, case, suffix in anywhere.splits([claim], known):
            exact[prefix, suffix].add(case)
    if complete := sorted(key for key, cases in exact.items() if len(cases) == len(stems)):
        return complete
    splits: list[Split] = []
    for claim in claims:
        splits += known.between_separators(fold(case_name(claim)))
    if sorted(split.case for split in splits) != sorted(stems):
        return []
    prefixes, suffixes = {it.prefix for it in splits}, {it.suffix for it in splits}
    head = min(prefixes) if len(prefixes) == 1 else "*" + _shared_end([*prefixes])
    tail = min(suffixes) if len(suffixes) == 1 else _shared_start([*suffixes]) + "*"
    return [(head, tail)]


def working_patterns(names: Sequence[str], all_names: Sequence[str], claims: Sequence[str]) -> str:
    """Advice on flags that would give each of these targets one of these files, or nothing.

    `all_names` are those of every dataset's targets, all of which `target_names` must fit.
    """
    if len(claims) > 10 * len(names) + MOST_SEARCHED:
        return ""
    names, all_names = [*map(fold, names)], [*map(fold, all_names)]
    if found := _affixes_that_work(without_role_words(names), claims):
        return "rename them, or give " + " or ".join(
            f'--names "{head}{CASE}{tail}"' for head, tail in found[:3]
        )
    start = _shared_start(all_names)
    end = _shared_end([name.removeprefix(start) for name in all_names])
    stems = [name.removeprefix(start).removesuffix(end) for name in names]
    if not (start or end) or not (found := _affixes_that_work(stems, claims)):
        return ""
    # Words that both sides have next to the case belong to its name.
    before = _shared_end([f"_{it}" for it in (start, *(head for head, _ in found))])[1:]
    after = _shared_start([f"{it}_" for it in (end, *(tail for _, tail in found))])[:-1]
    ours, *theirs = (
        f'"{head.removesuffix(before)}{CASE}{tail.removeprefix(after)}"'
        for head, tail in [(start, end), *found[:3]]
    )
    return f"rename them, or give --target-names {ours} with --names {' or '.join(theirs)}"
