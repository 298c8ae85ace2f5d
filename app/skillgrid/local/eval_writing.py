"""Choosing the file for generated cases, and writing it, so that no other case is lost."""

from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from skillgrid.cases.case import Case
from skillgrid.eval_formats.generated import Addition, CaseSort, empty_file, with_generated
from skillgrid.eval_formats.reader import read_suite
from skillgrid.eval_formats.sharing import names_other_assets
from skillgrid.formats.skill import names_skill
from skillgrid.kit.problems import Invalid
from skillgrid.local.eval_files import EvalFile, LocalSkill, evals_folder, reloaded
from skillgrid.local.eval_places import PlaceFinder, folders_above, suite_name
from skillgrid.local.on_disk import DiskFixtures, project_of
from skillgrid.local.skill_folder import errors_with_path, home_of
from skillgrid.local.writing import FileChanges, make_changes

_SAMPLE_PROBE = Case(prompt="A sample request", should_trigger=True, tags=["generated"])
_SAMPLE_TASK = Case.model_validate(
    {"prompt": "A sample task", "checks": ["It gives a sample"], "tags": ["generated"]}
)


@dataclass(frozen=True)
class Destination:
    """A file that can take generated cases. It need not exist yet."""

    local: LocalSkill
    path: Path
    suite_name: str
    for_tasks: bool

    @property
    def is_new(self) -> bool:
        return not _content_of(self.path)

    def load(self) -> EvalFile:
        [file] = reloaded(self.local, [self.path]).evals
        return replace(file, suite_name=self.suite_name)

    def rehearse(self, replacing: Container[CaseSort] = ()) -> list[str]:
        """Return the prompts that would be replaced. Raises Invalid if it can take no cases."""
        sample = _SAMPLE_TASK if self.for_tasks else _SAMPLE_PROBE
        addition = self._with([sample], replacing)
        with errors_with_path(self.path):
            if not self.is_new and self._serves_others():
                detail = "It has cases for other skills, which new ones would count for too."
                raise Invalid("not_appendable", f"{detail} Name another file.")
            if addition.unlike_fields:
                detail = f"New cases would have {addition.unlike_fields[0]} unlike its others."
                raise Invalid("not_appendable", f"{detail} Name another file.")
        return addition.replaced_prompts

    def add(self, cases: Sequence[Case], replacing: Container[CaseSort] = ()) -> int:
        """Write the cases, and return how many they replaced."""
        addition = self._with(cases, replacing)
        real = self.path.resolve()
        make_changes(FileChanges(real.parent, {real: addition.data}, []))
        return len(addition.replaced_prompts)

    def _with(self, cases: Sequence[Case], replacing: Container[CaseSort]) -> Addition:
        before = _content_of(self.path) or empty_file(
            self.local.skill.name, for_tasks=self.for_tasks
        )
        with errors_with_path(self.path):
            addition = with_generated(before, cases, replacing)
            kept = self._read(with_generated(before, [], replacing).data)
            after = self._read(addition.data)
            # A file's other entries and its defaults bear on how each entry is read.
            others = [case for case in after if case not in kept]
            if len(after) != len(kept) + len(cases) or _gist(others) != _gist(cases):
                detail = "With new cases in it, some would be read otherwise. Name another file."
                raise Invalid("not_appendable", detail)
        return addition

    def _serves_others(self) -> bool:
        local, cases = self.local, self._read(_content_of(self.path))
        if names_other_assets(cases, local.skill.type, *local.names):
            return True
        # In the skill's own folder, a label that names another skill is only a near miss.
        if self.path.resolve().is_relative_to(home_of(local.path).resolve()):
            return False
        labels = {case.expected_skill for case in cases if case.expected_skill}
        return any(not any(names_skill(label, name) for name in local.names) for label in labels)

    def _read(self, data: bytes) -> list[Case]:
        home = home_of(self.local.path).resolve()
        source = DiskFixtures(self.path.resolve(), home, self.local.files)
        return read_suite(data, self.local.skill.name, source, self.local.field_map).cases


def usual_destination(
    local: LocalSkill, *, for_tasks: bool, is_free: Callable[[Destination], bool]
) -> Destination:
    """Return the first usual file that is safe to write. A new one must also pass `is_free`."""
    found = reloaded(local)
    paths = _usual_paths(found, "evals.json" if for_tasks else "triggers.json")
    paths = [path for path in paths if not _dead_link_in(path) and not _leads_outside(local, path)]
    for path in paths:
        file = _file_at(path, found.evals)
        # Cases of the other sort would change the kind of run that the file gets.
        if file and _is_of_sort(file, tasks=for_tasks):
            with suppress(Invalid):
                destination = Destination(local, path, file.suite_name, for_tasks)
                destination.rehearse()
                if not _namesakes(destination, local.evals):
                    return destination
    for path in paths:
        if path.exists() or _is_read_by_cases(found, path):
            continue
        after = _suites_with(found, path)
        name = dict(after).get(path.resolve())
        if name and not _displaced(found.evals, after):
            destination = Destination(local, path, name, for_tasks)
            if not _namesakes(destination, local.evals) and is_free(destination):
                return destination
    detail = (
        f"No usual file can take cases for {local.path}: each would disturb its other cases, or is"
        " behind a symbolic link."
    )
    raise Invalid("not_writable", f"{detail} Name one with `skillgrid generate --suite`.")


