"""scores.csv, which is private: each entry's scores on each case, for `rank --scores` to read."""

import msgspec

from denoise_score.outputs.text import csv_line
from denoise_score.ranking.table import BY_FRAME, Scores


def scores_csv(scores: Scores) -> str:
    """One row for each entry and case, at full precision, and one for each unranked entry.

    The rows of a dataset that an entry does not cover have no scores, and say why.
    """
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
    columns += ["cause", "reason"] * bool(scores.unranked or scores.gaps)
    lines, cases = [csv_line(columns)], [csv_line(case) for case in scores.cases]
    empty = "," * (len(columns) - 4 - len(scores.columns) - len(by_frame))
    for at, entry in enumerate(scores.entries):
        # On 100,000 rows, msgspec writes the numbers ten times as fast as the csv module does.
        numbers = msgspec.json.encode(scores.values[at].tolist()).decode()[2:-2].split("],[")
        # The facts stand once for each entry, so that rows pasted in from another run show.
        name, rest = csv_line([entry]), f",{csv_line(facts.values())}{empty[len(facts) :]}"
        for case, text, values in zip(scores.cases, cases, numbers, strict=True):
            if why := scores.gaps.get((entry, case.dataset)):
                lines.append(csv_line([entry, *case, *[None] * (len(columns) - 6), *why[:2]]))
                continue
            frames = "," * len(by_frame)
            if case.dataset in scores.frames:
                series = scores.frames[case.dataset][at].T.tolist()
                frames = "".join("," + " ".join(map(repr, own)) for own in series)
            lines.append(f"{name},{text},{values}{frames}{rest}")
            rest = empty
    gap = [None] * (len(columns) - 3)
    lines += [csv_line([name, *gap, *why[:2]]) for name, why in scores.unranked.items()]
    return "\r\n".join([*lines, ""])
