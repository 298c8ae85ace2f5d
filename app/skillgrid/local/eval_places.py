"""Where authors, and other tools, keep a skill's eval files."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from skillgrid.eval_formats.case_folders import (
    FOLDER_FORMATS,
    FOLDERS_OF_CASE_FILES,
    case_folders,
    holds_no_cases,
)
from skillgrid.eval_formats.eval_format import DOCUMENT_SUFFIXES
from skillgrid.eval_formats.registry import SUFFIXES
from skillgrid.formats.archive import check_size
from skillgrid.formats.paths import is_hidden
from skillgrid.formats.skill import SKILL_FILE, type_of
from skillgrid.kit.terms import SkillType
from skillgrid.local.ceiling import parents_of
from skillgrid.local.on_disk import project_of
from skillgrid.local.skill_folder import home_of

# Only eval files have these names, so they are taken wherever they are found.
_TOOL_FILE = re.compile(
    r"(?:(?:.+\.)?eval|promptfooconfig[\w.-]*|trigger_tests)\.ya?ml"
    r"|promptfooconfig\.json|evals?\.csv|evals\.json"
)
_NAME = re.compile(r"\w[\w.-]{0,99}")
# As from `.claude/skills/<name>` to the project.
_LEVELS_WITHOUT_GIT = 3


@dataclass(frozen=True)
class EvalPlace:
    """What is to be one suite."""

    path: Path
    """A file, or a folder in which each file or folder is a case."""
    suite_name: str
    files: Sequence[Path]
    shared: bool = False
    """Whether it serves other skills too, so that a case must name this one."""
    may_be_fixture: bool = False
    """Whether it lies in a subfolder, which may be a folder of fixtures."""

    @property
    def is_of_folders(self) -> bool:
        """Whether its files are known as cases by the layout of their folders."""
        return self.suite_name.rpartition("/")[2] in FOLDER_FORMATS and self.path.is_dir()

    @classmethod
    def of_file(cls, file: Path) -> "EvalPlace":
        return cls(file, suite_name(file), [file])


def suite_name(file: Path) -> str:
    """Name a suite from its file alone, so that a new file beside it cannot take its history."""
    return file.stem if file.suffix == ".json" else file.name


def places_at(path: Path) -> list[EvalPlace]:
    """Return the file, or whatever in the folder may be eval files."""
    if not path.is_dir():
        return [EvalPlace.of_file(path)]
    return _places_among(path, list(_files_under(path)))


def _places_among(path: Path, files: Sequence[Path]) -> list[EvalPlace]:
    sets = case_folders(file.relative_to(path).as_posix() for file in files)
    places = [
        EvalPlace(path, name, [path / each for each in mains]) for name, mains in sets.items()
    ]
    taken = {main.parent for place in places for main in place.files}
    files = [file for file in files if taken.isdisjoint(file.parents)]
    for file in files:
        if file.parent == path and _may_be_eval_file(file):
            places.append(EvalPlace.of_file(file))
        elif _TOOL_FILE.fullmatch(file.name) and file.name != "evals.json":  # Runs copy that.
            name = file.relative_to(path).as_posix()
            if not holds_no_cases(name):
                places.append(EvalPlace(file, name, [file], may_be_fixture=True))
    for folder in (path / name for name in FOLDERS_OF_CASE_FILES):
        inside = [f for f in files if f.parent == folder and not _TOOL_FILE.fullmatch(f.name)]
        if documents := [file for file in inside if file.suffix in DOCUMENT_SUFFIXES]:
            places.append(EvalPlace(folder, f"{folder.name}/", documents, may_be_fixture=True))
    return sorted(places, key=lambda place: (place.path.is_dir(), place.path))


class PlaceFinder:
    """Finds where skills' eval files are. What lies above many skills is listed only once."""

    def __init__(self, planned: Path | None = None) -> None:
        """`planned` is the real path of a file that is not there, and is found as if it were."""
        self._places_in = cache(partial(_places_in, planned=planned))
        self._tool_files_in = cache(partial(_tool_files_in, planned=planned))
        self._files_in = cache(partial(_possible_eval_files_in, planned=planned))
        self._eval_folders = cache(partial(_eval_folders_by_name, planned=planned))
        self._test_folders = cache(partial(_test_folders_by_name, planned=planned))
        self._two_skills_under = cache(_two_skills_under)
        self._real = cache(Path.resolve)

    def places_of(self, skill_path: Path, skill_name: str) -> list[EvalPlace]:
        """Return the places of a skill's eval files: its own first, then those above it."""
        folders = list(self.usual_folders(skill_path, skill_name))
        own = list(next(filter(None, map(self._places_in, folders)), []))
        if not _has_own_folder(skill_path):
            return own
        home = home_of(skill_path)
        real = home.resolve()
        own += [place for folder in (home, *folders) for place in self._tool_files_in(folder)]
        # A name may be anything, and these go into paths.
        names = [name for name in dict.fromkeys([real.name, skill_name]) if _NAME.fullmatch(name)]
        above: list[EvalPlace] = []
        for base in folders_above(real):
            for name in names:
                for folder in self._test_folders(base).get(name, ()):
                    own += self._tool_files_in(folder)
            above += self._places_above(base, real, names, wants_any=not own)
        return self._distinct([*own, *above])

    def usual_folders(self, skill_path: Path, skill_name: str) -> Iterator[Path]:
        home = home_of(skill_path)
        real = home.resolve()
        has_own_folder = _has_own_folder(skill_path)
        known_as = dict.fromkeys([real.name, skill_name] if has_own_folder else [skill_name])
        names = list(filter(_stays_inside, known_as))
        if has_own_folder:
            yield home / "evals"
        project = project_of(real)
        bases = parents_of(real)[1:2]
        if not has_own_folder:
            bases.insert(0, home)
        if project:
            bases.append(project)
        for base in bases:
            yield from (base / "evals" / each for each in names)
        if project:
            by_name = self._eval_folders(project)
            yield from (folder for name in names for folder in by_name.get(name, ()))

    def _places_above(
        self, base: Path, home: Path, names: Sequence[str], *, wants_any: bool
    ) -> list[EvalPlace]:
        """Return what a plugin or a project keeps for all its skills, and for this one by name."""
        evals = base / "evals"
        tool_files = [*self._tool_files_in(base), *self._tool_files_in(base / "tests")]
        found = [*tool_files, *self._places_in(evals)]
        is_shared = bool(found) and self._has_other_skills(base, home)
        places = [
            EvalPlace.of_file(file)
            for folder in (evals, base / "evaluations")
            for name in names
            for file in self._files_in(folder)
            if file.name.startswith(f"{name}.")
        ]
        for place in found:
            is_for_all = place.path == evals or place.path.name.startswith("promptfooconfig")
            if (is_for_all or not is_shared) and (wants_any or _is_for_skills(place, evals)):
                places.append(replace(place, shared=is_shared))
        return places

    def _has_other_skills(self, base: Path, home: Path) -> bool:
        # Those in a plugin's hidden folders are for its developers, and are no part of it.
        counts_hidden = is_hidden(home.relative_to(base).as_posix())
        return any(skill != home for skill in self._two_skills_under(base, counts_hidden))

    def _distinct(self, places: Sequence[EvalPlace]) -> list[EvalPlace]:
        """Return the places with each file once, and each under a name of its own."""
        seen: set[Path] = set()
        by_name: dict[str, EvalPlace] = {}
        for place in places:
            if files := [file for file in place.files if self._real(file) not in seen]:
                seen.update(map(self._real, files))
                name = place.suite_name
                if name in by_name and by_name[name].path.parent != place.path.parent:
                    name = f"{place.path.resolve().parent.name}/{name}"
                by_name[name if name not in by_name else str(place.path)] = replace(
                    place, suite_name=name, files=files
                )
        return list(by_name.values())


