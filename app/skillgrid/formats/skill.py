"""A skill's files, read into what a model is offered."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

from skillgrid.formats.decoding import as_text, decode
from skillgrid.formats.frontmatter import read_document
from skillgrid.problems import Invalid
from skillgrid.text import clip, one_line

SKILL_FILE = "SKILL.md"
_LONGEST_NAME = 200
_SPEC_NAME = re.compile(r"(?=.{1,64}\Z)[a-z0-9]+(-[a-z0-9]+)*")
_SPEC_DESCRIPTION_LENGTH = 1024


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    body: str
    files: Mapping[str, bytes]
    """Every file, SKILL.md included."""
    warnings: list[str]

    @cached_property
    def resources(self) -> dict[str, bytes]:
        """The files that the body can refer to."""
        return {path: data for path, data in self.files.items() if path != SKILL_FILE}

    @cached_property
    def digest(self) -> str:
        """The same for the same content, whatever its line ends and encoding."""
        hashes = {
            path: sha256(data if (text := as_text(data)) is None else text.encode()).hexdigest()
            for path, data in self.files.items()
        }
        return sha256(json.dumps([self.name, hashes], sort_keys=True).encode()).hexdigest()


def belongs_to_skill(path: str) -> bool:
    """Evals would give the model the answers, and hidden files are where secrets are kept."""
    parts = path.split("/")
    hidden = any(part.startswith(".") or part in ("__pycache__", "node_modules") for part in parts)
    return not hidden and parts[0].casefold() != "evals"


def read_skill(files: Mapping[str, bytes], default_name: str | None = None) -> Skill:
    kept = {path: files[path] for path in sorted(files) if belongs_to_skill(path)}
    main = next((path for path in kept if path.casefold() == SKILL_FILE.casefold()), None)
    if main is None:
        raise Invalid("skill_file_missing", f"The skill has no {SKILL_FILE} at its top level.")
    kept[SKILL_FILE] = kept.pop(main)

    document = read_document(decode(kept[SKILL_FILE], SKILL_FILE))
    name = one_line(document.text("name") or default_name or "")
    if not name:
        raise Invalid(
            "skill_name_missing",
            f"{SKILL_FILE} has no name. Add `name:` to its frontmatter, or send `name` with it.",
        )
    if len(name) > _LONGEST_NAME:
        detail = f"The name {clip(name, 40)!r} is over {_LONGEST_NAME} characters. Shorten it."
        raise Invalid("skill_name_too_long", detail)
    description = document.text("description")
    warnings = document.warnings + _spec_warnings(name, description, document.body)
    return Skill(name, description, document.body, kept, warnings)


def _spec_warnings(name: str, description: str, body: str) -> list[str]:
    warnings = []
    if not _SPEC_NAME.fullmatch(name):
        warnings.append("The name should be 1 to 64 lowercase letters, digits and single hyphens.")
    if not description:
        warnings.append("There is no description, so no model can discover this skill.")
    if len(description) > _SPEC_DESCRIPTION_LENGTH:
        warnings.append(
            f"The description has {len(description):,} characters;"
            f" clients may cut it at {_SPEC_DESCRIPTION_LENGTH:,}."
        )
    if not body:
        warnings.append("There are no instructions after the frontmatter.")
    return warnings