def named_destination(local: LocalSkill, path: Path, *, for_tasks: bool) -> Destination:
    """Return the file that the user named. Raises Invalid if it is not safe to write."""
    if path.suffix != ".json":
        raise Invalid("invalid_request", f"{path} must end in .json.")
    if link := _dead_link_in(path):
        raise Invalid("not_writable", f"{link} links to nothing. Remove it, or name another file.")
    found = reloaded(local)
    if path.exists():
        file = _file_at(path, found.evals)
        name = file.suite_name if file else suite_name(path)
        destination = Destination(local, path, name, for_tasks)
    else:
        after = _suites_with(found, path)
        name = dict(after).get(path.resolve(), suite_name(path))
        destination = Destination(local, path, name, for_tasks)
        if displaced := _displaced(found.evals, after) or _namesakes(destination, found.evals):
            detail = f"{path} would hide {displaced[0].path}, or take its suite's name."
            raise Invalid("not_writable", f"{detail} Name another file, or leave out --suite.")
        if _is_read_by_cases(found, path):
            detail = f"{path} would be read as a part of other cases."
            raise Invalid("not_writable", f"{detail} Name another file, or leave out --suite.")
    destination.rehearse()
    return destination


def _dead_link_in(path: Path) -> Path | None:
    with errors_with_path(path):
        return next((p for p in (path, *path.parents) if p.is_symlink() and not p.exists()), None)


def _leads_outside(local: LocalSkill, path: Path) -> bool:
    """Say whether a symbolic link takes the path out of the skill and its project."""
    real, home = path.resolve(), home_of(local.path).resolve()
    return real != path and not real.is_relative_to(project_of(home) or home)


def _is_read_by_cases(local: LocalSkill, path: Path) -> bool:
    """Say whether cases look for a file there, or take in a folder around it."""
    real, home = path.resolve(), home_of(local.path).resolve()
    # A folder that holds the whole skill was only searched, as for `*.txt`.
    return any(real.is_relative_to(f) and not home.is_relative_to(f) for f in local.fixtures)


def _namesakes(destination: Destination, files: Sequence[EvalFile]) -> list[EvalFile]:
    """Return the other files whose suite it would be stored over, such as one named by --suite."""
    real = destination.path.resolve()
    return [f for f in files if f.suite_name == destination.suite_name and f.path.resolve() != real]


def _usual_paths(local: LocalSkill, name: str) -> list[Path]:
    folder = evals_folder(local)
    # What a project keeps above a skill may be read only while the skill has no files of its own.
    real = home_of(local.path).resolve()
    above = [
        base / "evals" / f"{real.name}.{name}"
        for base in folders_above(real)
        if any(file.path.is_relative_to(base) for file in local.evals)
    ]
    return [folder / name, folder / f"generated-{name}", *above]


def _suites_with(local: LocalSkill, new: Path) -> list[tuple[Path, str]]:
    """Return the real path and name of each suite that would be found with the new file."""
    with errors_with_path(new):
        places = PlaceFinder(planned=new.resolve()).places_of(local.path, local.skill.name)
    return [(place.path.resolve(), place.suite_name) for place in places]


def _displaced(before: Sequence[EvalFile], after: Container[tuple[Path, str]]) -> list[EvalFile]:
    """Return the files that are no longer found, or not as the same suite."""
    return [file for file in before if (file.path.resolve(), file.suite_name) not in after]


def _file_at(path: Path, files: Sequence[EvalFile]) -> EvalFile | None:
    return next((file for file in files if file.path.resolve() == path.resolve()), None)


def _is_of_sort(file: EvalFile, *, tasks: bool) -> bool:
    cases = file.read.cases
    if tasks:
        return not cases or any(case.checks for case in cases)
    return not cases or any(case.should_trigger is not None for case in cases)


def _content_of(path: Path) -> bytes:
    with errors_with_path(path):
        return path.read_bytes() if path.exists() else b""


def _gist(cases: Sequence[Case]) -> list[object]:
    return [(case.prompt, case.should_trigger, case.checks, case.files) for case in cases]
