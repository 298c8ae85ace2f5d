"""Where the main file departs from the Agent Skills specification, or from its advice."""

import re
from collections.abc import Iterator
from unicodedata import normalize

from skillgrid.formats.lint.finding import LintFinding, Severity
from skillgrid.formats.skill import Skill
from skillgrid.kit.terms import SkillType
from skillgrid.kit.text import clip

_SPEC_KEYS = {"name", "description", "license", "compatibility", "metadata", "allowed-tools"}
_SPEC_NAME = re.compile(r"(?=.{1,64}\Z)[^\W_]+(-[^\W_]+)*")
LONGEST_DESCRIPTION = 1024
_LONGEST = {"description": LONGEST_DESCRIPTION, "compatibility": 500}
_ADVISED_LINES = 500

_Flaw = tuple[Severity, str, int, str]
"""A finding in the main file: its severity, code, line and detail."""


def specification_findings(skill: Skill, folder_name: str | None) -> list[LintFinding]:
    flaws = list(_reading_flaws(skill))
    if skill.type is SkillType.SKILL:
        flaws += [*_name_flaws(skill, folder_name), *_field_flaws(skill)]
    return [
        LintFinding(skill.main_path, line, severity, code, message)
        for severity, code, line, message in flaws
    ]


def _reading_flaws(skill: Skill) -> Iterator[_Flaw]:
    document = skill.document
    if not document.has_frontmatter and skill.type is SkillType.SKILL:
        message = "There is no frontmatter between two lines of '---' at the very top."
        yield "error", "no_frontmatter", 1, message
    if document.invalid_line:
        message = (
            "The frontmatter is not valid YAML, so it was read key by key. Strict clients will skip"
            " it: put quotes around values that hold ': ' or start with a symbol."
        )
        yield "error", "invalid_yaml", document.invalid_line, message
    if document.is_cut_by_comment("description"):
        message = "YAML reads ' #' as a comment, which cuts the description short. Quote it."
        yield "error", "description_cut", document.line_of("description"), message
    for key, line in document.repeated_keys.items():
        message = f"{clip(key, 60)} is given twice, and only the later counts. Keep one."
        yield "warning", "repeated_key", line, message
    if skill.files[skill.main_path].startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")):
        message = (
            "The file starts with a byte-order mark, which hides the frontmatter from some clients."
        )
        yield "warning", "byte_order_mark", 1, message
    lines = skill.body.count("\n") + 1
    if not skill.body:
        yield "warning", "no_body", document.body_line, "There are no instructions."
    elif lines > _ADVISED_LINES:
        message = f"The body has {lines:,} lines. Move some into files that it refers to."
        yield "warning", "long_body", document.body_line + _ADVISED_LINES, message


def _name_flaws(skill: Skill, folder_name: str | None) -> Iterator[_Flaw]:
    name = normalize("NFKC", skill.document.text("name"))
    line = skill.document.line_of("name")
    if not name:
        if skill.document.has_frontmatter:
            yield "error", "no_name", line, "There is no name."
    elif not _SPEC_NAME.fullmatch(name) or name != name.lower():
        message = "The name should be 1 to 64 lowercase letters, digits and single hyphens."
        yield "error", "invalid_name", line, message
    elif folder_name and name != normalize("NFKC", folder_name):
        message = f"The name should be that of the folder, {folder_name!r}."
        yield "error", "name_not_folder", line, message


def _field_flaws(skill: Skill) -> Iterator[_Flaw]:
    document = skill.document
    fields = document.fields
    if document.has_frontmatter and not skill.description:
        message = "There is no description, so no model can discover this skill."
        yield "error", "no_description", document.line_of("description"), message
    for key, longest in _LONGEST.items():
        length = len(document.text(key))
        if length > longest:
            message = f"The {key} has {length:,} characters, and the limit is {longest:,}."
            yield "error", f"long_{key}", document.line_of(key), message
    if re.search("[<>]", document.text("description")):
        message = "The description has an angle bracket, which some validators refuse."
        yield "warning", "angle_bracket", document.line_of("description"), message
    for key in ("license", "compatibility", "allowed-tools"):
        if not isinstance(fields.get(key) or "", str):
            yield "warning", "wrong_type", document.line_of(key), f"{key} should be a string."
    metadata = fields.get("metadata") or {}
    if not (isinstance(metadata, dict) and all(isinstance(v, str) for v in metadata.values())):
        message = "metadata should map strings to strings."
        yield "warning", "wrong_type", document.line_of("metadata"), message
    if extra := [str(key) for key in fields if key not in _SPEC_KEYS]:
        message = f"Strict validators refuse these keys: {clip(', '.join(extra), 200)}."
        yield "warning", "extra_keys", document.line_of(extra[0]), message
