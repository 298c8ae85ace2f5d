"""Choosing the file for generated cases, and writing it, so that no other case is lost."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from skillgrid.cases.case import Case
from skillgrid.eval_formats.generated import Addition, Sorts, empty_file, with_generated
from skillgrid.eval_formats.reader import read_suite
from skillgrid.kit.problems import Invalid
from skillgrid.local.eval_files import EvalFile, LocalSkill, evals_folder, load_skill
from skillgrid.local.eval_places import folders_above, suite_name
from skillgrid.local.on_disk import DiskFixtures
from skillgrid.local.skill_folder import errors_with_path, home_of
from skillgrid.local.writing import FileChanges, make_changes

_SAMPLE_PROBE = Case(prompt="A sample request", should_trigger=True)
_SAMPLE_TASK = Case.model_validate({"prompt": "A sample task", "checks": ["It gives a sample"]})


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
        [file] = load_skill(self.local.path, [self.path]).evals
        return replace(file, suite_name=self.suite_name)

    def rehearse(self, replacing: Sorts = ()) -> list[str]:
        """Return the prompts that would be replaced. Raises Invalid if it can take no cases."""
        sample = _SAMPLE_TASK if self.for_tasks else _SAMPLE_PROBE
        return self._with([sample], replacing).replaced_prompts

    def add(self, cases: Sequence[Case], replacing: Sorts = ()) -> int:
        """Write the cases, and return how many they replaced."""
        addition = self._with(cases, replacing)
        real = self.path.resolve()
        make_changes(FileChanges(real.parent, {real: addition.data}, []))
        return len(addition.replaced_prompts)

    def _with(self, cases: Sequence[Case], replacing: Sorts) -> Addition:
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

    def _read(self, data: bytes) -> list[Case]:
        home = home_of(self.local.path).resolve()
        source = DiskFixtures(self.path.resolve(), home, self.local.files)
        return read_suite(data, self.local.skill.name, source).cases


def usual_destination(
    local: LocalSkill, *, for_tasks: bool, is_free: Callable[[Destination], bool]
) -> Destination:
    """Return the first usual file that is safe to write. A new one must also pass `is_free`."""
    found = load_skill(local.path)
    paths = _usual_paths(found, "evals.json" if for_tasks else "triggers.json")
    for path in paths:
        file = _file_at(path, found.evals)
        # Cases of the other sort would change the kind of run that the file gets.
        if file and _is_of_sort(file, tasks=for_tasks):
            with suppress(Invalid):
                destination = Destination(local, path, file.suite_name, for_tasks)
                destination.rehearse()
                return destination
    for path in paths:
        if path.exists():
            continue
        after = _files_with(found, path)
        file = _file_at(path, after)
        if file and not _displaced(found.evals, after):
            destination = Destination(local, path, file.suite_name, for_tasks)
            if is_free(destination):
                return destination
    detail = f"No usual file can take cases for {local.path} and leave its others as they are."
    raise Invalid("not_writable", f"{detail} Name one with `skillgrid generate --suite`.")


def named_destination(local: LocalSkill, path: Path, *, for_tasks: bool) -> Destination:
    """Return the file that the user named. Raises Invalid if it is not safe to write."""
    if path.suffix != ".json":
        raise Invalid("invalid_request", f"{path} must end in .json.")
    found = load_skill(local.path)
    file = _file_at(path, found.evals)
    if not path.exists():
        after = _files_with(found, path)
        file = _file_at(path, after)
        name = file.suite_name if file else suite_name(path)
        namesakes = [each for each in found.evals if each.suite_name == name]
        if displaced := _displaced(found.evals, after) or namesakes:
            detail = f"{path} would hide {displaced[0].path}, or take its suite's name."
            raise Invalid("not_writable", f"{detail} Name another file, or leave out --suite.")
    destination = Destination(local, path, file.suite_name if file else suite_name(path), for_tasks)
    destination.rehearse()
    return destination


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


def _files_with(local: LocalSkill, path: Path) -> list[EvalFile]:
    """Return the eval files that would be found if there were a file at the path.

    Discovery has many rules, so it is asked, with an empty file there for the moment.
    """
    path = path.resolve()
    missing_folders = [folder for folder in path.parents if not folder.exists()]
    with errors_with_path(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(exist_ok=False)
        try:
            path.write_text("[]")
            return load_skill(local.path).evals
        finally:
            path.unlink()
            for folder in missing_folders:
                folder.rmdir()


def _displaced(before: Sequence[EvalFile], after: Sequence[EvalFile]) -> list[EvalFile]:
    """Return the files that are no longer found, or not as the same suite."""
    suites = {(file.path.resolve(), file.suite_name): file.read.cases for file in after}
    return [f for f in before if suites.get((f.path.resolve(), f.suite_name)) != f.read.cases]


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
