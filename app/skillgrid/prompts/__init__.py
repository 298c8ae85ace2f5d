"""Prompts, as versioned files. To reword one, rename it to the next version."""

from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jinja2 import Environment, Template


def fence(text: str, label: str) -> str:
    """Mark text as data. It cannot close its own fence without containing its own hash."""
    tag = f"{label}-{sha256(text.encode()).hexdigest()[:12]}"
    return f"<{tag}>\n{text}\n</{tag}>"


def _find_versions() -> dict[str, int]:
    versions = {}
    for file in sorted(Path(__file__).parent.glob("*.jinja")):
        name, _, version = file.stem.partition(".v")
        versions[name] = int(version)
    return versions


VERSIONS = _find_versions()


@cache
def _environment() -> "Environment":
    # The client imports this package too, and renders nothing.
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("skillgrid", "prompts"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["fence"] = fence
    return environment


@cache
def _template(prompt: str) -> "Template":
    return _environment().get_template(f"{prompt}.v{VERSIONS[prompt]}.jinja")


def render(prompt: str, part: str, /, **values: Any) -> str:
    """Render one part of a prompt: a block of its file."""
    template = _template(prompt)
    return "".join(template.blocks[part](template.new_context(values))).strip()
