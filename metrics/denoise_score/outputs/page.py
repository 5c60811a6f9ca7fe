"""Fills a template, escaping all that goes into it."""

import functools
from typing import Any

import jinja2

from denoise_score.metrics import METRICS


@functools.cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def render(template: str, **values: Any) -> str:
    """The text of a template with these values in it."""
    return _templates().get_template(template).render(METRICS=METRICS, **values)
