"""A repository's assets, their cases, and which of them a change touches."""

import posixpath
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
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
from skillgrid.local.eval_loader import EvalCache
from skillgrid.local.namesakes import distinct_skills
from skillgrid.local.on_disk import DiskFixtures
from skillgrid.local.project_file import ProjectFile
from skillgrid.local.repository import Repository, Snapshot
from skillgrid.local.skill_folder import errors_with_path

_FLAGS = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.FORCEUNIX
_TAGS_NAMED = 5


@dataclass(frozen=True)
class FoundAssets:
    assets: dict[str, LocalSkill] = field(default_factory=dict)
    """The assets to run, by their paths in the repository."""
    without_cases: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _SharedEvalFile:
    """An eval file whose cases go to the assets that their tags name."""

    path: str
    read: SuiteFile
    earlier_cases: list[Case]
    fixture_changed: bool

    @property
    def goes_by_tags(self) -> bool:
        """Other tools' readers add tags of their own, which do not make a file a shared one."""
        return self.read.format in ("cases", "vally") and any(map(assets_named, self.read.cases))


def changed_assets(repository: Repository, project: ProjectFile, since: str | None) -> FoundAssets:
    """Find what changed since a commit. Without one, everything counts as changed."""
    if since is None:
        return AssetFinder(repository, project, set(repository.files())).find()
    earlier_content = partial(repository.content_at, since)
    return AssetFinder(repository, project, repository.changed_since(since), earlier_content).find()


def assets_in(snapshot: Snapshot, project: ProjectFile) -> FoundAssets:
    """Find all of a commit's assets. One that is broken is only a warning."""
    return AssetFinder(snapshot, project, changed=set()).find(only_changed=False)


