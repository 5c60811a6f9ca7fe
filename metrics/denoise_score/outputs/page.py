"""Fills a template, escaping all that goes into it."""

from typing import Any

import jinja2

from denoise_score.metrics import METRICS


def render(template: str, **values: Any) -> str:
    """The text of a file in templates/, filled with these values."""
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return pages.get_template(template).render(METRICS=METRICS, **values)
