"""Why a run needs a workspace, if it does."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from skillgrid.cases.case import Case
from skillgrid.cases.needs import Need
from skillgrid.formats.decoding import as_text
from skillgrid.formats.file_map import Binary, to_bytes
from skillgrid.formats.packages import Packages
from skillgrid.formats.skill import Skill
from skillgrid.kit.text import clip, count
from skillgrid.planning.kinds import Kind


def workspace_reasons(
    kind: Kind, skill: Skill, cases: Sequence[Case], setup: Mapping[str, bytes], packages: Packages
) -> Iterator[str]:
    if setup:
        yield "The suite has an overlay."
    yield from _of_cases(cases, lambda case: "there is an overlay" if case.setup else None)
    # Where only activation matters, a trial ends before any work is done.
    if not kind.grades_answers:
        return
    if skill.scripts:
        yield f"The skill has {count(len(skill.scripts), 'script')}, such as {skill.scripts[0]}."
    if packages or skill.declared.packages or skill.declared.flaws:
        yield "Packages are declared."
    # A model that does not load the skill for a request need not carry the request out.
    tasks = [case for case in cases if case.checks or case.should_trigger is not False]
    for reason_of in (_by_check, _by_request, _by_fixture):
        yield from _of_cases(tasks, reason_of)


def _of_cases(cases: Sequence[Case], reason_of: Callable[[Case], str | None]) -> Iterator[str]:
    found = [(case.key, reason) for case in cases if (reason := reason_of(case))]
    if found:
        key, reason = found[0]
        more = f" So it is in {count(len(found) - 1, 'more case')}." if found[1:] else ""
        yield f"In case {key}, {reason}.{more}"


def _by_check(case: Case) -> str | None:
    for check in case.checks:
        if check.need:
            return f"a check needs {check.need}: {clip(check.statement, 100)!r}"
    return None


def _by_request(case: Case) -> str | None:
    return f"the request needs {case.need}" if case.need else None


def _by_fixture(case: Case) -> str | None:
    for path, content in case.files.items():
        if isinstance(content, Binary) and as_text(to_bytes(content)) is None:
            return f"{path} needs {Need.SHELL}, as it is not text"
    return None
