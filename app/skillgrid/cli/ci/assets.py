"""A repository's assets, their cases, and which of them a change touches."""

import posixpath
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from wcmatch import glob

from skillgrid.cli.ci.project_file import ProjectFile
from skillgrid.cli.ci.repository import Repository
from skillgrid.cli.eval_files import EvalFile, LocalSkill, eval_files_of, load_skill, open_local
from skillgrid.cli.on_disk import OnDisk
from skillgrid.cli.skill_folder import naming
from skillgrid.formats.skill import type_of
from skillgrid.formats.suite.reader import SuiteFile, read_suite
from skillgrid.formats.suite.sharing import assets_named, cases_naming
from skillgrid.problems import Invalid
from skillgrid.suites.cases import Case
from skillgrid.terms import SkillType
from skillgrid.text import count

_FLAGS = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.FORCEUNIX


@dataclass(frozen=True)
class Found:
    assets: dict[str, LocalSkill] = field(default_factory=dict)
    """Those to run, by their paths in the repository."""
    without_cases: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass
class Finder:
    repository: Repository
    project: ProjectFile
    since: str | None
    """A commit. Without one, everything counts as changed."""

    def find(self) -> Found:
        files, found = self.repository.files(), Found()
        self._changed = self.repository.changed_since(self.since) if self.since else set(files)
        paths = _asset_paths(
            glob.globfilter(files, _with_contents(self.project.assets), flags=_FLAGS)
        )
        opened = self._open(paths, found.warnings)
        own = {
            path: [self._inside(f) for f in eval_files_of(local)] for path, local in opened.items()
        }
        listed = set(glob.globfilter(files, self.project.evals, flags=_FLAGS))
        shared = {path: self._read(path) for path in sorted(listed.difference(*own.values()))}
        earlier = {path: self._earlier_cases(path) for path in shared if path in self._changed}
        placed: set[tuple[str, str]] = set()
        for path, local in opened.items():
            shares = {
                file: cases
                for file, read in shared.items()
                if (cases := cases_naming(read.cases, local.skill.type, *local.names))
            }
            placed |= {(file, case.key) for file, cases in shares.items() for case in cases}
            places = [path, *map(posixpath.dirname, own[path])]
            if self._touches(places) or self._cases_changed(local, shares, earlier):
                evals = [
                    EvalFile(self.repository.root / f, f, replace(shared[f], cases=c))
                    for f, c in shares.items()
                ]
                loaded = load_skill(local.path)
                if any(file.read.cases for file in loaded.evals + evals):
                    found.assets[path] = replace(loaded, evals=loaded.evals + evals)
                else:
                    found.without_cases.append(path)
        for file in (file for file in shared if file in self._changed):
            found.warnings.extend(f"{file}: {each}" for each in shared[file].warnings)
            found.warnings.extend(
                _unplaced(file, [c for c in shared[file].cases if (file, c.key) not in placed])
            )
        return found

    def _open(self, paths: Iterable[str], warnings: list[str]) -> dict[str, LocalSkill]:
        opened = {}
        for path in paths:
            try:
                opened[path] = open_local(self.repository.root / path)
            except Invalid as problem:
                # Someone else's broken asset is not this change's to answer for.
                if self._touches([path]):
                    raise
                warnings.append(problem.detail)
        return opened

    def _inside(self, file: Path) -> str:
        real, root = file.resolve(), self.repository.root
        return real.relative_to(root).as_posix() if real.is_relative_to(root) else str(real)

    def _read(self, path: str) -> SuiteFile:
        with naming(file := self.repository.root / path):
            return read_suite(file.read_bytes(), "", OnDisk(file, self.repository.root, {}))

    def _touches(self, places: Iterable[str]) -> bool:
        tops = tuple("" if place == "." else f"{place}/" for place in places)
        return any(f"{path}/".startswith(tops) for path in self._changed)

    def _earlier_cases(self, path: str) -> list[Case]:
        with suppress(Invalid):
            if data := self.since and self.repository.content_at(self.since, path):
                root = self.repository.root
                return read_suite(data, "", OnDisk(root / path, root, {})).cases
        return []

    def _cases_changed(
        self, local: LocalSkill, shares: Mapping[str, list[Case]], earlier: Mapping[str, list[Case]]
    ) -> bool:
        """A shared file's change is only that of the assets whose cases it changes."""
        return any(
            cases != cases_naming(earlier[file], local.skill.type, *local.names)
            for file, cases in shares.items()
            if file in earlier
        )


def _with_contents(patterns: Sequence[str]) -> list[str]:
    return [each for pattern in patterns for each in (pattern, f"{pattern.rstrip('/')}/**")]


def _asset_paths(files: Iterable[str]) -> list[str]:
    """A skill's folder, or another asset's file. What lies in a skill or in evals is no asset."""
    mains = [
        path
        for path in map(PurePosixPath, files)
        if type_of(path.name) and not {"evals", "node_modules"} & set(path.parts)
    ]
    folders = {path.parent for path in mains if type_of(path.name) is SkillType.SKILL}
    assets = folders | {path for path in mains if type_of(path.name) is not SkillType.SKILL}
    return sorted(str(path) for path in assets if folders.isdisjoint(path.parents))


def _unplaced(file: str, cases: Sequence[Case]) -> list[str]:
    tags = sorted({tag for case in cases for tag in assets_named(case) or ["no tag"]})
    named = ", ".join(tags[:5]) + ", …" * (len(tags) > 5)
    return [f"{file}: {count(len(cases), 'case')} named no asset that is here ({named})."] * bool(
        cases
    )
