"""What participants are given: the rules, and an algorithm that works. It holds no image."""

from collections.abc import Set
from dataclasses import replace

from denoise_score.inputs.challenge import Challenge
from denoise_score.metrics import METRICS
from denoise_score.platforms.uploads import dataset_names
from denoise_score.result import Result
from denoise_score.rules import RULES_FILE, Interface

KIT = "starter_kit"


def starter_kit(
    challenge: Challenge, baseline: Result, formats: Set[str], for_algorithms: bool
) -> dict[str, str]:
    """The kit's files by name. `formats` are those of the noisy inputs."""
    import jinja2

    rules, datasets = challenge.targets.found.rules, dataset_names(challenge.targets)
    if len(datasets) == 1:  # so that the participants' own images need no folder of that name
        rules, datasets = replace(rules.of(datasets[0]), datasets={}), []
    rules = replace(rules, interface=(rules.interface or Interface()) if for_algorithms else None)
    rules = replace(rules, datasets={name: rules.datasets.get(name, {}) for name in datasets})
    interfaces = [rules.of(name).interface or Interface() for name in datasets or [""]]
    metrics = [METRICS[name] for name in baseline.metrics]
    facts = {
        "for_algorithms": for_algorithms,
        "datasets": datasets,
        "folders": dict(interfaces),
        "has_shots": challenge.targets.has_shots,
        "has_mha": formats != {"TIFF"},
        "ranked_by": " and ".join(METRICS[name].title for name in challenge.rules.rank_by),
        "baseline": [(it.heading, it.format(baseline.aggregates[it.name].mean)) for it in metrics],
    }
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__ or "", "kit"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    names = ["README.md", *["Dockerfile", "denoise.py"] * for_algorithms]
    files = {name: templates.get_template(f"{name}.jinja").render(facts) for name in names}
    return files | {RULES_FILE: rules.as_toml()}
