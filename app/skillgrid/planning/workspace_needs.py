"""Which of a run's cases need a workspace, and why."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from skillgrid.cases.case import Case
from skillgrid.cases.naming import case_name
from skillgrid.cases.needs import Need
from skillgrid.formats.packages import Packages
from skillgrid.formats.skill import Skill
from skillgrid.kit.text import clip, count
from skillgrid.planning.kinds import Kind

_MOST_CASES_NAMED = 3
# Prose often leaves the need unsaid, and the cases of a suite are mostly of one sort.
_SHARE_OF_A_WORK_SUITE = 0.25


@dataclass(frozen=True)
class WorkspaceNeeds:
    of_all: list[str]
    """The reasons that hold for every case."""
    by_case: dict[str, str]
    """A sentence for each case that needs one, by its key."""
    for_all: bool
    """Whether every case should have one, and not only those in `by_case`."""

    def __bool__(self) -> bool:
        return bool(self.of_all or self.by_case)

    @property
    def reasons(self) -> list[str]:
        named = list(self.by_case.values())
        if (more := len(named) - _MOST_CASES_NAMED) > 0:
            named[_MOST_CASES_NAMED:] = [f"It is needed in {count(more, 'more case')}."]
        return [*self.of_all, *named]


def workspace_needs(
    kind: Kind, skill: Skill, cases: Sequence[Case], setup: Mapping[str, bytes], packages: Packages
) -> WorkspaceNeeds:
    of_all = ["The suite has an overlay."] if setup else []
    # Where only activation matters, a trial ends before any work is done.
    if kind.grades_answers and skill.scripts:
        of_all.append(f"The skill has scripts, such as {skill.scripts[0]}.")
    if kind.grades_answers and (packages or skill.declared.packages or skill.declared.flaws):
        of_all.append("Packages are declared.")
    by_case = {
        case.key: f"Case {case_name(case.key, case.prompt)} {reason}."
        for case in cases
        if (reason := next(_reasons_of(case, kind), None))
    }
    is_work_suite = len(by_case) >= _SHARE_OF_A_WORK_SUITE * len(cases)
    return WorkspaceNeeds(of_all, by_case, for_all=bool(of_all) or is_work_suite)


def _reasons_of(case: Case, kind: Kind) -> Iterator[str]:
    if case.setup:
        yield "has an overlay"
    # A probe that only asks that the skill stay dormant has no work to be done.
    if not kind.grades_answers or (case.should_trigger is False and not case.checks):
        return
    for check in case.checks:
        if check.need:
            yield f"has a check that needs {check.need}: {clip(check.statement, 100)!r}"
    for path in case.binary_files:
        yield f"needs {Need.SHELL} to open {path}"
    if need := case.need:
        yield f"has a request that needs {need}"
