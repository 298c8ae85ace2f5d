"""Edits to a skill's files. Whatever an edit does not touch stays as it was."""

import re
from collections.abc import Iterable
from itertools import combinations

import yaml

from skillgrid.formats.decoding import as_text, encode_like
from skillgrid.formats.skill import Skill, read_skill
from skillgrid.schema import Output


class Edit(Output):
    """Puts `text` in place of a span of characters, counted with Unix line ends."""

    path: str
    start: int
    end: int
    text: str

    def overlaps(self, other: "Edit") -> bool:
        crossing = self.start < other.end and other.start < self.end
        return self.path == other.path and (crossing or self == other)


def apply_edits(skill: Skill, edits: Iterable[Edit]) -> Skill:
    """Raises ValueError if two of them overlap."""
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
    written = yaml.safe_dump({key: value}, allow_unicode=True, width=float("inf")).rstrip()
    entries = skill.document.entries
    if key in entries:
        start, end = entries[key].span
    elif skill.document.has_frontmatter:
        closing = skill.text.rindex("\n", 0, skill.body_start - 1) + 1
        start, end, written = closing, closing, f"{written}\n"
    else:
        start, end, written = 0, 0, f"---\n{written}\n---\n"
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
    """The section's text goes to a new file, word for word. Its heading stays, over `pointer`."""
    start, text_start, end = _section(skill, heading, with_subsections=True)
    end = len(skill.text[:end].rstrip())
    if end <= text_start:
        raise ValueError("the section is empty")
    return [
        Edit(path=skill.main_path, start=text_start, end=end, text=f"\n\n{pointer}"),
        Edit(path=path, start=0, end=0, text=f"{skill.text[start:end]}\n"),
    ]


def _section(skill: Skill, heading: str, *, with_subsections: bool) -> tuple[int, int, int]:
    """Where its heading starts, where its text starts, and where it ends."""
    headings = skill.headings
    found = [each for each in headings if each[2].split() == heading.split()]
    if len(found) != 1:
        raise ValueError(f"{len(found)} sections are headed {heading!r}, not one")
    deepest = len(found[0][1]) if with_subsections else 4
    ends = (h.start() for h in headings if h.start() > found[0].start() and len(h[1]) <= deepest)
    return found[0].start(), found[0].end(), next(ends, len(skill.text))
