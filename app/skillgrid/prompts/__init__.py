"""Prompts are versioned files. To reword one, rename it to the next version."""

from functools import cache
from hashlib import sha256
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template


def fence(text: str, label: str) -> str:
    """Marks text as data. It cannot close its own fence without containing its own hash."""
    tag = f"{label}-{sha256(text.encode()).hexdigest()[:12]}"
    return f"<{tag}>\n{text}\n</{tag}>"


_ENVIRONMENT = Environment(
    loader=PackageLoader("skillgrid", "prompts"),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.filters["fence"] = fence

VERSIONS: dict[str, int] = {
    name: int(version)
    for name, _, version in (
        file.removesuffix(".jinja").partition(".v")
        for file in _ENVIRONMENT.list_templates(["jinja"])
    )
}


@cache
def _template(prompt: str) -> Template:
    return _ENVIRONMENT.get_template(f"{prompt}.v{VERSIONS[prompt]}.jinja")


def render(prompt: str, part: str, /, **values: Any) -> str:
    """One part of a prompt: a block of its file."""
    template = _template(prompt)
    return "".join(template.blocks[part](template.new_context(values))).strip()
