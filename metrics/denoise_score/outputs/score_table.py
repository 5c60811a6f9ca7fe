"""scores.csv, which is private: each entry's scores on each case, for `rank --scores` to read."""

from denoise_score.outputs.text import to_csv
from denoise_score.ranking.table import BY_FRAME, Scores


def scores_csv(scores: Scores) -> str:
    """One row for each entry and case, at full precision, and one for each unranked entry."""
    lower = [name for name, column in scores.columns.items() if column.sign < 0]
    facts = {
        "rank_by": "|".join(scores.rank_by),
        "lower_is_better": "|".join(lower),
        "signature": scores.signature,
        "targets": scores.targets,
    }
    facts = {name: fact for name, fact in facts.items() if fact}
    by_frame = [name + BY_FRAME for name in scores.columns if scores.frames]
    columns = ["entry", "dataset", "case", "group", *scores.columns, *by_frame, *facts]
    columns += ["cause", "reason"] * bool(scores.unranked)
    rows: list[list[object]] = []
    for at, entry in enumerate(scores.entries):
        # The facts stand once for each entry, so that rows pasted in from another run show.
        own_facts = list(facts.values())
        for case, values in zip(scores.cases, scores.values[at].tolist(), strict=True):
            frames = [""] * len(by_frame)
            if case.dataset in scores.frames:
                series = scores.frames[case.dataset][at].T.tolist()
                frames = [" ".join(map(repr, own)) for own in series]
            row = [entry, *case, *values, *frames, *own_facts]
            rows.append(row + [None] * (len(columns) - len(row)))
            own_facts = []
    rows += [[name, *[None] * (len(columns) - 3), *why] for name, why in scores.unranked.items()]
    return to_csv(columns, rows)
