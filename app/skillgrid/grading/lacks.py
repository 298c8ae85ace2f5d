"""What a trial lacked for its work. A check that needed it says nothing of the skill."""

from collections.abc import Sequence

from skillgrid.attempts.attempt import Attempt
from skillgrid.attempts.workspace.missing import is_named
from skillgrid.attempts.workspace.sandbox import shell_is_off
from skillgrid.cases.case import Case
from skillgrid.cases.needs import Need
from skillgrid.formats.decoding import as_text
from skillgrid.formats.file_map import as_bytes
from skillgrid.formats.packages import Packages
from skillgrid.formats.skill import Skill
from skillgrid.llm.faults import Fault, FaultCause, FaultCode


def lack_of(need: Need | None, attempt: Attempt, *, in_workspace: bool) -> Fault | None:
    if need and not in_workspace:
        detail = f"The case needs {need}, and the trial had no workspace."
        return Fault.named(FaultCause.WORKSPACE_OFF, detail)
    if need is Need.SHELL and attempt.shell_off:
        return shell_is_off(attempt.shell_off).fault
    return None


def refused_call(attempt: Attempt) -> Fault | None:
    """Return a fault if a program went on without a call that it would have had elsewhere."""
    if not attempt.refused_calls:
        return None
    detail = f"The bridge refused one of the program's calls. {attempt.refused_calls[0]}"
    return Fault(code=FaultCode.REQUEST_REFUSED, detail=detail)


def denied_permission(attempt: Attempt) -> Fault | None:
    """Return a fault if a program refused its model something that a user could have allowed."""
    if not attempt.denied:
        return None
    detail = f"The program's permission system denied a tool call: {attempt.denied[0]}"
    return Fault(code=FaultCode.PERMISSION_DENIED, detail=detail)


def missing_but_wanted(attempt: Attempt, case: Case, skill: Skill, declared: Packages) -> list[str]:
    """Return what the model did not find, and was told to use. The rest it could do without."""
    files = [*skill.files.values(), *as_bytes(case.files | case.setup).values()]
    told = [case.prompt, *case.follow_ups, *(check.statement for check in case.checks)]
    told += [str(declared), *(as_text(data) or "" for data in files)]
    return [name for name in attempt.missing if any(is_named(name, text) for text in told)]


def missing_dependency(wanted: Sequence[str], attempt: Attempt, need: Need | None) -> Fault | None:
    """Return a fault if the want of one of these explains a failure at work that has this need.

    It does if the model says so, or if it then neither made what was needed nor answered.
    """
    unmade = need is not None or attempt.ending.lacks_answer
    names = [
        name
        for name in wanted
        if is_named(name, attempt.output) or (unmade and name in attempt.stuck_on)
    ]
    if not names:
        return None
    return Fault.named(
        FaultCause.MISSING_DEPENDENCY,
        f"The trial needed what is not installed: {', '.join(names)}. Declare a package in"
        " requirements.txt, package.json or `packages`, or install a program on the server.",
    )
