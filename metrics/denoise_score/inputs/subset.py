"""What `score` alone may do: leave out the cases that are not there, and follow links."""

import hashlib
from dataclasses import replace
from pathlib import Path

from denoise_score.inputs.challenge import Challenge
from denoise_score.inputs.names import fold, some_of
from denoise_score.inputs.submission import present_targets


def relaxed(
    challenge: Challenge, submission: Path, *, subset: bool = False, follow_links: bool = False
) -> Challenge:
    """The challenge to score this submission, and any baseline, against.

    Args:
        subset: Keep only the cases that the submission has files for, if it has any.
        follow_links: Let links lead out of a submission, though never to a target or a mask.
    """
    targets = replace(challenge.targets, follows_links=follow_links)
    present = present_targets(submission, targets) if subset else set()
    challenge = replace(challenge, targets=targets)
    if len(present) in (0, len(targets.files)):
        return challenge
    part = challenge.only(present)
    cases = part.cases
    # The digest tells apart two subsets of one size.
    names = "\0".join(sorted(fold(case.label) for case in cases)).encode(errors="replace")
    mark = f"{len(cases)}/{len(challenge.cases)},{hashlib.sha256(names).hexdigest()[:8]}"
    absent = some_of([target.label for target in targets.files if target not in present])
    note = f"only {len(cases):,} of {len(challenge.cases):,} cases are scored, without {absent}"
    return replace(part, rules=replace(part.rules, subset=mark), notes=[*part.notes, note])