def _stays_inside(name: str) -> bool:
    """Say whether a skill's name, taken as a path, leads to no place outside its folder."""
    path = Path(name)
    return not (path.is_absolute() or ".." in path.parts or "\0" in name)


def _has_own_folder(skill_path: Path) -> bool:
    """A prompt or a zip shares its folder with others, so the evals there are not all its own."""
    return skill_path.is_dir() or type_of(skill_path.name) is SkillType.SKILL


def _places_in(folder: Path, planned: Path | None) -> list[EvalPlace]:
    files = [*_files_under(folder), *_planned_under(folder, planned)]
    return _places_among(folder, files) if files else []


def _tool_files_in(folder: Path, planned: Path | None) -> list[EvalPlace]:
    entries = folder.iterdir() if folder.is_dir() else []
    files = [entry for entry in entries if _TOOL_FILE.fullmatch(entry.name) and entry.is_file()]
    files += [file for file in _planned_in(folder, planned) if _TOOL_FILE.fullmatch(file.name)]
    return [EvalPlace.of_file(file) for file in sorted(files)]


def _planned_under(folder: Path, planned: Path | None) -> list[Path]:
    if planned is None:
        return []
    real = Path(os.path.realpath(folder))
    return [folder / planned.relative_to(real)] if real in planned.parents else []


