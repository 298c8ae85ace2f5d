"""What a trial lacked for its work. A check that needed it says nothing of the skill."""

from skillgrid.attempts.attempt import Attempt
from skillgrid.attempts.workspace.missing import is_named
from skillgrid.attempts.workspace.sandbox import shell_is_off
from skillgrid.cases.case import Case
from skillgrid.cases.needs import Need
from skillgrid.formats.decoding import as_text
from skillgrid.formats.skill import Skill
from skillgrid.llm.faults import Fault, FaultCode


def lack_of(need: Need | None, attempt: Attempt, *, in_workspace: bool) -> Fault | None:
    if need and not in_workspace:
        detail = f"The case needs {need}, and the trial had no workspace."
        return Fault(code=FaultCode.WORKSPACE_OFF, detail=detail)
    if need is Need.SHELL and attempt.shell_off:
        return shell_is_off(attempt.shell_off).fault
    return None


def missing_dependency(attempt: Attempt, case: Case, skill: Skill) -> Fault | None:
    """Return a fault if the model was stuck on something that it was told to use.

    What it reached for unasked, it could have done without.
    """
    if not attempt.stuck_on:
        return None
    told = [case.prompt, *case.follow_ups, *(check.statement for check in case.checks), skill.text]
    told += [as_text(skill.files[path]) or "" for path in skill.scripts]
    names = [name for name in attempt.stuck_on if any(is_named(name, text) for text in told)]
    if not names:
        return None
    return Fault(
        code=FaultCode.MISSING_DEPENDENCY,
        detail=f"The trial needed what is not installed: {', '.join(names)}. Declare a package in"
        " requirements.txt, package.json or `packages`, or install a program on the server.",
    )
