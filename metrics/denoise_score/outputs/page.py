"""Fills a template, escaping all that goes into it."""

import functools
from typing import Any

import jinja2

from denoise_score.metrics import METRICS


def _brief(value: float) -> str:
    """A number to about three digits, as at the end of a colour bar."""
    return f"{value:.0f}" if 100 <= abs(value) < 1e6 else f"{value:.3g}"


def code_of(char: str) -> str:
    """A character by its number, as in "(U+202E)"."""
    return f"(U+{ord(char):04X})"


def visible(text: str) -> str:
    """Text in which no character can hide, or turn the words around it backwards."""
    return "".join(char if char.isprintable() else code_of(char) for char in text)


@functools.cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"brief": _brief, "visible": visible}
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return templates


def render(template: str, **values: Any) -> str:
    """The text of a template with these values in it."""
    return _templates().get_template(template).render(METRICS=METRICS, **values)
