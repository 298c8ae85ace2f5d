"""Sets in which each case is a folder."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable

# A folder with all of these files is a case in that format. The first is the one to read.
_LAYOUTS = (
    ("harbor", ("task.toml",)),
    ("plugin-eval", ("case.yaml",)),
    ("plugin-eval", ("case.yml",)),
    ("tessl", ("criteria.json", "task.md")),
    ("plugin-eval", ("prompt.md", "graders")),
)
FOLDER_FORMATS = {name for name, _ in _LAYOUTS}
HOLD_NO_CASES = {"results", "fixtures", "files", "setup", "node_modules"}


def case_folders(paths: Iterable[str]) -> dict[str, list[str]]:
    """Return, by format, the file to read in each folder that is a case."""
    entries = defaultdict(set)
    for path in paths:
        while path:
            path, name = posixpath.split(path)
            entries[path].add(name)
    found = defaultdict(list)
    taken: tuple[str, ...] = ()
    for folder in sorted(entries):
        # What lies inside a case is that case's own.
        if f"{folder}/".startswith(taken) or not HOLD_NO_CASES.isdisjoint(folder.split("/")):
            continue
        for format_name, names in _LAYOUTS:
            if entries[folder].issuperset(names):
                found[format_name].append(posixpath.join(folder, names[0]))
                taken += (f"{folder}/",)
                break
    return dict(found)
