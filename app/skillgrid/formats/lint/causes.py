"""Why a program skips or misreads a skill: where in the file, and how to mend it."""

import re
from dataclasses import dataclass

from skillgrid.formats.lint.finding import Severity
from skillgrid.formats.lint.specification import LONGEST_DESCRIPTION
from skillgrid.formats.readings import claude_code, codex
from skillgrid.formats.readings.reading import Flaw
from skillgrid.formats.skill import Skill
from skillgrid.kit.text import clip

_MOST_LINES_BEFORE = 30
_LIKE_A_FENCE = re.compile("\\s*+(?:[-\u2013\u2014]{3}|\\.{3}|\\+{3})")
_FENCE = re.compile(r"---[ \t]*")
_KNOWN_KEY = re.compile(r"(?:name|description):")
# A no-break space does harm only as an indent, or after a key.
_INVISIBLE = re.compile(r"(?m)^ *+(?:[\w-]++:)?\xa0|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
_BARE_FENCES = "Put a line of just '---' above the frontmatter and another below it."


@dataclass(frozen=True)
class Cause:
    code: str
    line: int
    sentence: str
    mend: str
    severity: Severity = "error"


def misnamed(skill: Skill) -> Cause:
    sentence = f"The file is named {skill.given_path}."
    return Cause("wrong_case", 1, sentence, f"It must be named {skill.main_path}.")


def cut_by_comment(skill: Skill, key: str) -> Cause:
    sentence = f"YAML reads ' #' as a comment, which cuts the {key} short."
    return Cause("description_cut", skill.document.line_of(key), sentence, "Quote it.")


def over_the_cap(skill: Skill) -> Cause:
    line, length = skill.document.line_of("description"), len(skill.description)
    if length > LONGEST_DESCRIPTION:
        limit = f"the limit is {LONGEST_DESCRIPTION:,}"
        sentence = f"The description has {length:,} characters, and {limit}."
        return Cause("long_description", line, sentence, "Shorten it.")
    if "when_to_use" not in skill.document.entries:
        sentence = "The description is too long once each < and > is escaped."
        return Cause("long_listing", line, sentence, "Shorten it.", "warning")
    sentence = "The description and when_to_use are too long together."
    line = skill.document.line_of("when_to_use")
    return Cause("long_listing", line, sentence, "Shorten them.", "warning")


def cause_of(flaw: Flaw, skill: Skill) -> Cause:
    document = skill.document
    match flaw:
        case Flaw.TOO_LARGE:
            sentence = f"The file has over {claude_code.LARGEST_FILE_BYTES:,} bytes."
            return Cause("file_too_large", 1, sentence, "Move most into files that it refers to.")
        case Flaw.BYTE_ORDER_MARK:
            sentence = "The file starts with a byte-order mark."
            return Cause("byte_order_mark", 1, sentence, "Save it as UTF-8 without one.")
        case Flaw.NOT_UTF_8:
            return _not_utf_8(skill.files[skill.main_path])
        case Flaw.NO_FRONTMATTER:
            code = "misread" if document.has_frontmatter else "no_frontmatter"
            return Cause(code, *_fence_fault(skill))
        case Flaw.DASHES:
            return _dashes(skill)
        case Flaw.INVALID_YAML:
            return _invalid_yaml(skill)
        case Flaw.UNINDENTED:
            sentence = "A value in quotes or brackets goes on in a line that is not indented."
            line = claude_code.unindented_line(skill.text) or 1
            return Cause("misread", line, sentence, "Indent it further than its key.")
        case Flaw.REPEATED_KEY:
            nested = ("A nested key", document.line_of("metadata"))
            key, line = next(iter(document.repeated_keys.items()), nested)
            return Cause("misread", line, f"{clip(key, 60)} is given twice.", "Keep one.")
        case Flaw.NO_NAME:
            mend = "Add `name:` with the folder's name."
            return Cause("no_name", document.line_of("name"), "There is no name.", mend)
        case Flaw.NAME_NOT_TEXT:
            sentence = "YAML does not read the name as text."
            return Cause("misread", document.line_of("name"), sentence, "Quote it.")
        case Flaw.LONG_NAME:
            sentence = f"The name has over {codex.LONGEST_NAME} characters."
            return Cause("invalid_name", document.line_of("name"), sentence, "Shorten it.")
        case Flaw.RESERVED_NAME:
            mend = "Rename the skill and its folder."
            return Cause(
                "reserved_name",
                document.line_of("name"),
                "The name is that of a built-in skill or folder.",
                mend,
            )
        case Flaw.NO_DESCRIPTION:
            sentence = "There is no description, so no model can discover this skill."
            mend = "Add `description:` with what it does and when to use it."
            return Cause("no_description", document.line_of("description"), sentence, mend)
        case Flaw.DESCRIPTION_NOT_TEXT:
            sentence = "YAML does not read the description as plain text."
            return Cause("misread", document.line_of("description"), sentence, "Quote it.")
        case Flaw.METADATA_NOT_MAP:
            mend = "Give it indented keys and values, or remove it."
            return Cause("misread", document.line_of("metadata"), "metadata is not a map.", mend)
        case Flaw.SHORT_DESCRIPTION_NOT_TEXT:
            sentence = "metadata.short-description is not text."
            return Cause("misread", document.line_of("metadata"), sentence, "Quote it.")


def _not_utf_8(data: bytes) -> Cause:
    mend = "Save it as UTF-8, with no byte-order mark."
    if data.startswith((b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")):
        sentence = "The file is not UTF-8: it starts with the byte-order mark of UTF-16 or UTF-32."
        return Cause("byte_order_mark", 1, sentence, mend)
    line = 1
    try:
        data.decode()
    except UnicodeDecodeError as error:
        line += data.count(b"\n", 0, error.start)
    return Cause("misread", line, "The file is not UTF-8.", mend)


def _invalid_yaml(skill: Skill) -> Cause:
    sentence = "The frontmatter is not valid YAML"
    if found := _INVISIBLE.search(skill.text, 0, skill.body_start):
        what = "a no-break space" if found[0].endswith("\xa0") else "a control character"
        line = skill.text.count("\n", 0, found.end()) + 1
        mend = "Type that line again."
        return Cause("invalid_yaml", line, f"{sentence}, as it has {what}.", mend)
    mend = "Put quotes around values that hold ': ' or start with a symbol. Use no tabs."
    return Cause("invalid_yaml", skill.document.invalid_line or 1, f"{sentence}.", mend)


def _dashes(skill: Skill) -> Cause:
    lines = enumerate(skill.text.split("\n")[1:], 2)
    line = next((number for number, text in lines if "---" in text), 1)
    sentence = "Three dashes stand inside the frontmatter."
    return Cause("misread", line, sentence, "Use two, or a dash of another kind.")


def _fence_fault(skill: Skill) -> tuple[int, str, str]:
    """Return the line at fault, what is wrong there, and how to mend it."""
    if re.match(rb"(?:\xef\xbb\xbf)?[^\n]{0,200}?\r(?!\n)", skill.files[skill.main_path]):
        return 1, "Its lines end in CR alone, which hides the frontmatter.", "End them in LF."
    lines = skill.text.split("\n")
    top = lines[:_MOST_LINES_BEFORE]
    fences = [number for number, line in enumerate(lines) if _LIKE_A_FENCE.match(line)]
    if not _FENCE.fullmatch(lines[0]):
        if "---" in lines[0] or (fences and fences[0] == 0):
            sentence = f"The frontmatter opens with {clip(lines[0], 20)!r}."
            return 1, sentence, "Make that line just '---'."
        if fences and any(map(_KNOWN_KEY.match, top[fences[0] :])):
            what = "Text" if "".join(lines[: fences[0]]).strip() else "A blank line"
            return 1, f"{what} comes before the frontmatter.", "Start the file with '---'."
        return 1, "There is no frontmatter at the very top.", _BARE_FENCES
    if len(fences) == 1:
        return 1, "The frontmatter is never closed.", "Put a line of just '---' below it."
    if _FENCE.fullmatch(closing := lines[fences[1]]):
        return 1, "The frontmatter is empty, or has stray characters before it.", _BARE_FENCES
    sentence = f"The frontmatter closes with {clip(closing, 20)!r}."
    return fences[1] + 1, sentence, "Make that line just '---'."
