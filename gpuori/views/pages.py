"""Filling in the templates. Whatever goes into one is escaped."""

from typing import Any

import jinja2

BASE_COLOURS = {"A": "#1a9850", "C": "#2166ac", "G": "#e08214", "T": "#d73027"}

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("gpuori.views"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["number"] = "{:,.0f}".format
_TEMPLATES.globals["colours"] = BASE_COLOURS
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}


def render(template: str, **values: Any) -> bytes:
    return _TEMPLATES.get_template(template).render(values).encode(errors="backslashreplace")
