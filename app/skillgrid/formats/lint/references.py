"""References that lead nowhere, or that lead somewhere only on a disk that ignores case."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from unicodedata import normalize

from skillgrid.formats.decoding import as_text
from skillgrid.formats.lint.finding import LintFinding, Severity
from skillgrid.formats.markdown_parser import MarkdownTooLarge, ParseAllowance
from skillgrid.formats.paths import belongs_to_skill
from skillgrid.formats.references import (
    PathReference,
    linked_paths,
    mentioned_paths,
    possible_paths,
)
from skillgrid.formats.skill import Skill

_IMPORTED_WITHOUT = (".js", ".ts", ".json")


def _folded(path: str) -> str:
    """Return what macOS and Windows tell paths apart by."""
    return normalize("NFC", path).lower()


class _Tree:
    """The skill's files and folders."""

    def __init__(self, skill: Skill) -> None:
        self._main_path = skill.main_path
        folders = {path[: cut.start()] for path in skill.files for cut in re.finditer("/", path)}
        self._paths = {*skill.files, *folders, "."}
        self._by_folded_path = {_folded(path): path for path in sorted(self._paths)}
        self._names = {posixpath.basename(path) for path in skill.files}
        self._by_folded_name = {_folded(posixpath.basename(path)): path for path in skill.resources}

    def has(self, places: Iterable[str]) -> bool:
        return not self._paths.isdisjoint(places)

    def in_another_case(self, written: str, places: list[str]) -> str | None:
        """Return the path that a disk that ignores case would find."""
        for place in places:
            if found := self._by_folded_path.get(_folded(place)):
                # Prose speaks of "skill.md" as a kind of file.
                return None if found == self._main_path and "/" not in written else found
        # Code joins a bare name to a folder, and prose leaves the folder out.
        return None if written in self._names else self._by_folded_name.get(_folded(written))


def reference_findings(skill: Skill) -> Iterator[LintFinding]:
    tree, allowance, scripts = _Tree(skill), ParseAllowance(), set(skill.scripts)
    # The main file first, so that no other can use up its allowance.
    for path in sorted(skill.files, key=lambda path: path != skill.main_path):
        if not (path.endswith(".md") or path in scripts):
            continue
        text = as_text(skill.files[path]) or ""
        certain: list[PathReference] = []
        if path.endswith(".md"):
            try:
                certain += list(linked_paths(text, allowance))
            except MarkdownTooLarge:
                message = "The skill has too much Markdown for this file's links to be checked."
                yield LintFinding(path, 1, "warning", "links_not_checked", message)
            certain += mentioned_paths(text)
        certain.sort(key=lambda each: each.line)
        reported: set[str] = set()
        yield from _dead(path, certain, tree, reported, must_exist=True)
        possible = possible_paths(text, skill.folder_name)
        yield from _dead(path, possible, tree, reported, must_exist=False)


def _dead(
    source: str,
    references: Iterable[PathReference],
    tree: _Tree,
    reported: set[str],
    *,
    must_exist: bool,
) -> Iterator[LintFinding]:
    for reference in references:
        written = reference.path
        places = _places_of(written, source)
        if tree.has(places) or places[0] in reported or not any(map(belongs_to_skill, places)):
            continue
        # A path in prose or in a command may be one in the user's own project.
        severity: Severity = "error" if reference.is_link else "warning"
        if real := tree.in_another_case(written, places):
            if "/" in written.rstrip("/"):
                severity = "error"
            message = (
                f"{written} is referred to, but the skill has {real}. That works only on a disk"
                " that ignores case, and so not on Linux. Use the same capitals."
            )
        elif must_exist:
            message = f"{written} is referred to, but is not among the skill's files."
        else:
            continue
        reported.add(places[0])
        yield LintFinding(source, reference.line, severity, "dead_reference", message)


def _places_of(written: str, source: str) -> list[str]:
    """Authors write paths from the file that they are in, or from the top of the skill."""
    bases = dict.fromkeys(["", posixpath.dirname(source)])
    places = [posixpath.normpath(posixpath.join(base, written)) for base in bases]
    if written.startswith(".") and not source.endswith(".md"):
        places += [places[-1] + ending for ending in _IMPORTED_WITHOUT]
    return places


def case_clashes(skill: Skill) -> Iterator[LintFinding]:
    first_of: dict[str, str] = {}
    for path in skill.files:
        first = first_of.setdefault(_folded(path), path)
        if first != path:
            message = (
                f"{first} and {path} differ only in case, so on macOS and Windows one overwrites"
                " the other. Rename one."
            )
            yield LintFinding(path, 1, "error", "case_clash", message)
