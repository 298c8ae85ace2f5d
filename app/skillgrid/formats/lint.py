"""What is wrong with a skill's files, found without a model."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal
from unicodedata import normalize

from skillgrid.formats.decoding import as_text
from skillgrid.formats.markdown_parser import MarkdownTooLarge, ParseAllowance
from skillgrid.formats.paths import belongs_to_skill
from skillgrid.formats.references import PathReference, linked_paths, mentioned_paths
from skillgrid.formats.skill import Skill
from skillgrid.kit.terms import SkillType
from skillgrid.kit.text import clip, one_line

_SPEC_KEYS = {"name", "description", "license", "compatibility", "metadata", "allowed-tools"}
_SPEC_NAME = re.compile(r"(?=.{1,64}\Z)[^\W_]+(-[^\W_]+)*")
_LONGEST = {"description": 1024, "compatibility": 500}
_ADVISED_LINES = 500
_MOST_WARNINGS = 20
_EXPLAINS_MISREADING = frozenset(
    {
        "no_frontmatter",
        "invalid_yaml",
        "byte_order_mark",
        "no_name",
        "invalid_name",
        "no_description",
    }
)

_Flaw = tuple[Literal["error", "warning"], str, int, str]
"""A finding in the main file: its severity, code, line and detail."""


@dataclass(frozen=True)
class LintFinding:
    path: str
    line: int
    severity: Literal["error", "warning"]
    """An error breaks the specification or the skill. A warning may be what the author means."""
    code: str
    detail: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.detail}"


def lint(skill: Skill, folder_name: str | None = None) -> list[LintFinding]:
    flaws = list(_reading_flaws(skill))
    if skill.type is SkillType.SKILL:
        flaws += [*_name_flaws(skill, folder_name), *_field_flaws(skill)]
        if not any(code in _EXPLAINS_MISREADING for _, code, _, _ in flaws):
            flaws += _misreadings(skill)
    findings = [
        LintFinding(skill.main_path, line, severity, code, message)
        for severity, code, line, message in flaws
    ]
    if skill.type is SkillType.SKILL:
        findings += _reference_findings(skill)
    return sorted(findings, key=lambda f: (f.path != skill.main_path, f.path, f.line))


def lint_warnings(skill: Skill) -> list[str]:
    """Return the first findings as sentences."""
    findings = [str(finding) for finding in lint(skill)]
    more = len(findings) - _MOST_WARNINGS
    if more > 0:
        findings[_MOST_WARNINGS:] = [f"And {more} more, which lint lists."]
    return findings


def certainly_dead(skill: Skill) -> list[LintFinding]:
    """Return the dead links, and the dead paths under a folder that the skill has."""
    folders = tuple({f"{path.partition('/')[0]}/" for path in skill.files if "/" in path})
    dead = _reference_findings(skill)
    return [each for each in dead if each.severity == "error" or each.detail.startswith(folders)]


def _reading_flaws(skill: Skill) -> Iterator[_Flaw]:
    document = skill.document
    if not document.has_frontmatter and skill.type is SkillType.SKILL:
        message = "There is no frontmatter between two lines of '---' at the very top."
        yield "error", "no_frontmatter", 1, message
    if skill.given_path != skill.main_path:
        message = f"Agent programs do not find {skill.given_path}. Rename it to {skill.main_path}."
        yield "error", "wrong_case", 1, message
    if document.invalid_line:
        message = (
            "The frontmatter is not valid YAML, so it was read key by key. Strict clients will skip"
            " it: put quotes around values that hold ': ' or start with a symbol."
        )
        yield "error", "invalid_yaml", document.invalid_line, message
    if entry := document.entries.get("description"):
        read = one_line(document.text("description"))
        if f" {entry.written}".startswith(f" {read} #" if read else " #"):
            message = "YAML reads ' #' as a comment, which cuts the description short. Quote it."
            yield "error", "description_cut", entry.line, message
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


def _misreadings(skill: Skill) -> Iterator[_Flaw]:
    for program, reading in skill.readings.items():
        if reading.flaw:
            yield "warning", "misread", 1, f"{program} does not list the skill, as {reading.flaw}."
        elif one_line(reading.description) != one_line(skill.description):
            message = f"{program} reads the description as {clip(reading.description, 100)!r}."
            yield "warning", "misread", skill.document.line_of("description"), message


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


def _reference_findings(skill: Skill) -> Iterator[LintFinding]:
    folders = {path[: slash.start()] for path in skill.files for slash in re.finditer("/", path)}
    present = {*skill.files, *folders, "."}
    allowance = ParseAllowance()
    # The main file first, so that no other can use up its allowance.
    for path in sorted(skill.files, key=lambda path: path != skill.main_path):
        if not path.endswith(".md"):
            continue
        text = as_text(skill.files[path]) or ""
        try:
            links = list(linked_paths(text, allowance))
        except MarkdownTooLarge:
            links = []
            message = "The skill has too much Markdown for this file's links to be checked."
            yield LintFinding(path, 1, "warning", "links_not_checked", message)
        references = sorted([*links, *mentioned_paths(text)], key=lambda each: each.line)
        yield from _dead_references(path, references, present)


def _dead_references(
    path: str, references: Iterable[PathReference], present: set[str]
) -> Iterator[LintFinding]:
    reported: set[str] = set()
    for reference in references:
        # Authors write paths from the file that they are in, or from the top of the skill.
        places = {
            posixpath.normpath(posixpath.join(base, reference.path))
            for base in ("", posixpath.dirname(path))
        }
        outside = not any(map(belongs_to_skill, places))
        if places & present or outside or reference.path in reported:
            continue
        reported.add(reference.path)
        # A path in prose or in a command may be one in the user's own project.
        severity: Literal["error", "warning"] = "error" if reference.is_link else "warning"
        message = f"{reference.path} is referred to, but is not among the skill's files."
        yield LintFinding(path, reference.line, severity, "dead_reference", message)
