"""A skill's files, read into what a model is offered."""

import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256

from skillgrid.formats.decoding import as_text, decode
from skillgrid.formats.frontmatter import Document, read_document
from skillgrid.formats.markdown_parser import Heading, MarkdownTooLarge, find_headings
from skillgrid.formats.packages import Declared, declared_in
from skillgrid.formats.paths import belongs_to_skill
from skillgrid.formats.readings import read_in_folder
from skillgrid.formats.readings.reading import Reading
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import ProgramName, SkillType
from skillgrid.kit.text import clip, one_line, slugify

SKILL_FILE = "SKILL.md"
_ENDINGS = {".prompt.md": SkillType.PROMPT, ".instructions.md": SkillType.INSTRUCTION}
_LONGEST_NAME = 200
_DEEPEST_SECTION = 4
_OPENING_CHARACTERS = 10_000
_SCRIPT_ENDINGS = (".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".mts", ".rb", ".pl")
# What lies in these is there to be read or copied, and is not run as part of the skill.
_SAMPLES = re.compile(r"(?i)(?:^|/)(?:asset|doc|example|fixture|reference|sample|template|test)s?/")


@dataclass(frozen=True)
class Skill:
    type: SkillType
    name: str
    """Empty only in a skill that was opened to be linted."""
    main_path: str
    document: Document
    files: Mapping[str, bytes]
    """Every file, the main one included."""
    given_path: str = field(default=SKILL_FILE, compare=False)
    """The main file's path as it came, in which SKILL.md may be in another case."""

    @cached_property
    def text(self) -> str:
        """The main file, frontmatter and all."""
        return decode(self.files[self.main_path], self.main_path)

    @property
    def body(self) -> str:
        return self.document.body.strip()

    @cached_property
    def folder_name(self) -> str:
        return slugify(self.name) or "skill"

    @cached_property
    def description(self) -> str:
        """The frontmatter's. With no frontmatter it is the first paragraph."""
        if self.document.has_frontmatter:
            return self.document.text("description")
        # A program may accept a fence that is not quite right.
        for reading in self.readings.values():
            if reading.description and not reading.has_stand_in:
                return reading.description
        return clip(one_line(_first_paragraph(self.body[:_OPENING_CHARACTERS])), 1024)

    @cached_property
    def readings(self) -> dict[ProgramName, Reading]:
        """The skill as each agent program reads it, once the program has found its main file."""
        return read_in_folder(self.files[self.main_path], self.folder_name, self.files)

    @property
    def is_misnamed(self) -> bool:
        """Whether SKILL.md came in another case, which no program finds on Linux."""
        return self.given_path != self.main_path

    @property
    def given_files(self) -> dict[str, bytes]:
        """Every file, under the path that it came with."""
        return {**self.resources, self.given_path: self.files[self.main_path]}

    @property
    def body_start(self) -> int:
        return len(self.text) - len(self.document.body)

    @cached_property
    def headings(self) -> list[Heading]:
        """The headings that open a section, with their places in `text`."""
        found = _headings_if_readable(self.text, self.body_start)
        return [each for each in found if each.title and each.level <= _DEEPEST_SECTION]

    @cached_property
    def sections(self) -> list[str]:
        """The parts that an edit can be said to belong in."""
        headings = [clip(one_line(heading.title), 100) for heading in self.headings]
        return list(dict.fromkeys(["description", *(headings[:100] or ["body"])]))

    @cached_property
    def resources(self) -> dict[str, bytes]:
        """The files that the body can refer to."""
        return {path: data for path, data in self.files.items() if path != self.main_path}

    @cached_property
    def scripts(self) -> list[str]:
        return [
            path
            for path, data in self._working_files.items()
            if path.endswith(_SCRIPT_ENDINGS) or data.startswith(b"#!")
        ]

    @cached_property
    def declared(self) -> Declared:
        """The packages that it says it needs."""
        declared = declared_in(self.files, self._working_files)
        # Prose under that key is the author's own note.
        if isinstance(listed := self.document.fields.get("packages"), list | dict):
            declared.add(self.main_path, listed)
        return declared

    @property
    def _working_files(self) -> dict[str, bytes]:
        return {path: data for path, data in self.resources.items() if not _SAMPLES.search(path)}

    @cached_property
    def digest(self) -> str:
        return digest_of(self.files, self.name)


def _headings_if_readable(text: str, start: int = 0) -> list[Heading]:
    try:
        return find_headings(text, start)
    except MarkdownTooLarge:
        return []


def _first_paragraph(text: str) -> str:
    for heading in reversed(_headings_if_readable(text)):
        text = text[: heading.start] + text[heading.end :]
    return re.split(r"\n\s*\n", text.strip(), maxsplit=1)[0]


def digest_of(files: Mapping[str, bytes], name: str = "") -> str:
    """Return a digest that is the same for the same content, whatever line ends and encoding."""
    hashes = {}
    for path, data in files.items():
        text = as_text(data)
        hashes[path] = sha256(data if text is None else text.encode()).hexdigest()
    return sha256(json.dumps([name, hashes], sort_keys=True).encode()).hexdigest()


def type_of(path: str) -> SkillType | None:
    """Return the type of skill whose main file has this path, if there is one."""
    if path.casefold() == SKILL_FILE.casefold():
        return SkillType.SKILL
    endings = (kind for ending, kind in _ENDINGS.items() if path.casefold().endswith(ending))
    return None if "/" in path else next(endings, None)


def open_skill(files: Mapping[str, bytes], default_name: str | None = None) -> Skill:
    """Read the files as a skill, even if it has no name."""
    kept = {path: files[path] for path in sorted(files) if belongs_to_skill(path)}
    path, kind = _main_file(kept)
    given_path = path
    document = read_document(decode(kept[path], path))
    if kind is SkillType.SKILL:
        kept[SKILL_FILE] = kept.pop(path)
        path = SKILL_FILE
        name = document.text("name") or default_name or ""
    else:
        # Eval files refer to these by their file's name, whatever the frontmatter says.
        name = path.rsplit(".", 2)[0]
    return Skill(kind, one_line(name), path, document, kept, given_path)


def read_skill(files: Mapping[str, bytes], default_name: str | None = None) -> Skill:
    """Read the files as a skill, and refuse one that has no name to be known by."""
    skill = open_skill(files, default_name)
    if not skill.name:
        raise Invalid(
            "skill_name_missing",
            f"{SKILL_FILE} has no name. Add `name:` to its frontmatter, or send `name` with it.",
        )
    if len(skill.name) > _LONGEST_NAME:
        detail = (
            f"The name {clip(skill.name, 40)!r} is over {_LONGEST_NAME} characters. Shorten it."
        )
        raise Invalid("skill_name_too_long", detail)
    return skill


def _main_file(paths: Collection[str]) -> tuple[str, SkillType]:
    if SKILL_FILE in paths:
        return SKILL_FILE, SkillType.SKILL
    mains = []
    for path in paths:
        kind = type_of(path)
        if kind is SkillType.SKILL:
            return path, kind
        if kind:
            mains.append((path, kind))
    if len(mains) == 1:
        return mains[0]
    raise Invalid(
        "skill_file_missing",
        f"The top level needs a {SKILL_FILE}, or else one *.prompt.md or *.instructions.md.",
    )


def names_skill(label: object, skill_name: str) -> bool:
    """Say whether the label names the skill. Either may have a plugin or a folder in front."""
    named = str(label).strip().casefold()
    own = skill_name.casefold()
    return own in (named, re.split("[:/]", named)[-1]) or named == re.split("[:/]", own)[-1]
