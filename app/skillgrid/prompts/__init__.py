"""Prompts, as versioned files. To reword one, rename it to the next version."""

from functools import cache
from hashlib import sha256
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template


def fence(text: str, label: str) -> str:
    """Mark text as data. It cannot close its own fence without containing its own hash."""
    tag = f"{label}-{sha256(text.encode()).hexdigest()[:12]}"
    return f"<{tag}>\n{text}\n</{tag}>"


_ENVIRONMENT = Environment(
    loader=PackageLoader("skillgrid", "prompts"),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.filters["fence"] = fence


def _find_versions() -> dict[str, int]:
    versions = {}
    for file in _ENVIRONMENT.list_templates(["jinja"]):
        name, _, version = file.removesuffix(".jinja").partition(".v")
        versions[name] = int(version)
    return versions


VERSIONS = _find_versions()


@cache
def _template(prompt: str) -> Template:
    return _ENVIRONMENT.get_template(f"{prompt}.v{VERSIONS[prompt]}.jinja")


def render(prompt: str, part: str, /, **values: Any) -> str:
    """Render one part of a prompt: a block of its file."""
    template = _template(prompt)
    return "".join(template.blocks[part](template.new_context(values))).strip()
