"""Edits to a skill's files. Whatever an edit does not touch stays as it was."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from itertools import combinations

import yaml

from skillgrid.formats.decoding import as_text, encode_like
from skillgrid.formats.frontmatter import read_document
from skillgrid.formats.markdown_parser import (
    Heading,
    MarkdownTooLarge,
    find_headings,
    find_links,
    is_list_item,
)
from skillgrid.formats.skill import Skill, read_skill
from skillgrid.kit.schema import Output
from skillgrid.kit.text import slugify


class Edit(Output):
    """Puts `text` in place of a span of characters, counted with Unix line ends."""

    path: str
    start: int
    end: int
    text: str
    removes_file: bool = False
    """If true the whole file goes, whatever the span."""

    def overlaps(self, other: "Edit") -> bool:
        crossing = self.start < other.end and other.start < self.end
        of_whole_file = self.removes_file or other.removes_file or self.end == other.end == 0
        return self.path == other.path and (crossing or self == other or of_whole_file)


def apply_edits(skill: Skill, edits: Iterable[Edit]) -> Skill:
    """Return the edited skill. Raises ValueError if edits overlap, or a file cannot hold one."""
    edits = sorted(edits, key=lambda edit: (edit.start, edit.end))
    if any(one.overlaps(other) for one, other in combinations(edits, 2)):
        raise ValueError("the edits overlap")
    removed = {edit.path for edit in edits if edit.removes_file}
    files = {path: data for path, data in skill.files.items() if path not in removed}
    for path in {edit.path for edit in edits} - removed:
        original = files.get(path, b"")
        text = as_text(original) or ""
        for edit in reversed([edit for edit in edits if edit.path == path]):
            text = text[: edit.start] + edit.text + text[edit.end :]
        files[path] = encode_like(original, text)
    return read_skill(files, skill.name)


def set_field(skill: Skill, key: str, value: str) -> Edit:
    """Set a field of the frontmatter. Raises ValueError unless all others then read as before."""
    document = skill.document
    fields = {key: value} if document.has_frontmatter else {"name": skill.name, key: value}
    written = yaml.safe_dump(fields, allow_unicode=True, sort_keys=False, width=float("inf"))
    if key in document.entries:
        start, end = document.entries[key].span
        written = written.rstrip()
    elif document.has_frontmatter:
        start = end = skill.text.rindex("\n", 0, skill.body_start - 1) + 1
    else:
        start = end = 0
        written = f"---\n{written}---\n"
    after = read_document(skill.text[:start] + written + skill.text[end:])
    broken = after.invalid_line is not None and document.invalid_line is None
    if broken or after.fields != document.fields | fields:
        raise ValueError("the frontmatter cannot be edited: write each key at the start of a line")
    return Edit(path=skill.main_path, start=start, end=end, text=written)


def with_description(skill: Skill, description: str) -> Skill:
    return apply_edits(skill, [set_field(skill, "description", description)])


def replace_passage(skill: Skill, old: str, new: str) -> Edit:
    """Replace a passage that is in the body once. Models rewrap lines, so spacing may differ."""
    pattern = re.compile(r"\s+".join(map(re.escape, old.split())))
    found = list(pattern.finditer(skill.text, skill.body_start)) if old.strip() else []
    if len(found) != 1:
        raise ValueError(f"the text to replace is in the instructions {len(found)} times, not once")
    return Edit(path=skill.main_path, start=found[0].start(), end=found[0].end(), text=new.strip())


def add_passage(skill: Skill, heading: str | None, new: str) -> Edit:
    """Add a passage at the end of a section's own text, or of the body."""
    later = _headings_from(skill, heading)[1:] if heading else []
    end = _end_of_text_before(skill, later)
    last_line = skill.text[skill.text.rfind("\n", 0, end) + 1 : end]
    continues_list = is_list_item(last_line) and is_list_item(new)
    gap = "\n" if continues_list else "\n\n"
    return Edit(path=skill.main_path, start=end, end=end, text=gap + new.strip())


def move_section(skill: Skill, heading: str, path: str, pointer: str) -> list[Edit]:
    """Move a section, with its subsections, to a new file. Its heading stays, over `pointer`."""
    own, *later = _headings_from(skill, heading)
    end = _end_of_text_before(skill, [each for each in later if each.level <= own.level])
    if end <= own.end:
        raise ValueError("the section is empty")
    moved = _relinked(skill, skill.text[own.start : end], path)
    return [
        Edit(path=skill.main_path, start=own.end, end=end, text=f"\n\n{pointer}"),
        Edit(path=path, start=0, end=0, text=f"{moved}\n"),
    ]


def _relinked(skill: Skill, text: str, new_path: str) -> str:
    """Rewrite the text's links to the skill's files and other sections, for its new place."""
    try:
        own_anchors = {slugify(heading.title) for heading in find_headings(text)}
        links = list(find_links(text))
    except MarkdownTooLarge:
        raise ValueError("the section is too large to move") from None
    pieces = []
    copied_to = 0
    for link in links:
        written, has_anchor, anchor = link.destination.partition("#")
        file = written
        if not written and has_anchor and anchor not in own_anchors:
            file = skill.main_path
        if posixpath.normpath(file) in skill.files and text.startswith(written, link.start):
            pieces.append(text[copied_to : link.start])
            pieces.append(posixpath.relpath(file, posixpath.dirname(new_path) or "."))
            copied_to = link.start + len(written)
    return "".join(pieces) + text[copied_to:]


def _headings_from(skill: Skill, title: str) -> list[Heading]:
    """Return the one heading with this title, and all that follow it."""
    headings = skill.headings
    found = [at for at, each in enumerate(headings) if each.title.split() == title.split()]
    if len(found) != 1:
        raise ValueError(f"{len(found)} sections are headed {title!r}, not one")
    return headings[found[0] :]


def _end_of_text_before(skill: Skill, headings: Sequence[Heading]) -> int:
    """Return where the text ends before the first of the headings, or before the file's end."""
    end = headings[0].start if headings else len(skill.text)
    return len(skill.text[:end].rstrip())
