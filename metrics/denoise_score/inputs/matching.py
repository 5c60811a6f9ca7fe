"""Decides which of a submission's files is the prediction for which target. It never guesses."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from denoise_score.errors import Fault
from denoise_score.inputs.listing import File
from denoise_score.inputs.matcher import Choices, Matcher, Offer, members
from denoise_score.inputs.names import Named, case_name, fold, some_of
from denoise_score.inputs.remedies import file_of_another_kind, nearest_file, working_patterns

_MOST_SUGGESTIONS = 20
_PLAIN = Choices()


def _missing(matcher: Matcher, target: Named, advice: str) -> str:
    """The detail of a missing case's fault."""
    is_shared = matcher.namesakes[fold(target.name)] > 1
    place = f"in a folder named {target.dataset}" if is_shared else "in any folder"
    detail = f"expected an image such as {matcher.expected_name(target)} {place}"
    return f"{detail}; {advice}" if advice else detail


def _report(matcher: Matcher, others: list[File], faults: list[Fault]) -> None:
    """Add a fault for each target without exactly one file, or one for a whole dataset."""
    refused = {fold(case_name(fault.subject.rpartition("/")[2])) for fault in faults}
    spare, found = matcher.spare, matcher.found
    spare_files = [File(it.file.path, (*it.file.parts[:-1], it.claim)) for it in spare]
    uses = Counter(file for files in found.values() for file in members(files))
    all_names = [target.name for target in matcher.targets]
    # Datasets with the same mistake share one fault.
    shared: dict[tuple[str, str], list[str]] = defaultdict(list)

    def advice(target: Named) -> str:
        if len(faults) + len(shared) >= _MOST_SUGGESTIONS:
            return ""
        return file_of_another_kind(target.name, others) or nearest_file(target.name, spare_files)

    def fault_of(target: Named) -> tuple[str, str] | None:
        files = found[target]
        if len(files) > 1:
            labels = some_of([file.label for file in files])
            return "ambiguous case", f"expected one file, found {labels}; keep one"
        if any(uses[file] > 1 for file in members(files)):
            return "ambiguous case", f"{files[0].label} would serve another case too; rename it"
        if files or fold(target.name) in refused or matcher.how.is_subset:
            return None
        return "missing case", _missing(matcher, target, advice(target))

    for dataset, targets in matcher.datasets.items():
        labels, counts = [it.label for it in targets], {min(len(found[it]), 2) for it in targets}
        is_refused = any(fold(target.name) in refused for target in targets)
        is_lost = counts == {0} and not is_refused and not matcher.how.is_subset
        patterns = ""
        if is_lost and len(targets) > 1 and len(shared) < _MOST_SUGGESTIONS:
            names = [target.name for target in targets]
            own = [it.mended_claim for it in spare if matcher.may_serve(it.file, dataset)]
            patterns = working_patterns(names, all_names, own)
        if doubt := matcher.doubts.get(dataset):
            detail = f"there are files named like each of {doubt}; keep one whole set, or choose "
            shared["ambiguous names", f"{detail}one with --names"] += labels
        elif patterns:
            shared["missing case", f"no file has a target's name; {patterns}"] += labels
        elif len(targets) > 1 and (is_lost or counts == {2}) and (first := fault_of(targets[0])):
            shared[first[0], f"for {labels[0]}, {first[1]}"] += labels
        else:
            faults += (Fault(it.label, *fault) for it in targets if (fault := fault_of(it)))
    faults += [Fault(some_of(labels), *fault) for fault, labels in shared.items()]


def match_files(
    targets: Sequence[Named],
    datasets: Sequence[str],
    offers: list[Offer],
    others: list[File],
    faults: list[Fault],
    how: Choices = _PLAIN,
    notes: list[str] | None = None,
) -> tuple[list[File | None], list[File]]:
    """The file for each target, and the offers left over. `others` are files that are no images.

    Any match that is not by equal names or by the rule `names` is told in `notes`.
    """
    matcher = Matcher(targets, datasets, offers, how)
    if how.names:
        matcher.by_pattern(how.names)
    else:
        matcher.by_equal_names()
        if matcher.missing:
            matcher.by_affixes()
            matcher.by_elimination(others)
    _report(matcher, others, faults)
    if notes is not None:
        notes += matcher.notes
    found = [files[0] if len(files) == 1 else None for files in matcher.found.values()]
    return found, [offer.file for offer in matcher.spare]
