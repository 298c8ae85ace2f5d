"""Next steps for trials that something other than the skill held up."""

from collections.abc import Iterator, Sequence

from skillgrid.kit.text import clip
from skillgrid.llm.faults import FaultCause, FaultCode
from skillgrid.scoring.grid import Observation
from skillgrid.scoring.next_step_schemas import NextStep, StepRequest

BEYOND_A_RETRY = {FaultCause.WORKSPACE_OFF, FaultCause.FILE_NOT_SHOWN, FaultCode.PERMISSION_DENIED}
_FOR_FAULTS = {
    FaultCause.WORKSPACE_OFF: (
        "add_workspace",
        "Run again with a workspace, and a client that has tools.",
    ),
    FaultCause.MISSING_DEPENDENCY: (
        "declare_packages",
        "Declare the missing packages in requirements.txt, package.json or `packages`, and run"
        " again. A missing program is for the operator to install.",
    ),
    FaultCode.PERMISSION_DENIED: (
        "use_sandbox",
        "Run again with an API key: in Skillgrid's sandbox, a program is denied nothing.",
    ),
    FaultCause.FILE_NOT_SHOWN: (
        "show_files",
        "Regrade with a judge that sees images, or check the files with a command.",
    ),
}


def remedies(run_id: str, trials: Sequence[Observation]) -> Iterator[NextStep]:
    if waiting := [trial for trial in trials if trial.left_waiting and not trial.case.user]:
        advice = (
            'Add "user", the facts that answer the model\'s questions, and run again. If it should'
            " not have asked, mend the skill."
        )
        yield _step(run_id, "add_user", advice, waiting)
    if waiting := [trial for trial in trials if trial.left_waiting and trial.case.user]:
        advice = (
            'The model was still asking at the end. Add to "user" or raise max_user_turns, and run'
            " again. If it asks too much, mend the skill."
        )
        yield _step(run_id, "extend_user", advice, waiting)
    if ungradable := [trial for trial in trials if trial.case.ungraded_checks]:
        advice = (
            "Mend the checks that cannot be graded, or run again and skip them"
            " (--skip-ungraded-checks)."
        )
        yield _step(run_id, "mend_checks", advice, ungradable)
    for fault, (code, advice) in _FOR_FAULTS.items():
        if held_up := [trial for trial in trials if trial.fault == fault]:
            yield _step(run_id, code, advice, held_up)


def _step(run_id: str, code: str, advice: str, trials: Sequence[Observation]) -> NextStep:
    names = ", ".join(dict.fromkeys(trial.case_name for trial in trials))
    return step_to_trials(run_id, code, f"{advice} Cases: {clip(names, 200)}.")


def step_to_trials(run_id: str, code: str, detail: str) -> NextStep:
    """Return a step whose request lists the run's trials."""
    return NextStep(
        code=code,
        detail=detail,
        request=StepRequest(method="GET", path=f"/v1/runs/{run_id}/trials"),
        command=f"skillgrid show {run_id}",
        estimated_cost_usd=0,
    )
