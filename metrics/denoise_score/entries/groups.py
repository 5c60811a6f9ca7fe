"""Applies the rule `groups`, which says by their names which cases come from one specimen."""

import re
from dataclasses import replace

from denoise_score.entries.signatures import without_groups
from denoise_score.errors import Fault, SetupError
from denoise_score.inputs.names import fold, some_of
from denoise_score.ranking.table import Case, Scores


def grouped(cases: list[Case], pattern: str, notes: list[str]) -> list[Case]:
    """The cases with their groups. `{group}` takes as little of a name as it can."""
    expression = re.escape(fold(pattern)).replace(r"\*", ".*").replace(r"\{group\}", "(.+?)")

    def group_of(case: Case) -> str:
        found = (re.fullmatch(expression, fold(name)) for name in (case.origin[0], case.name))
        return next((it[1] for it in found if it), "")

    cases = [case._replace(group=group_of(case)) for case in cases]
    groups = sorted({case.group for case in cases} - {""})
    if not groups:
        detail = f"for groups, {pattern!r} fits no case's name, such as {cases[0].name!r}"
        raise SetupError(Fault("rules", "bad value", detail))
    notes.append(f"groups found: {len(groups):,} ({some_of(groups)})")
    if others := [case.name for case in cases if not case.group]:
        notes.append(f"in no group, since their names do not fit {pattern!r}: {some_of(others)}")
    return cases


def with_groups(scores: Scores, pattern: str, notes: list[str]) -> Scores:
    """A table that was read, with its groups and its signature set by a pattern."""
    signature = scores.signature and f"{without_groups(scores.signature)}|groups:{pattern}"
    return replace(scores, cases=grouped(list(scores.cases), pattern, notes), signature=signature)
