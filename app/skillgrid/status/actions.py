"""What to do next about a skill."""

import shlex
from collections.abc import Sequence

from pydantic import JsonValue

from skillgrid.kit.arguments import agent_flags, path_argument
from skillgrid.kit.terms import SkillType
from skillgrid.kit.text import listed
from skillgrid.scoring.next_step_schemas import StepRequest
from skillgrid.scoring.schemas import Result
from skillgrid.status.schemas import ActionCode, ModelResult, NextAction, SkillOnDisk

_MOST_MODELS_NAMED = 3
# What is known to be wrong comes before what is not known.
_MOST_URGENT_FIRST = (
    ActionCode.FAILED,
    ActionCode.INCONCLUSIVE,
    ActionCode.SKILL_CHANGED,
    ActionCode.CASES_CHANGED,
    ActionCode.NEVER_TESTED,
    ActionCode.NO_CASES,
    ActionCode.ONLY_SIMULATED,
)


def deciding_results(results: Sequence[ModelResult]) -> list[ModelResult]:
    """Return the results that a skill's state goes by: real ones, and of those the most current.

    A model that was tried once and dropped would otherwise keep the skill out of date for ever.
    """

    real = [each for each in results if not each.simulated] or list(results)
    of_this_version = [each for each in real if not each.skill_changed]
    if all(each.cases_changed for each in of_this_version):
        return of_this_version or real
    # A pass on another model does not undo this version's failure.
    return [r for r in of_this_version if not r.cases_changed or r.result is Result.FAILED]


def next_action(
    skill: SkillOnDisk, results: Sequence[ModelResult], stored_id: str | None = None
) -> NextAction | None:
    """`results` are the deciding ones, the latest first. With `stored_id`, it is as stored."""
    folder = path_argument(skill.path or "FOLDER")
    on_any_model = ["run", folder, "-m", "MODEL"]
    if not any(suite.cases for suite in skill.suites):
        # Only a skill can fire, so probes would say nothing of a prompt or an instruction.
        flags = [] if skill.type is SkillType.SKILL else ["--regression-cases", "5"]
        detail = "It has no cases. Write some, or have a model write them."
        return _action(ActionCode.NO_CASES, detail, ["generate", folder, *flags])
    if not results:
        return _action(ActionCode.NEVER_TESTED, "It has never been tested.", on_any_model)

    latest, again = results[0], ["run", folder, *_target_flags(results)]
    request = _batch_again(stored_id, results) if stored_id else None
    if latest.skill_changed:
        detail = "It has changed since it was last tested."
        return _action(ActionCode.SKILL_CHANGED, detail, again, request=request)
    if any(each.cases_changed for each in results):
        detail = "Some of its cases are new, edited or gone since it was last tested."
        return _action(ActionCode.CASES_CHANGED, detail, again, request=request)
    if failed := [each for each in results if each.result is Result.FAILED]:
        detail = f"It fails on {_titles(failed)}. The report says why."
        return _look_at(failed[0].run_ids[0], ActionCode.FAILED, detail)
    if unsettled := [each for each in results if each.result is Result.INCONCLUSIVE]:
        detail = f"It is inconclusive on {_titles(unsettled)}. The report says how to settle it."
        return _look_at(unsettled[0].run_ids[0], ActionCode.INCONCLUSIVE, detail)
    if latest.simulated:
        detail = "It has been tested only on simulated models."
        return _action(ActionCode.ONLY_SIMULATED, detail, on_any_model)
    return None


def _action(
    code: ActionCode,
    detail: str,
    arguments: Sequence[str],
    *,
    run_id: str | None = None,
    request: StepRequest | None = None,
) -> NextAction:
    return NextAction(
        code=code,
        detail=detail,
        command=shlex.join(["skillgrid", *arguments]),
        priority=_MOST_URGENT_FIRST.index(code) + 1,
        run_id=run_id,
        request=request,
    )


def _look_at(run_id: str, code: ActionCode, detail: str) -> NextAction:
    return _action(code, detail, ["show", run_id], run_id=run_id)


def _batch_again(skill_id: str, results: Sequence[ModelResult]) -> StepRequest:
    models: list[JsonValue] = [_target_of(each) for each in results]
    return StepRequest(
        method="POST", path="/v1/batches", body={"skills": [skill_id], "models": models}
    )


def _target_of(result: ModelResult) -> dict[str, JsonValue]:
    if result.program:
        return {"model": result.model, "program": result.program.value}
    return {"model": result.model, "client": result.client.value}


def _titles(results: Sequence[ModelResult]) -> str:
    titles = listed((result.title for result in results), _MOST_MODELS_NAMED)
    return f"{titles} (simulated)" if results[0].simulated else titles


def _target_flags(results: Sequence[ModelResult]) -> list[str]:
    """Name the models that ran as the latest did, as `run` tries each model under each client."""
    latest = results[0]
    agent = (latest.client, latest.program, latest.subscription)
    models = sorted(r.model for r in results if (r.client, r.program, r.subscription) == agent)
    flags = [word for model in models for word in ("-m", model)]
    return [*flags, *agent_flags(*agent)]