def _planned_in(folder: Path, planned: Path | None) -> list[Path]:
    return [file for file in _planned_under(folder, planned) if file.parent == folder]


def folders_above(home: Path) -> list[Path]:
    if project := project_of(home):
        return [folder for folder in home.parents if folder.is_relative_to(project)]
    # With no repository to mark the top, only a folder of skills shows that more belongs to it.
    above = parents_of(home)[:_LEVELS_WITHOUT_GIT]
    if home.parent.name != "skills":
        return above[:1]
    return above if len(above) > 1 and is_hidden(above[1].name) else above[:2]


def _is_for_skills(place: EvalPlace, evals: Path) -> bool:
    """A project may have eval files for other things than its skills."""
    if place.path == evals:
        return place.suite_name != "harbor"
    if not (_TOOL_FILE.fullmatch(place.path.name) and place.path.exists()):
        return False
    check_size(1, place.path.stat().st_size)
    return b"skill" in place.path.read_bytes().lower()


def _may_be_eval_file(file: Path) -> bool:
    return file.suffix.casefold() in SUFFIXES and file.stem.casefold() != "readme"


def _files_under(top: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(top):
        folders[:] = sorted(n for n in folders if not is_hidden(n))
        files = (Path(parent, name) for name in sorted(names) if not is_hidden(name))
        yield from filter(Path.is_file, files)


def _possible_eval_files_in(folder: Path, planned: Path | None) -> list[Path]:
    return sorted(filter(_may_be_eval_file, [*folder.glob("*.*"), *_planned_in(folder, planned)]))


def _eval_folders_by_name(project: Path, planned: Path | None) -> dict[str, list[Path]]:
    top = project / "evals"
    folders = [Path(parent, name) for parent, names, _ in os.walk(top) for name in names]
    return _by_name([*folders, *_planned_folders(top, planned)])


def _test_folders_by_name(base: Path, planned: Path | None) -> dict[str, list[Path]]:
    top = base / "tests"
    new = [folder for folder in _planned_folders(top, planned) if top in folder.parents[:2]]
    return _by_name([*top.glob("*"), *sorted(top.glob("*/*")), *new])


def _planned_folders(top: Path, planned: Path | None) -> list[Path]:
    folders = (folder for file in _planned_under(top, planned) for folder in file.parents)
    return [folder for folder in folders if top in folder.parents and not folder.exists()]


def _by_name(paths: Iterable[Path]) -> dict[str, list[Path]]:
    by_name: dict[str, list[Path]] = {}
    for path in paths:
        by_name.setdefault(path.name, []).append(path)
    return by_name


def _two_skills_under(base: Path, counts_hidden: bool) -> list[Path]:
    """Two are enough to tell each skill whether there is another."""
    found = []
    for parent, folders, names in os.walk(base):
        kept = (name for name in folders if name not in (".git", ".venv", "evals", "node_modules"))
        folders[:] = [name for name in kept if counts_hidden or not is_hidden(name)]
        if SKILL_FILE in names:
            found.append(Path(parent))
        if len(found) > 1:
            break
    return found
