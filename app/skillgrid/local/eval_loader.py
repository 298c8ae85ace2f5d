"""Reading the places of a skill's eval files as suites."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from skillgrid.eval_formats.reader import SuiteFile, joined, read_suite, unrunnable
from skillgrid.eval_formats.readers import harbor
from skillgrid.eval_formats.sharing import assets_named, cases_naming, own_cases
from skillgrid.formats.archive import check_size
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import SkillType
from skillgrid.kit.text import count
from skillgrid.local.eval_places import EvalPlace
from skillgrid.local.on_disk import DiskFixtures
from skillgrid.local.skill_folder import errors_with_path

_NOT_AN_EVAL_FILE = "It is not an eval file, and is passed over. --suite would say why."


@dataclass
class EvalLoader:
    home: Path
    names: Sequence[str]
    skill_type: SkillType
    skill_files: Mapping[str, bytes]
    field_map: Mapping[str, str]
    warnings: list[tuple[Path, str]] = field(default_factory=list)
    eval_files: set[Path] = field(default_factory=set)
    parts: set[Path] = field(default_factory=set)
    """The files that eval files have their tasks, prompts, scripts and the like in."""
    fixtures: list[Path] = field(default_factory=list)
    """Those, and all else that the suites were made from."""

    def load(
        self, places: Sequence[EvalPlace], named: Sequence[Path]
    ) -> list[tuple[EvalPlace, SuiteFile]]:
        """Return the suites. A file that is not `named` may turn out to be none."""
        results = {file: self._read(file) for place in places for file in place.files}
        suites = []
        for place in places:
            # What another file has taken in is not run again by itself.
            files = [f for f in place.files if f in named or f.resolve() not in self.parts]
            must_be_read = [*named, *(place.files if place.is_of_folders else ())]
            reads = {f: r for f in files if (r := self._settled(f, results[f], f in must_be_read))}
            if suite := self._suite(place, reads):
                suites.append((place, suite))
        if suites and all(suite.format == "harbor" for _, suite in suites):
            raise next(r for r in results.values() if isinstance(r, Invalid) and _is_harbor(r))
        return suites

    def _read(self, file: Path) -> SuiteFile | Invalid:
        fixtures = DiskFixtures(file.resolve(), self.home.resolve(), self.skill_files)
        self.eval_files.add(fixtures.eval_file)
        try:
            with errors_with_path(file):
                check_size(1, file.stat().st_size)
                read = read_suite(file.read_bytes(), self.names[0], fixtures, self.field_map)
        except Invalid as problem:
            return problem
        self.fixtures += [*fixtures.paths_read, *fixtures.parts_read]
        self.parts.update(set(fixtures.parts_read) - {fixtures.eval_file})
        return read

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
            by_name = {
                c.key for c in untagged if any(map(self._names_skill, [c.key, *c.tags, *folders]))
            }
            unplaced += len(untagged) - len(by_name)
            if cases := [case for case in read.cases if case.key in tagged | by_name]:
                own[file] = replace(read, cases=cases)
        if unplaced:
            warning = (
                f"It serves several skills. Left out: {count(unplaced, 'case')} naming"
                f" none. Tag a case skill:{self.names[0]}, or run them all with --suite."
            )
            self.warnings.append((place.path, warning))
        return own

    def _names_skill(self, text: str) -> bool:
        return any(f"{text}-".startswith(f"{name}-") for name in self.names)


def _is_harbor(problem: Invalid) -> bool:
    return problem.code == "harbor_task"
