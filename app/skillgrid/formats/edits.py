"""Edits to a skill's files. Whatever an edit does not touch stays as it was."""

import posixpath
import re
from collections.abc import Iterable
from itertools import combinations

import yaml

from skillgrid.formats.decoding import as_text, encode_like
from skillgrid.formats.frontmatter import read_document
from skillgrid.formats.skill import Skill, read_skill
from skillgrid.kit.schema import Output
from skillgrid.kit.text import slugify


class Edit(Output):
    """Puts `text` in place of a span of characters, counted with Unix line ends."""

    path: str
    start: int
    end: int
    text: str

    def overlaps(self, other: "Edit") -> bool:
        crossing = self.start < other.end and other.start < self.end
        return self.path == other.path and (crossing or self == other or self.end == other.end == 0)


def apply_edits(skill: Skill, edits: Iterable[Edit]) -> Skill:
    """Raises ValueError if two of them overlap, or a file cannot hold its new text."""
    edits = sorted(edits, key=lambda edit: (edit.start, edit.end))
    if any(one.overlaps(other) for one, other in combinations(edits, 2)):
        raise ValueError("the edits overlap")
    files = dict(skill.files)
    for path in {edit.path for edit in edits}:
        original = files.get(path, b"")
        text = as_text(original) or ""
        for edit in reversed([edit for edit in edits if edit.path == path]):
            text = text[: edit.start] + edit.text + text[edit.end :]
        files[path] = encode_like(original, text)
    return read_skill(files, skill.name)


def set_field(skill: Skill, key: str, value: str) -> Edit:
    """Raises ValueError unless the frontmatter then reads as before, but for this field."""
    document, start, end = skill.document, 0, 0
    fields = {key: value} if document.has_frontmatter else {"name": skill.name, key: value}
    written = yaml.safe_dump(fields, allow_unicode=True, sort_keys=False, width=float("inf"))
    if key in document.entries:
        (start, end), written = document.entries[key].span, written.rstrip()
    elif document.has_frontmatter:
        start = end = skill.text.rindex("\n", 0, skill.body_start - 1) + 1
    else:
        written = f"---\n{written}---\n"
    after = read_document(skill.text[:start] + written + skill.text[end:])
    if after.fields != document.fields | fields or (
        after.invalid_line and not document.invalid_line
    ):
        raise ValueError("the frontmatter cannot be edited: write each key at the start of a line")
    return Edit(path=skill.main_path, start=start, end=end, text=written)


def with_description(skill: Skill, description: str) -> Skill:
    return apply_edits(skill, [set_field(skill, "description", description)])


def replace_passage(skill: Skill, old: str, new: str) -> Edit:
    """The passage must stand in the body once. Models rewrap lines, so spacing may differ."""
    pattern = re.compile(r"\s+".join(map(re.escape, old.split())))
    found = list(pattern.finditer(skill.text, skill.body_start)) if old.strip() else []
    if len(found) != 1:
        raise ValueError(f"the text to replace is in the instructions {len(found)} times, not once")
    return Edit(path=skill.main_path, start=found[0].start(), end=found[0].end(), text=new.strip())


def add_passage(skill: Skill, heading: str | None, new: str) -> Edit:
    """At the end of a section's own text, or of the body."""
    end = _section(skill, heading, with_subsections=False)[2] if heading else len(skill.text)
    end = len(skill.text[:end].rstrip())
    last_line = skill.text[skill.text.rfind("\n", 0, end) + 1 : end]
    continues_list = all(re.match(r"\s*(?:[-*]|\d+\.) ", each) for each in (last_line, new))
    gap = "\n" if continues_list else "\n\n"
    return Edit(path=skill.main_path, start=end, end=end, text=gap + new.strip())


def move_section(skill: Skill, heading: str, path: str, pointer: str) -> list[Edit]:
    """The section's text goes to a new file. Its heading stays, over `pointer`."""
    start, text_start, end = _section(skill, heading, with_subsections=True)
    end = len(skill.text[:end].rstrip())
    if end <= text_start:
        raise ValueError("the section is empty")
    return [
        Edit(path=skill.main_path, start=text_start, end=end, text=f"\n\n{pointer}"),
        Edit(path=path, start=0, end=0, text=f"{_relinked(skill, skill.text[start:end], path)}\n"),
    ]


def _relinked(skill: Skill, text: str, new_path: str) -> str:
    """With its links to the skill's files, and to other sections, written from their new place."""
    own = {slugify(heading) for heading in re.findall(r"(?m)^#+ +(.*)", text)}

    def relink(link: re.Match[str]) -> str:
        file, anchor = link[1], link[2] or ""
        if not file and anchor and anchor[1:] not in own:
            file = skill.main_path
        if posixpath.normpath(file) not in skill.files:
            return link[0]
        return f"]({posixpath.relpath(file, posixpath.dirname(new_path) or '.')}{anchor})"

    return re.sub(r"\]\(([^\s()#]*)(#[^\s()]*)?\)", relink, text)


def _section(skill: Skill, heading: str, *, with_subsections: bool) -> tuple[int, int, int]:
    """Where its heading starts, where its text starts, and where it ends."""
    headings = skill.headings
    found = [each for each in headings if each[2].split() == heading.split()]
    if len(found) != 1:
        raise ValueError(f"{len(found)} sections are headed {heading!r}, not one")
    deepest = len(found[0][1]) if with_subsections else 4
    ends = (h.start() for h in headings if h.start() > found[0].start() and len(h[1]) <= deepest)
    return found[0].start(), found[0].end(), next(ends, len(skill.text))
