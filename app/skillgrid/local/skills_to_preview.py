"""Skills on disk, as an agent program would find them: byte for byte, and perhaps malformed."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from skillgrid.formats.archive import LARGEST_SKILL_BYTES, check_size
from skillgrid.formats.file_map import from_bytes
from skillgrid.formats.paths import belongs_to_skill, is_hidden, is_read_for_catalog
from skillgrid.formats.skill import SKILL_FILE, type_of
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import ProgramName, SkillType
from skillgrid.kit.text import storable
from skillgrid.local.discovery import skill_paths
from skillgrid.local.on_disk import project_of
from skillgrid.local.skill_folder import errors_with_path, read_folder
from skillgrid.skills.preview_schemas import MOST_SKILLS

# Each is looked for in the project, and then in the user's home.
_USUAL_FOLDERS = {
    ProgramName.CLAUDE_CODE: [".claude/skills"],
    ProgramName.CODEX: [".agents/skills", ".codex/skills"],
    ProgramName.GEMINI_CLI: [".gemini/skills", ".agents/skills"],
}
# The others look only in a folder's own members.
_CODEXS_DEEPEST = 6
_MAIN_FILE_IN_ANY_CASE = "[Ss][Kk][Ii][Ll][Ll].[Mm][Dd]"


def installed_skills(program: ProgramName) -> list[Path]:
    """Return the skills that the program would find if it were started here."""
    folders = [top / folder for top in _tops() for folder in _USUAL_FOLDERS[program]]
    depth = _CODEXS_DEEPEST if program is ProgramName.CODEX else 1
    return [skill for folder in folders if folder.is_dir() for skill in _skills_in(folder, depth)]


def installed_commands(program: ProgramName) -> list[str]:
    """Return the names of the commands that share its catalog with the skills."""
    if program is not ProgramName.CLAUDE_CODE:
        return []
    files = (file for top in _tops() for file in (top / ".claude/commands").rglob("*.md"))
    return sorted({storable(file.stem) for file in files})


def _tops() -> tuple[Path, Path]:
    return project_of(Path.cwd()) or Path.cwd(), Path.home()


def skills_at(path: Path) -> list[Path]:
    """Return the skill at the path, or the skills under it, without the prompts beside them."""
    found = skill_paths(path)
    if found == [path]:
        return found
    skills = [each for each in found if each.is_dir()]
    if not skills:
        raise Invalid(
            "skill_file_missing", f"{path} has no {SKILL_FILE}, nor has any folder in it."
        )
    if len(skills) > MOST_SKILLS:
        raise Invalid("too_many_skills", f"{path} has over {MOST_SKILLS} skills. Name fewer.")
    return skills


def _skills_in(folder: Path, depth: int) -> list[Path]:
    with errors_with_path(folder):
        found = list(islice(_walk(folder, depth), MOST_SKILLS + 1))
        if len(found) > MOST_SKILLS:
            raise Invalid("too_many_skills", f"It has over {MOST_SKILLS} skills. Name fewer.")
    return found


def _walk(folder: Path, depth: int) -> Iterator[Path]:
    """Links count, as installers put them there. A skill inside a skill is read with that one."""
    for member in sorted(folder.iterdir()):
        if is_hidden(member.name):
            continue
        if any(member.glob(_MAIN_FILE_IN_ANY_CASE)):
            yield member
        elif depth > 1 and member.is_dir() and os.access(member, os.R_OK):
            yield from _walk(member, depth - 1)


class SourceReader:
    """Reads skills into a request's sources. Of two with one folder name, it keeps the first."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._taken: dict[str, tuple[Path, Mapping[str, bytes]]] = {}
        self._size_bytes = 0

    def read_at(self, paths: Iterable[Path]) -> list[Any]:
        """Read the skills at and under the paths. One that was not itself named may be skipped."""
        sources = []
        for path in paths:
            found = skills_at(path)
            sources += self.read(found, skip_unreadable=found != [path])
        return sources

    def read(self, paths: Iterable[Path], *, skip_unreadable: bool = False) -> list[Any]:
        sources = []
        for path in paths:
            try:
                with errors_with_path(path):
                    name, files = _read_for_catalog(path)
            except Invalid as problem:
                if not skip_unreadable:
                    raise
                self._warn(f"{problem.detail} It is left out.")
                continue
            if name in self._taken:
                first, its_files = self._taken[name]
                if its_files != files:
                    self._warn(f"{path} has the name of {first}, and is left out.")
                continue
            self._taken[name] = path, files
            self._count(files)
            contents = {storable(file): from_bytes(data) for file, data in files.items()}
            sources.append(to_jsonable_python({"name": storable(name), "files": contents}))
        return sources

    def _count(self, files: Mapping[str, bytes]) -> None:
        self._size_bytes += sum(map(len, files.values()))
        if self._size_bytes > LARGEST_SKILL_BYTES:
            detail = f"The skills come to over {LARGEST_SKILL_BYTES // 2**20} MiB. Name fewer."
            raise Invalid("too_many_skills", detail)


def _read_for_catalog(path: Path) -> tuple[str, dict[str, bytes]]:
    """Return the folder's name, and the few files that a catalog is made from."""
    if type_of(path.name) is SkillType.SKILL and path.is_file():
        path = path.parent
    if not path.is_dir():
        folder = read_folder(path)
        kept = {file: data for file, data in folder.files.items() if is_read_for_catalog(file)}
        return folder.name or path.stem, kept
    files: dict[str, bytes] = {}
    for file in _files_for_catalog(path):
        real = (path / file).resolve()
        # A link could send the server a file that is no part of the skill.
        if not real.is_relative_to(path.resolve()):
            detail = f"{file} links to something outside the skill. Put a copy there."
            raise Invalid("symbolic_link", detail)
        check_size(len(files) + 1, sum(map(len, files.values())) + real.stat().st_size)
        files[file] = real.read_bytes()
    # Not resolved, as a program goes by the name of a link.
    return Path(os.path.abspath(path)).name, files  # noqa: PTH100


def _files_for_catalog(folder: Path) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        base = Path(parent).relative_to(folder)
        folders[:] = [name for name in folders if belongs_to_skill((base / name).as_posix())]
        for file in (base / name for name in names):
            if is_read_for_catalog(file.as_posix()) and (folder / file).is_file():
                yield file.as_posix()
