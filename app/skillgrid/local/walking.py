"""The search for skills, prompts and instructions under a folder."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from skillgrid.formats.skill import type_of
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import SkillType
from skillgrid.local.gitignore import IgnoreRules

MOST_SKILLS = 2000
MOST_FOLDERS = 50_000
# What these hold is a fixture, a tool's own, or someone else's.
_PASSED_OVER = frozenset(
    {".git", ".venv", "__MACOSX", "__pycache__", "evals", "node_modules", "site-packages"}
)


@dataclass
class FolderSearch:
    top: Path
    """With no link in it."""
    most_folders: int = MOST_FOLDERS
    enters_repositories: bool = True
    """Whether to look in the repositories that lie under the top."""
    unreadable: list[str] = field(default_factory=list)
    """A sentence for each folder that could not be listed, and each dead link to a skill."""
    passed_ignored: bool = False
    _found: dict[Path, Path] = field(default_factory=dict)
    """Each path as it was come upon, by where it really is."""
    _listed: set[Path] = field(default_factory=set)
    _links: list[Path] = field(default_factory=list)

    def run(self) -> list[Path]:
        """Return each skill's folder and each other asset's file, once and in order."""
        waiting = [(self.top, IgnoreRules.above(self.top))]
        while waiting:
            waiting += self._visit(*waiting.pop())
        # Last, so that a skill is known by its own path and not by a link to it.
        for link in sorted(self._links):
            self._follow(link)
        return sorted(self._found.values())

    def _visit(self, folder: Path, rules: IgnoreRules) -> list[tuple[Path, IgnoreRules]]:
        """Take what the folder holds, and return the folders in it that are to be visited."""
        entries = self._list(folder)
        names = {entry.name for entry in entries}
        if ".git" in names and folder != self.top:
            if not self.enters_repositories:
                return []
            rules = IgnoreRules()
        if ".gitignore" in names:
            rules = rules.inside(folder)
        if mains := [entry for entry in entries if _is_skill_file(entry)]:
            if self._is_wanted(mains[0], rules):
                self._add(folder, folder)
            return []
        folders = []
        for entry in entries:
            may_hold_one = entry.is_symlink() or entry.is_dir() or type_of(entry.name)
            if not (may_hold_one and self._is_wanted(entry, rules)):
                continue
            path = Path(entry)
            if entry.is_symlink():
                self._links.append(path)
            elif entry.is_dir():
                folders.append((path, rules))
            elif entry.is_file():
                self._add(path, path)
        return folders

    def _is_wanted(self, entry: os.DirEntry[str], rules: IgnoreRules) -> bool:
        path = Path(entry)
        is_skill_named_evals = path.parts[-2:] == ("skills", "evals") and is_skill_folder(path)
        if entry.name.startswith("._") or (entry.name in _PASSED_OVER and not is_skill_named_evals):
            return False
        if rules.ignores(path, is_folder=entry.is_dir(follow_symlinks=False)):
            self.passed_ignored = True
            return False
        return True

    def _follow(self, link: Path) -> None:
        """Follow the links that installers make: to a skill, a folder of them or a plugin."""
        real = Path(os.path.realpath(link))
        if real in self._listed or self.top.is_relative_to(real):
            return
        if is_skill_folder(real):
            self._add(link, real)
        elif os.path.isdir(real):  # noqa: PTH112 (Path's raises if a folder above is closed)
            for member in (*members_of(link), *members_of(link / "skills")):
                self._add(member, member.resolve())
            self._count(real)
        elif not os.path.lexists(real) and link.parent.name == "skills":
            self.unreadable.append(f"{link} is passed over: it links to nothing.")
        elif type_of(link.name) and type_of(link.name) is type_of(real.name):
            self._add(link, real)

    def _list(self, folder: Path) -> list[os.DirEntry[str]]:
        self._count(folder)
        try:
            with os.scandir(folder) as entries:
                return list(entries)
        except OSError as error:
            self.unreadable.append(f"{folder} is passed over: {error.strerror}.")
            return []

    def _count(self, folder: Path) -> None:
        self._listed.add(folder)
        if len(self._listed) > self.most_folders:
            detail = f"It has over {self.most_folders:,} folders. Name one nearer to the skills."
            raise Invalid("too_many_folders", detail)

    def _add(self, path: Path, real: Path) -> None:
        self._found.setdefault(real, path)
        if len(self._found) > MOST_SKILLS:
            raise Invalid("too_many_skills", f"It has over {MOST_SKILLS:,} skills. Name fewer.")


def is_skill_folder(folder: Path) -> bool:
    return any(map(_is_skill_file, _entries_if_readable(folder)))


def members_of(folder: Path) -> list[Path]:
    """Return the skills that lie directly in a folder."""
    members = (Path(e) for e in _entries_if_readable(folder) if e.name not in _PASSED_OVER)
    return sorted(filter(is_skill_folder, members))


def _is_skill_file(entry: os.DirEntry[str]) -> bool:
    return type_of(entry.name) is SkillType.SKILL and not entry.is_dir(follow_symlinks=False)


def _entries_if_readable(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except OSError:
        return []
