"""A repository's assets, their cases, and which of them a change touches."""

import posixpath
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from wcmatch import glob

from skillgrid.cases.case import Case
from skillgrid.eval_formats.reader import SuiteFile, read_suite
from skillgrid.eval_formats.sharing import assets_named, cases_naming
from skillgrid.formats.skill import type_of
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import SkillType
from skillgrid.kit.text import count
from skillgrid.local.eval_files import EvalFile, LocalSkill, load_skill
from skillgrid.local.on_disk import DiskFixtures
from skillgrid.local.project_file import ProjectFile
from skillgrid.local.repository import Repository
from skillgrid.local.skill_folder import errors_with_path

_FLAGS = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.FORCEUNIX


@dataclass(frozen=True)
class FoundAsset:
    assets: dict[str, LocalSkill] = field(default_factory=dict)
    """Those to run, by their paths in the repository."""
    without_cases: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Shared:
    path: str
    read: SuiteFile
    earlier_cases: list[Case]
    fixture_changed: bool


class AssetFinder:
    def __init__(self, repository: Repository, project: ProjectFile, since: str | None) -> None:
        """`since` is a commit. Without one, everything counts as changed."""
        self._repository = repository
        self._project = project
        self._since = since
        self._files = repository.files()
        self._changed = repository.changed_since(since) if since else set(self._files)
        self._found = FoundAsset()

    def find(self) -> FoundAsset:
        found, assets = self._found, dict(self._load_assets())
        shared = list(self._load_shared())
        placed: set[tuple[str, str]] = set()
        for path, local in assets.items():
            own = [self._inside(file.path) for file in local.evals]
            shares = {each.path: (each, _share(each.read.cases, local)) for each in shared}
            placed |= {(file, case.key) for file, (_, cases) in shares.items() for case in cases}
            places = [
                path,
                *map(posixpath.dirname, own),
                *map(self._inside, (local.path, *local.fixtures)),
            ]
            if self._touches(places) or any(self._share_changed(each, local) for each in shared):
                self._add(path, local, [share for file, share in shares.items() if file not in own])
        owned = {self._inside(file.path) for local in assets.values() for file in local.evals}
        for each in (each for each in shared if each.path in self._changed):
            lost = [case for case in each.read.cases if (each.path, case.key) not in placed]
            found.warnings.extend(
                _unplaced(each.path, [c for c in lost if assets_named(c) or each.path not in owned])
            )
        found.warnings[:] = dict.fromkeys(found.warnings)
        return found

    def _add(
        self, path: str, local: LocalSkill, shares: Sequence[tuple[_Shared, list[Case]]]
    ) -> None:
        evals, warnings = list(local.evals), list(local.warnings)
        for each, cases in (share for share in shares if share[1]):
            file = self._repository.root / each.path
            evals.append(EvalFile(file, each.path, replace(each.read, cases=cases)))
            warnings += [f"{each.path}: {warning}" for warning in each.read.warnings]
        self._found.warnings.extend(warnings)
        if any(file.read.cases for file in evals):
            self._found.assets[path] = replace(local, evals=evals, warnings=[])
        else:
            self._found.without_cases.append(path)

    def _load_assets(self) -> Iterator[tuple[str, LocalSkill]]:
        paths: set[str] = set()
        for pattern in self._project.assets:
            if not (
                matched := _asset_paths(self._matching([pattern, f"{pattern.rstrip('/')}/**"]))
            ):
                self._found.warnings.append(
                    f"assets: {pattern!r} matches no skill, prompt or instruction."
                )
            paths.update(matched)
        if not paths:
            raise Invalid("no_assets", " ".join(self._found.warnings) or "assets is empty.")
        for path in sorted(paths):
            try:
                yield path, load_skill(self._repository.root / path)
            except Invalid as problem:
                # Someone else's broken asset is not this change's to answer for.
                if self._touches([path]) or any(
                    changed in problem.detail for changed in self._changed
                ):
                    raise
                self._found.warnings.append(problem.detail)

    def _load_shared(self) -> Iterator[_Shared]:
        for path in self._matching(self._project.evals):
            around = DiskFixtures(file := self._repository.root / path, self._repository.root, {})
            try:
                with errors_with_path(file):
                    read = read_suite(file.read_bytes(), "", around)
            except Invalid as problem:
                if problem.code not in ("not_a_suite", "not_text"):
                    raise
                self._found.warnings.extend(
                    [f"{path} is not an eval file."] * (path in self._changed)
                )
                continue
            fixture_changed = self._touches(map(self._inside, around.taken))
            yield _Shared(path, read, self._earlier_cases(path, around, read), fixture_changed)

    def _matching(self, patterns: Iterable[str]) -> list[str]:
        tidy = [posixpath.normpath(pattern) for pattern in patterns]
        return glob.globfilter(self._files, tidy, flags=_FLAGS)

    def _inside(self, file: Path) -> str:
        real, root = file.resolve(), self._repository.root
        return real.relative_to(root).as_posix() if real.is_relative_to(root) else str(real)

    def _touches(self, places: Iterable[str]) -> bool:
        tops = tuple("" if place == "." else f"{place}/" for place in places)
        return any(f"{path}/".startswith(tops) for path in self._changed)

    def _earlier_cases(self, path: str, around: DiskFixtures, read: SuiteFile) -> list[Case]:
        if path not in self._changed:
            return read.cases
        with suppress(Invalid):
            if data := self._since and self._repository.content_at(self._since, path):
                return read_suite(data, "", around).cases
        return []

    def _share_changed(self, shared: _Shared, local: LocalSkill) -> bool:
        """A shared file's change is only that of the assets whose cases it changes."""
        cases = _share(shared.read.cases, local)
        has_files = any(case.files or case.setup or shared.read.setup for case in cases)
        return cases != _share(shared.earlier_cases, local) or (
            shared.fixture_changed and has_files
        )


def _share(cases: Sequence[Case], local: LocalSkill) -> list[Case]:
    return cases_naming(cases, local.skill.type, *local.names)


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
