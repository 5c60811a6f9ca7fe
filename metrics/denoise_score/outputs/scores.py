"""metrics.json and scores.json, which are public, and planes.csv, which is not."""

from typing import Any

from denoise_score.files.ground_truth import dataset_key
from denoise_score.outputs.text import to_csv, to_json
from denoise_score.result import Result, Summaries

SCHEMA = 1


def summaries_document(summaries: Summaries) -> dict[str, dict[str, float]]:
    return {metric: summary._asdict() for metric, summary in summaries.items()}


def metrics_document(result: Result) -> dict[str, Any]:
    document = {
        "schema": SCHEMA,
        "aggregates": summaries_document(result.aggregates),
        "datasets": {dataset_key(n): summaries_document(s) for n, s in result.datasets.items()},
        "channels": {str(index): summaries_document(s) for index, s in result.channels.items()},
        # A list, since a case's name may hold a dot and a key may not.
        "cases": [
            {"dataset": case.dataset, "case": case.name}
            | dict(zip(result.metrics, case.means, strict=True))
            for case in (result.cases if result.rules.publish_cases else ())
        ],
        "counts": {"cases": len(result.cases), "planes": result.plane_count},
        "signature": result.signature,
    }
    return {key: value for key, value in document.items() if value}


def metrics_json(result: Result) -> str:
    return to_json(metrics_document(result))


def codabench_json(result: Result) -> str:
    scores = {metric: summary.mean for metric, summary in result.aggregates.items()}
    for name, summaries in result.datasets.items():
        scores |= {f"{dataset_key(name)}_{metric}": s.mean for metric, s in summaries.items()}
    return to_json(scores)


def planes_csv(result: Result) -> str:
    return to_csv(result.columns, result.rows)
