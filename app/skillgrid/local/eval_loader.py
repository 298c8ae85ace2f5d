"""Reading the places of a skill's eval files as suites."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path

from skillgrid.eval_formats.reader import SuiteFile, joined, read_suite, unrunnable
from skillgrid.eval_formats.readers import harbor
from skillgrid.eval_formats.sharing import assets_named, cases_naming, own_cases
from skillgrid.formats.archive import check_size
from skillgrid.formats.skill import SKILL_FILE
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import SkillType
from skillgrid.kit.text import count
from skillgrid.local.case_index import CaseIndex, starts_of
from skillgrid.local.eval_places import EvalPlace, PlaceFinder
from skillgrid.local.on_disk import DiskFixtures
from skillgrid.local.skill_folder import errors_with_path

_NOT_LISTED = "An eval file lists others in its folder, and not this one, so it is not run."
_NOT_AN_EVAL_FILE = (
    "It is not an eval file, and is passed over. `skillgrid run --suite` would say why."
)


@dataclass(frozen=True)
class EvalCache:
    """What is learned in loading one skill, and holds for the next. Keep it for one loading."""

    places: PlaceFinder = field(default_factory=PlaceFinder)
    skills_in: Callable[[Path], set[str]] = field(default_factory=lambda: cache(_skills_in))
    indexes: dict[tuple[Path, str, Path], CaseIndex] = field(default_factory=dict)


@dataclass
class EvalLoader:
    home: Path
    names: Sequence[str]
    skill_type: SkillType
    skill_files: Mapping[str, bytes]
    field_map: Mapping[str, str]
    cache: EvalCache = field(default_factory=EvalCache)
    warnings: list[tuple[Path, str]] = field(default_factory=list)
    eval_files: set[Path] = field(default_factory=set)
    parts: set[Path] = field(default_factory=set)
    """The files that eval files have their tasks, prompts, scripts and the like in."""
    fixtures: list[Path] = field(default_factory=list)
    """Those, and all else that the suites were made from."""
    _named_by_cases: set[Path] = field(default_factory=set)

    def load(
        self, places: Sequence[EvalPlace], named: Sequence[Path]
    ) -> list[tuple[EvalPlace, SuiteFile]]:
        """Return the suites. A file that is not `named` may turn out to be none."""
        places = [place for place in map(self._without_others_cases, places) if place.files]
        results = {file: self._read(file) for place in places for file in place.files}
        suites = []
        for place in places:
            files = place.files if place.files[0] in named else self._to_run(place, results)
            must_be_read = [*named, *(place.files if place.is_of_folders else ())]
            reads = {f: r for f in files if (r := self._settled(f, results[f], f in must_be_read))}
            if suite := self._suite(place, reads):
                suites.append((place, suite))
        if suites and all(suite.format == "harbor" for _, suite in suites):
            raise next(r for r in results.values() if isinstance(r, Invalid) and _is_harbor(r))
        return suites

    def _without_others_cases(self, place: EvalPlace) -> EvalPlace:
        if not (place.shared and place.is_of_folders):
            return place
        home = self.home.resolve()
        key = (place.path, place.suite_name, home.parent)
        if key not in self.cache.indexes:
            self.cache.indexes[key] = CaseIndex(self._skills_beside)
            self.cache.indexes[key].fill(place, home, self.field_map)
        index = self.cache.indexes[key]
        self.parts |= index.parts
        self._named_by_cases |= index.fixtures
        may_be_own = index.files_for(self.names)
        return replace(place, files=[file for file in place.files if file in may_be_own])

    def _read(self, file: Path) -> SuiteFile | Invalid:
        source = DiskFixtures(file.resolve(), self.home.resolve(), self.skill_files)
        self.eval_files.add(source.eval_file)
        try:
            with errors_with_path(file):
                check_size(1, file.stat().st_size)
                return read_suite(file.read_bytes(), self.names[0], source, self.field_map)
        except Invalid as problem:
            # With them, `ci` can tell whether it is a change that broke the file.
            paths = [source.eval_file, *source.paths_read, *source.parts_read]
            return Invalid(problem.code, problem.detail, paths=paths)
        finally:
            self.fixtures += [*source.paths_read, *source.parts_read]
            self.parts.update(set(source.parts_read) - {source.eval_file})
            self._named_by_cases.update(
                p for p in source.paths_read if p not in source.eval_file.parents
            )

    def _to_run(self, place: EvalPlace, results: Mapping[Path, SuiteFile | Invalid]) -> list[Path]:
        files = [file for file in place.files if not self._is_taken_in(file, place)]
        if place.may_be_fixture and not self.parts.isdisjoint(map(Path.resolve, place.files)):
            self.warnings += [(file, _NOT_LISTED) for file in files]
            return []
        if place.shared:  # Another skill's broken case is not this one's to answer for.
            return [
                f for f in files if isinstance(results[f], SuiteFile) or not self._is_anothers(f)
            ]
        return files

    def _is_taken_in(self, file: Path, place: EvalPlace) -> bool:
        """Say whether another eval file has it as a part or a fixture, so that it is not run."""
        if place.is_of_folders:
            return False
        real = file.resolve()
        paths = [real, *real.parents] if place.may_be_fixture else [real]
        return real in self.parts or not self._named_by_cases.isdisjoint(paths)

    def _settled(
        self, file: Path, result: SuiteFile | Invalid, must_be_read: bool
    ) -> SuiteFile | None:
        if isinstance(result, SuiteFile):
            return result
        if _is_harbor(result):
            return unrunnable("harbor", file.resolve().parent.name, harbor.REASON)
        # Authors keep other things beside their evals. A broken eval file is another matter.
        is_prose = file.suffix in (".md", ".txt") and "YAML" in result.detail
        if must_be_read or not (is_prose or result.code in ("not_a_suite", "not_text")):
            raise result
        self.warnings.append((file, _NOT_AN_EVAL_FILE))
        return None

    def _suite(self, place: EvalPlace, reads: Mapping[Path, SuiteFile]) -> SuiteFile | None:
        if place.shared:
            reads = self._own_parts(place, reads)
        if not reads:
            return None
        suite = joined(list(reads.values())) if place.path.is_dir() else reads[place.path]
        cases, left_out = own_cases(suite.cases, self.skill_type, *self.names)
        self.warnings += [(place.path, warning) for warning in suite.warnings + left_out]
        return replace(suite, cases=cases)

    def _own_parts(
        self, place: EvalPlace, reads: Mapping[Path, SuiteFile]
    ) -> dict[Path, SuiteFile]:
        """Return the cases that name this skill, by a label, a tag, their key or their folder."""
        own, unplaced = {}, 0
        for file, read in reads.items():
            tagged = {case.key for case in cases_naming(read.cases, self.skill_type, *self.names)}
            untagged = [case for case in read.cases if not assets_named(case)]
            folders = file.relative_to(place.path).parts
            named = {
                case.key: set(map(self._skill_named_by, [case.key, *case.tags, *folders])) - {None}
                for case in untagged
            }
            by_name = {key for key, skills in named.items() if not skills.isdisjoint(self.names)}
            if read.format != "harbor":  # What could not be read may be any skill's.
                by_name.update(
                    c.key for c in untagged if c.blocker and c.blocker.stands_for == "case"
                )
            unplaced += sum(not skills and key not in by_name for key, skills in named.items())
            if cases := [case for case in read.cases if case.key in tagged | by_name]:
                own[file] = replace(read, cases=cases)
        if unplaced:
            warning = (
                f"It serves several skills. Left out: {count(unplaced, 'case')} naming"
                f" none. Tag a case skill:{self.names[0]}, or run them all with"
                " `skillgrid run --suite`."
            )
            self.warnings.append((place.path, warning))
        return own

    def _is_anothers(self, file: Path) -> bool:
        """Say whether the folder of a case, or the one around it, names a skill beside this one."""
        named = {self._skill_named_by(folder.name) for folder in file.parents[:2]}
        return bool(named - {None}) and named.isdisjoint(self.names)

    @cached_property
    def _skills_beside(self) -> set[str]:
        return self.cache.skills_in(self.home.resolve().parent)

    def _skill_named_by(self, text: str) -> str | None:
        """Return the longest name, of this skill or one beside it, that the text starts with."""
        starts = reversed(starts_of(text))
        return next((s for s in starts if s in self.names or s in self._skills_beside), None)


def _skills_in(folder: Path) -> set[str]:
    return {file.parent.name for file in folder.glob(f"*/{SKILL_FILE}")}


def _is_harbor(problem: Invalid) -> bool:
    return problem.code == "harbor_task"
