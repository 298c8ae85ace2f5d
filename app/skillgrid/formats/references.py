"""The paths that a skill's text refers to."""

import posixpath
import re
from collections.abc import Iterator
from urllib.parse import unquote

from skillgrid.formats.decoding import as_text
from skillgrid.formats.skill import Skill

_LINK = re.compile(r"\]\(\s*(?:<([^>\n]{1,500})>|([^\s()]{1,500}))")
_MENTION = re.compile(
    r"(?<![\w/.$}-])(?:\./)?((?:scripts|references?|assets)/[\w./-]{0,500}\.\w+)(?![\w/*{<])"
)
_NOT_A_FILE = re.compile(r"\A(?:[\w+.-]+:|[/#~]|www\.)|[{}$*<>\[]")
_NEEDS_NO_REFERENCE = re.compile(
    r"(?i)(?:licen[cs]e|notice|readme|changelog)(?:\.\w+)?|agents/openai\.yaml|.*/__init__\.py"
)


def references_in(text: str) -> Iterator[tuple[int, str, bool]]:
    """Each one's line, its path, and whether it is a link."""
    fence = ""
    for number, line in enumerate(text.split("\n"), 1):
        if (mark := re.match(r"\s*(```+|~~~+)", line)) and mark[1].startswith(fence):
            fence = "" if fence else mark[1]
        in_code = bool(fence) or bool(re.match(r"(?: {4}|\t)\s*[^\s*+\d-]", line))
        for link in _LINK.finditer("" if in_code else re.sub(r"`[^`]*`", "", line)):
            target = unquote(re.split("[#?]", link[1] or link[2])[0])
            if re.search(r"[./]\w|/$", target) and not _NOT_A_FILE.search(target):
                yield number, target, True
        yield from (
            (number, mention[1], False) for mention in _MENTION.finditer(_LINK.sub("", line))
        )


def orphan_files(skill: Skill) -> list[str]:
    """Those that no chain of mentions leads to from the main file."""
    unreached = {path for path in skill.resources if not _NEEDS_NO_REFERENCE.fullmatch(path)}
    to_read = [skill.main_path]
    while to_read:
        text = unquote(as_text(skill.files[source := to_read.pop()]) or "")
        words = {word.rstrip(".") for word in re.findall(r"[\w./*-]+", text)}
        words |= {end for word in words for end in _endings(word)}
        reached = {path for path in unreached if _is_named(path, source, words, text)}
        unreached -= reached
        to_read += reached
    return sorted(unreached)


def _endings(word: str) -> Iterator[str]:
    yield from (word[slash.end() :] for slash in re.finditer("/", word[:500]))


def _is_named(path: str, source: str, words: set[str], text: str) -> bool:
    folder, name = posixpath.split(path)
    stem, extension = posixpath.splitext(name)
    # A folder that is named as a whole stands for what is in it, and code imports by the stem.
    names = {name, f"{folder}/", f"{folder}/*", f"{folder}/*{extension}"} - {"/"}
    imported = (
        extension != ".md"
        and source.endswith(extension)
        and re.search(rf"\b{re.escape(stem)}\b", text)
    )
    return bool(names & words or imported or (" " in name and name in text))
