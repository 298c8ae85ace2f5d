"""What .gitignore files leave out. Git itself is not needed."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import regex
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from skillgrid.local.on_disk import project_of

_LARGEST_BYTES = 2**18
_MATCH_SECONDS = 0.25
# pathspec also matches whatever lies under a match, so that `!a` would bring back all that is in
# `a`. With this after both the pattern and the path, only the path itself can match.
_END = "/.git"


class _Rule:
    """One line of a .gitignore. Raises ValueError or regex.error if it is malformed."""

    def __init__(self, line: str) -> None:
        self.ignores = not line.startswith("!")
        self._only_folders = line.endswith("/")
        glob = line.removeprefix("!").removesuffix("/")
        if not glob:
            raise ValueError("it has no pattern")
        if glob.endswith("/**"):
            glob += "/*"
        if "/" not in glob:
            glob = f"**/{glob}"
        written, _ = GitIgnoreSpecPattern.pattern_to_regex(f"/{glob.removeprefix('/')}{_END}")
        self._pattern = regex.compile(written) if written else None

    def matches(self, path: str, *, is_folder: bool) -> bool:
        if self._pattern is None or (self._only_folders and not is_folder):
            return False
        try:
            return self._pattern.search(path + _END, timeout=_MATCH_SECONDS) is not None
        except TimeoutError:
            # Time grows in the power of a line's wildcards. Such a line counts as malformed.
            self._pattern = None
            return False


@dataclass(frozen=True)
class IgnoreRules:
    """The rules that hold in one folder, for a search that does not enter what is ignored."""

    files: tuple[tuple[Path, Sequence[_Rule]], ...] = ()
    """Each file's folder and rules, the nearest first."""

    @classmethod
    def above(cls, folder: Path) -> "IgnoreRules":
        """Return the rules from the repository's top down, or none if they ignore the folder.

        Whoever names an ignored folder wants what is in it.
        """
        rules = cls()
        parent = project_of(folder) or folder
        for name in folder.relative_to(parent).parts:
            rules = rules.inside(parent)
            parent /= name
            if rules.ignores(parent, is_folder=True):
                return cls()
        return rules

    def inside(self, folder: Path) -> "IgnoreRules":
        """Return these rules, with those of the folder's own .gitignore."""
        own = list(_rules_in(folder / ".gitignore"))
        return IgnoreRules(((folder, own), *self.files)) if own else self

    def ignores(self, path: Path, *, is_folder: bool) -> bool:
        for folder, rules in self.files:
            relative = "/".join(path.parts[len(folder.parts) :])
            for rule in reversed(rules):
                if rule.matches(relative, is_folder=is_folder):
                    return rule.ignores
        return False


def _rules_in(file: Path) -> Iterator[_Rule]:
    """Like Git, pass over a file that is a link or cannot be read, and a line that is malformed."""
    lines = []
    with suppress(OSError):
        if file.is_file() and not file.is_symlink() and file.stat().st_size <= _LARGEST_BYTES:
            lines = file.read_bytes().decode("utf-8-sig", errors="surrogateescape").splitlines()
    for line in lines:
        if not line.startswith("#"):
            with suppress(ValueError, regex.error):
                yield _Rule(line.rstrip())
