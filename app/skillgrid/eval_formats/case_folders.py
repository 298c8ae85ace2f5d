"""Sets in which each case is a folder."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath

# A folder with all of these files is a case in that format. The first is the one to read.
_LAYOUTS = (
    ("harbor", ("task.toml",)),
    ("plugin-eval", ("prompt.md", "case.yaml")),
    ("plugin-eval", ("case.yaml",)),
    ("plugin-eval", ("case.yml",)),
    ("plugin-eval", ("prompt.md", "graders")),
    ("tessl", ("criteria.json", "task.md")),
)
# Beside folders that are cases, one such file shows a case that lacks its others.
_PARTS = {"plugin-eval": ("prompt.md",), "tessl": ("criteria.json", "task.md")}
FOLDER_FORMATS = {name for name, _ in _LAYOUTS}
FOLDERS_OF_CASE_FILES = ("cases", "tasks", "scenarios", "tests")
_HOLD_NO_CASES = {"results", "fixtures", "files", "setup", "node_modules"}


def holds_no_cases(folder: str) -> bool:
    return not _HOLD_NO_CASES.isdisjoint(folder.split("/"))


def case_folders(paths: Iterable[str]) -> dict[str, list[str]]:
    """Return, by format, the file to read in each folder that is a case."""
    entries = defaultdict(set)
    for path in paths:
        while path:
            path, name = posixpath.split(path)
            entries[path].add(name)
    mains: dict[str, tuple[str, str]] = {}
    for folder in sorted(entries):
        # What lies inside a case is that case's own.
        is_inside = "" in mains or any(
            str(parent) in mains for parent in PurePosixPath(folder).parents
        )
        if is_inside or holds_no_cases(posixpath.dirname(folder)):
            continue
        for format_name, names in _LAYOUTS:
            if entries[folder].issuperset(names):
                mains.setdefault(folder, (format_name, names[0]))
    for parent, format_name in {
        (posixpath.dirname(f), name) for f, (name, _) in mains.items() if f
    }:
        for folder in (posixpath.join(parent, name) for name in entries[parent]):
            for name in _PARTS.get(format_name, ()):
                if name in entries.get(folder, ()) and not holds_no_cases(folder):
                    mains.setdefault(folder, (format_name, name))
    found = defaultdict(list)
    for folder, (format_name, name) in sorted(mains.items()):
        found[format_name].append(posixpath.join(folder, name))
    return dict(found)
