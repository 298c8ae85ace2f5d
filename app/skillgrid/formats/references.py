"""The paths that a skill's text refers to."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from urllib.parse import unquote

from skillgrid.formats.decoding import as_text
from skillgrid.formats.markdown_parser import ParseAllowance, find_links
from skillgrid.formats.skill import Skill
from skillgrid.kit.text import storable

_LONGEST_LINK = 500
_PIECE_CHARACTERS = 100_000
_RESOURCE_FOLDER = "(?:scripts|references?|assets)/"
_MENTION = re.compile(
    rf"""
    (?<![\w/.$}}-]) (?<!\]\() (?<!\]\(<)  # not the end of a longer path, nor a link's destination
    (?:\./)? ({_RESOURCE_FOLDER}[\w./-]{{0,500}}\.\w+)
    (?![\w/*{{<])
    """,
    re.VERBOSE,
)
# With a space in it, a destination makes no link, though a model would still follow it.
_MENTION_WITH_SPACES = re.compile(
    rf"\]\((?:\./)?({_RESOURCE_FOLDER}[\w./-]{{0,200}}+ [\w ./-]{{0,300}}\.\w+)\)"
)
# What follows a variable or a placeholder for the skill's folder counts. A URL does not.
_LIKE_A_PATH = re.compile(
    r"""
    (?: (?<![\w./:@~$-]) (?: \$\w++/ | ~/ )? | (?<=[})>"']/) )
    ( (?=[\w-]*+(?:\.[\w./]|/)) [\w.-] [\w./-]{0,500}+ )
    """,
    re.VERBOSE,
)
_NOT_A_FILE = re.compile(r"\A(?:[\w+.-]+:|[/#~]|www\.)|[{}$*<>\[]")
_NEEDS_NO_REFERENCE = re.compile(
    r"(?i)(?:licen[cs]e|notice|readme|changelog)(?:\.\w+)?|agents/openai\.yaml|.*/__init__\.py"
)


@dataclass(frozen=True)
class PathReference:
    line: int
    path: str
    is_link: bool


def linked_paths(text: str, allowance: ParseAllowance) -> Iterator[PathReference]:
    """Yield the links that lead to files. Raises MarkdownTooLarge if the allowance runs out."""
    for link in find_links(text, allowance):
        path = storable(unquote(re.split("[#?]", link.destination[:_LONGEST_LINK])[0]))
        if re.search(r"[./]\w|/$", path) and not _NOT_A_FILE.search(path):
            yield PathReference(link.line, path, is_link=True)


def mentioned_paths(text: str) -> Iterator[PathReference]:
    """Yield the paths under scripts/, references/ and assets/ that stand in prose or in code."""
    for number, line in _lines_with(text, "/"):
        for mention in chain(_MENTION.finditer(line), _MENTION_WITH_SPACES.finditer(line)):
            yield PathReference(number, mention[1], is_link=False)


def possible_paths(text: str, folder_name: str) -> Iterator[PathReference]:
    """Yield each word that could be a path, at its first place. Most are not the skill's."""
    seen = set()
    for number, line in _lines_with(text, "./"):
        for word in _LIKE_A_PATH.findall(line):
            path = word.rstrip(".").rpartition(f"skills/{folder_name}/")[2]
            if path and path not in seen:
                seen.add(path)
                yield PathReference(number, path, is_link=False)


def _lines_with(text: str, marks: str) -> Iterator[tuple[int, str]]:
    """Yield the lines that have one of the marks, with their numbers. A long one is in parts."""
    first = 1
    for piece in _pieces(text):
        for number, line in enumerate(piece.split("\n"), first):
            if line and any(mark in line for mark in marks):
                yield number, line
        first += piece.count("\n")


def _pieces(text: str) -> Iterator[str]:
    """Cut text between lines, or else words: one search of megabytes would hold every thread."""
    start = 0
    while len(text) - start > _PIECE_CHARACTERS:
        end = start + _PIECE_CHARACTERS
        cut = text.rfind("\n", start, end) + 1 or text.rfind(" ", start, end) + 1 or end
        yield text[start:cut]
        start = cut
    yield text[start:]


def _distinct(pattern: str, text: str) -> set[str]:
    return set(chain.from_iterable(re.findall(pattern, piece) for piece in _pieces(text)))


def orphan_files(skill: Skill) -> list[str]:
    """Return the files that no chain of mentions leads to from the main file."""
    unreached = {path for path in skill.resources if not _NEEDS_NO_REFERENCE.fullmatch(path)}
    to_read = [skill.main_path]
    while to_read and unreached:
        source = to_read.pop()
        text = "".join(map(unquote, _pieces(as_text(skill.files[source]) or "")))
        words = {word.rstrip(".") for word in _distinct(r"[\w./*-]+", text)}
        words |= {end for word in words for end in _endings(word)}
        reached = {path for path in unreached if _is_named(path, source, words, text)}
        unreached -= reached
        to_read += reached
    return sorted(unreached)


def _endings(word: str) -> Iterator[str]:
    """Yield what follows each slash."""
    yield from (word[slash.end() :] for slash in re.finditer("/", word[:500]))


def _is_named(path: str, source: str, words: set[str], text: str) -> bool:
    folder, name = posixpath.split(path)
    stem, extension = posixpath.splitext(name)
    # A folder that is named as a whole stands for what is in it, and code imports by the stem.
    names = {name, f"{folder}/", f"{folder}/*", f"{folder}/*{extension}"} - {"/"}
    if names & words or (" " in name and name in text):
        return True
    same_language = extension != ".md" and source.endswith(extension)
    return same_language and stem in text and bool(re.search(rf"\b{re.escape(stem)}\b", text))