class AssetFinder:
    def __init__(
        self,
        tree: Repository | Snapshot,
        project: ProjectFile,
        changed: Set[str],
        earlier_content: Callable[[str], bytes | None] = lambda _: None,
    ) -> None:
        self._root = tree.root
        self._project = project
        self._earlier_content = earlier_content
        self._files = tree.files()
        self._changed = changed
        self._found = FoundAssets()
        self._cache = EvalCache()

    def find(self, *, only_changed: bool = True) -> FoundAssets:
        assets = dict(self._load_assets())
        shared_files = list(self._load_shared())
        by_tags = {shared.path for shared in shared_files if shared.goes_by_tags}
        assets = self._distinct(self._without_shared(local, by_tags) for local in assets.values())
        for path, local in assets.items():
            if not only_changed or self._asset_changed(path, local, shared_files):
                self._add(path, local, shared_files)
        for shared in shared_files:
            if shared.path in self._changed:
                self._warn_of_unplaced(shared, list(assets.values()))
        return replace(self._found, warnings=list(dict.fromkeys(self._found.warnings)))

    def _distinct(self, assets: Iterable[LocalSkill]) -> dict[str, LocalSkill]:
        distinct = distinct_skills(list(assets), self._project.fields)
        return {local.path.relative_to(self._root).as_posix(): local for local in distinct}

    def _without_shared(self, local: LocalSkill, shared_paths: Set[str]) -> LocalSkill:
        """Leave out the shared files found above it. As its own, they would lose their history."""
        own_folders = set(self._cache.places.usual_folders(local.path, local.skill.name))
        evals = [
            file
            for file in local.evals
            if file.path.parent in own_folders
            or self._repository_path(file.path) not in shared_paths
        ]
        return replace(local, evals=evals)

    def _asset_changed(
        self, path: str, local: LocalSkill, shared_files: Sequence[_SharedEvalFile]
    ) -> bool:
        places = [
            path,
            *(self._place_of(file.path) for file in local.evals),
            *map(self._repository_path, (local.path, *local.copies, *local.fixtures)),
        ]
        return self._touches(places) or any(_cases_changed(each, local) for each in shared_files)

    def _add(self, path: str, local: LocalSkill, shared_files: Sequence[_SharedEvalFile]) -> None:
        evals = list(local.evals)
        warnings = self._found.warnings
        warnings += local.warnings
        own_paths = self._own_eval_paths(local)
        for shared in shared_files:
            cases = _cases_for(shared.read.cases, local)
            if cases and shared.path not in own_paths:
                file = self._root / shared.path
                evals.append(EvalFile(file, shared.path, replace(shared.read, cases=cases)))
                warnings += [f"{shared.path}: {warning}" for warning in shared.read.warnings]
        if any(file.read.cases for file in evals):
            self._found.assets[path] = replace(local, evals=evals, file_warnings=[])
        else:
            self._found.without_cases.append(path)

    def _warn_of_unplaced(self, shared: _SharedEvalFile, assets: Sequence[LocalSkill]) -> None:
        placed = {case.key for local in assets for case in _cases_for(shared.read.cases, local)}
        unplaced = [case for case in shared.read.cases if case.key not in placed]
        if any(shared.path in self._own_eval_paths(local) for local in assets):
            # In an asset's own file, a case needs no tag.
            unplaced = [case for case in unplaced if assets_named(case)]
        if not unplaced:
            return
        tags = sorted({tag for case in unplaced for tag in assets_named(case) or ["no tag"]})
        named = ", ".join(tags[:_TAGS_NAMED])
        if len(tags) > _TAGS_NAMED:
            named += ", …"
        self._found.warnings.append(
            f"{shared.path}: {count(len(unplaced), 'case')} named no asset that is here ({named})."
        )

    def _load_assets(self) -> Iterator[tuple[str, LocalSkill]]:
        paths: set[str] = set()
        for pattern in self._project.assets:
            matched = asset_paths(self._matching([pattern, f"{pattern.rstrip('/')}/**"]))
            if not matched:
                self._found.warnings.append(
                    f"assets: {pattern!r} matches no skill, prompt or instruction."
                )
            paths.update(matched)
        if not paths:
            raise Invalid("no_assets", " ".join(self._found.warnings) or "assets is empty.")
        for path in sorted(paths):
            try:
                yield path, load_skill(self._root / path, None, self._project.fields, self._cache)
            except Invalid as problem:
                # Someone else's broken asset is not this change's to answer for.
                names_changed_file = any(changed in problem.detail for changed in self._changed)
                parts = map(self._repository_path, problem.extensions.get("paths", ()))
                if self._touches([path, *parts]) or names_changed_file:
                    raise
                self._found.warnings.append(problem.detail)

    def _load_shared(self) -> Iterator[_SharedEvalFile]:
        for path in self._matching(self._project.evals):
            file = self._root / path
            fixtures = DiskFixtures(file, self._root, {})
            try:
                with errors_with_path(file):
                    read = read_suite(file.read_bytes(), "", fixtures, self._project.fields)
            except Invalid as problem:
                if problem.code not in ("not_a_suite", "not_text"):
                    raise
                if path in self._changed:
                    self._found.warnings.append(f"{path} is not an eval file.")
                continue
            fixture_changed = self._touches(map(self._repository_path, fixtures.paths_read))
            # Its parts are read as they are now, so what they were before is not known.
            part_changed = self._touches(map(self._repository_path, fixtures.parts_read))
            earlier = [] if part_changed else self._earlier_cases(path, fixtures, read)
            yield _SharedEvalFile(path, read, earlier, fixture_changed)

    def _matching(self, patterns: Iterable[str]) -> list[str]:
        tidy = [posixpath.normpath(pattern) for pattern in patterns]
        return glob.globfilter(self._files, tidy, flags=_FLAGS)

    def _own_eval_paths(self, local: LocalSkill) -> list[str]:
        return [self._repository_path(file.path) for file in local.evals]

    def _place_of(self, eval_path: Path) -> str:
        """Return the folder of an asset's eval files, or the file if that folder holds more."""
        path = self._repository_path(eval_path)
        in_evals = eval_path.is_file() and "evals" in PurePosixPath(path).parts
        return posixpath.dirname(path) if in_evals else path

    def _repository_path(self, file: Path) -> str:
        real, root = file.resolve(), self._root
        return real.relative_to(root).as_posix() if real.is_relative_to(root) else str(real)

    def _touches(self, places: Iterable[str]) -> bool:
        tops = tuple("" if place == "." else f"{place}/" for place in places)
        return any(f"{path}/".startswith(tops) for path in self._changed)

    def _earlier_cases(self, path: str, fixtures: DiskFixtures, read: SuiteFile) -> list[Case]:
        if path not in self._changed:
            return read.cases
        with suppress(Invalid):
            if data := self._earlier_content(path):
                return read_suite(data, "", fixtures, self._project.fields).cases
        return []


def _cases_changed(shared: _SharedEvalFile, local: LocalSkill) -> bool:
    """Say whether a shared file's cases for this asset changed, or fixtures that they may use."""
    cases = _cases_for(shared.read.cases, local)
    if cases != _cases_for(shared.earlier_cases, local):
        return True
    has_files = any(case.files or case.setup or shared.read.setup for case in cases)
    return shared.fixture_changed and has_files


def _cases_for(cases: Sequence[Case], local: LocalSkill) -> list[Case]:
    return cases_naming(cases, local.skill.type, *local.names)


def asset_paths(files: Iterable[str]) -> list[str]:
    """Return each skill's folder and each other asset's file, unless it is in a skill or evals."""
    mains = [
        path
        for path in map(PurePosixPath, files)
        if type_of(path.name) and not {"evals", "node_modules"} & set(path.parts)
    ]
    folders = {path.parent for path in mains if type_of(path.name) is SkillType.SKILL}
    assets = folders | {path for path in mains if type_of(path.name) is not SkillType.SKILL}
    return sorted(str(path) for path in assets if folders.isdisjoint(path.parents))
