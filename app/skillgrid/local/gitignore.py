"""What .gitignore files leave out. Git itself is not needed."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pathspec import GitIgnoreSpec
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from skillgrid.local.on_disk import project_of

_LARGEST_BYTES = 2**20


@dataclass(frozen=True)
class IgnoreRules:
    """The rules that hold in one folder."""

    specs: tuple[tuple[Path, GitIgnoreSpec], ...] = ()
    """Each with the folder that it is for, the nearest first."""

    @classmethod
    def above(cls, folder: Path) -> "IgnoreRules":
        """Return the rules from the repository's top down, or none if they ignore the folder.

        Whoever names an ignored folder wants what is in it.
        """
        rules = cls()
        top = project_of(folder) or folder
        parent = top
        for name in folder.relative_to(top).parts:
            rules = rules.inside(parent)
            parent /= name
            if rules.ignores(parent, is_folder=True):
                return cls()
        return rules

    def inside(self, folder: Path) -> "IgnoreRules":
        """Return these rules, with those of the folder's own .gitignore."""
        patterns = list(_patterns_in(folder / ".gitignore"))
        return IgnoreRules(((folder, GitIgnoreSpec(patterns)), *self.specs)) if patterns else self

    def ignores(self, path: Path, *, is_folder: bool) -> bool:
        for folder, spec in self.specs:
            relative = path.relative_to(folder).as_posix() + ("/" if is_folder else "")
            if (is_ignored := spec.check_file(relative).include) is not None:
                return is_ignored
        return False


def _patterns_in(file: Path) -> Iterator[GitIgnoreSpecPattern]:
    """Like Git, pass over a file that is a link or cannot be read, and a line that is malformed."""
    lines = []
    with suppress(OSError):
        if file.is_file() and not file.is_symlink() and file.stat().st_size <= _LARGEST_BYTES:
            lines = file.read_bytes().decode("utf-8-sig", errors="surrogateescape").splitlines()
    for line in lines:
        with suppress(ValueError, re.error):
            yield GitIgnoreSpecPattern(line)
