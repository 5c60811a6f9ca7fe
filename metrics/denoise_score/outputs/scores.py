"""metrics.json and scores.json, which are public, and planes.csv, which is not."""

from denoise_score.inputs.ground_truth import dataset_key
from denoise_score.outputs.text import to_csv, to_json
from denoise_score.result import Result, Summaries

SCHEMA = 1


def _document(summaries: Summaries) -> dict[str, dict[str, float]]:
    return {metric: summary._asdict() for metric, summary in summaries.items()}


def metrics_json(result: Result) -> str:
    """The text of metrics.json. Parts that do not apply are left out."""
    document = {
        "schema": SCHEMA,
        "aggregates": _document(result.aggregates),
        "datasets": {dataset_key(n): _document(s) for n, s in result.datasets.items()},
        "channels": {str(index): _document(s) for index, s in result.channels.items()},
        # A list, since a case's name may hold a dot and a key may not.
        "cases": [
            {"dataset": case.dataset, "case": case.name}
            | dict(zip(result.metrics, case.means, strict=True))
            for case in (result.cases if result.rules.publish_cases else ())
        ],
        "counts": {"cases": len(result.cases), "planes": result.plane_count},
        "signature": result.signature,
        "baseline": result.baseline and _document(result.baseline.aggregates),
        "gain": result.gain,
        "intervals": {name: it._asdict() for name, it in result.intervals.items()},
    }
    return to_json({key: value for key, value in document.items() if value})


def codabench_key(dataset: str, metric: str) -> str:
    """The key of one dataset's score in scores.json."""
    return f"{dataset_key(dataset)}_{metric}"


def codabench_json(result: Result) -> str:
    """The text of scores.json: the means alone, under flat keys."""
    scores = {metric: summary.mean for metric, summary in result.aggregates.items()}
    for name, summaries in result.datasets.items():
        scores |= {codabench_key(name, metric): s.mean for metric, s in summaries.items()}
    return to_json(scores)


def planes_csv(result: Result) -> str:
    """The text of planes.csv: one row for each plane, at full precision."""
    return to_csv(result.columns, result.rows)
