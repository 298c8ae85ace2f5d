"""A Git repository's files, changes and branch."""

import os
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from skillgrid.kit.problems import Invalid
from skillgrid.runs.requests import Git

# CI checks out a commit, and names its branch only in these. The first two mark a pull request.
_PULL_REQUEST_BRANCHES = ("GITHUB_HEAD_REF", "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME")
_BRANCHES = ("GITHUB_REF_NAME", "CI_COMMIT_BRANCH")


def _git(folder: Path, *arguments: str, **variables: str) -> bytes:
    try:
        ran = subprocess.run(
            ["git", *arguments],
            cwd=folder,
            env=os.environ | variables,
            capture_output=True,
            check=False,
        )
    except OSError as error:
        raise Invalid("git_failed", f"Git cannot be run: {error.strerror}.") from None
    if ran.returncode:
        raise Invalid("git_failed", ran.stderr.decode(errors="replace").strip() or "Git failed.")
    return ran.stdout


@dataclass(frozen=True)
class Repository:
    root: Path

    @classmethod
    def around(cls, folder: Path) -> Self:
        top = _git(folder, "rev-parse", "--show-toplevel").strip()
        return cls(Path(os.fsdecode(top)).resolve())

    def files(self) -> list[str]:
        listed = self._paths("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return sorted(path for path in listed if (self.root / path).is_file())

    def fork_point(self, ref: str) -> str:
        try:
            return self._text("merge-base", "--end-of-options", ref, "HEAD")
        except Invalid:
            detail = f"{ref!r} is unknown, or shares no history with HEAD. Fetch all of it."
            raise Invalid("unknown_ref", detail) from None

    def changed_since(self, commit: str) -> set[str]:
        """Return the paths that changed since a commit, whether or not that is committed."""
        tracked = self._paths("diff", "-z", "--name-only", "--no-renames", commit, "--")
        return tracked | self._paths("ls-files", "-z", "--others", "--exclude-standard")

    def content_at(self, commit: str, path: str) -> bytes | None:
        with suppress(Invalid):
            return _git(self.root, "show", f"{commit}:{path}")
        return None

    def export(self, commit: str, folder: Path) -> "Snapshot":
        """Write a commit's files under an empty folder, and leave the repository as it is."""
        top = folder.resolve() / self.root.name
        # This marks the top, for the search for eval files and fixtures.
        (top / ".git").mkdir(parents=True)
        # `git archive` would leave out what is marked export-ignore, as eval files often are.
        index = str(top / ".git/index")
        _git(self.root, "read-tree", commit, GIT_INDEX_FILE=index)
        _git(self.root, "checkout-index", "--all", f"--prefix={top}/", GIT_INDEX_FILE=index)
        return Snapshot(top, self._paths("ls-tree", "-rz", "--name-only", commit))

    def head(self, default_branch: str | None) -> Git:
        proposed = next(filter(None, map(os.environ.get, _PULL_REQUEST_BRANCHES)), None)
        named = next(filter(None, map(os.environ.get, _BRANCHES)), None)
        branch = proposed or self._text("branch", "--show-current") or named
        edited = self._text("status", "--porcelain", "--untracked-files=no")
        is_default = branch in ([default_branch] if default_branch else self._default_branches())
        return Git(
            commit=self._text("rev-parse", "--verify", "HEAD"),
            branch=branch and branch[:200],
            on_default_branch=is_default and not (proposed or edited),
        )

    def _default_branches(self) -> list[str]:
        with suppress(Invalid):
            remote_head = self._text("symbolic-ref", "--short", "refs/remotes/origin/HEAD")
            return [remote_head.partition("/")[2]]
        return ["main", "master"]

    def _text(self, *arguments: str) -> str:
        return _git(self.root, *arguments).decode(errors="replace").strip()

    def _paths(self, *arguments: str) -> set[str]:
        return {os.fsdecode(path) for path in _git(self.root, *arguments).split(b"\0") if path}


@dataclass(frozen=True)
class Snapshot:
    """The files of one commit, on disk."""

    root: Path
    paths: set[str]

    def files(self) -> list[str]:
        return sorted(path for path in self.paths if (self.root / path).is_file())
