"""Next steps for wrong activations where the model was not shown the whole description."""

import shlex
from collections.abc import Iterator, Sequence

from pydantic import JsonValue

from skillgrid.attempts.listing import INFERRED
from skillgrid.kit.terms import ClientName, ListedAs
from skillgrid.kit.text import listed
from skillgrid.runs.schemas import Target
from skillgrid.runs.tables import RunRow
from skillgrid.scoring.grid import Observation
from skillgrid.scoring.listing import MOST_TARGETS_NAMED
from skillgrid.scoring.next_step_schemas import NextStep, StepRequest

_ADVICE = {
    "list_skill": "the skill is not in the catalog. Mend its frontmatter, remove what hides it, or"
    " install fewer skills.",
    "rename_skill": "the name is all that the model has to go by. Give the skill a name that says"
    " when it is needed, in the words that users use.",
    "make_room": "the catalog's budget is spent before this description fits. Shorten it, or"
    " install fewer skills beside it.",
    "front_load": "the description is cut. Shorten it, or start it with when to use the skill.",
}


def listing_steps(run: RunRow, trials: Sequence[Observation]) -> Iterator[NextStep]:
    wrong = {(trial.target, trial.listed_as) for trial in trials if _chose_wrongly(trial)}
    for code, advice in _ADVICE.items():
        targets = [
            target
            for target in run.plan.targets
            if any(
                label == target.label and _step_for(target, listing) == code
                for label, listing in wrong
            )
        ]
        if targets:
            where = listed((target.label for target in targets), MOST_TARGETS_NAMED)
            detail = f"On {where}, {advice}"
            if any(target.subscription for target in targets):
                detail += f" {INFERRED}"
            yield _step_to_preview(run, targets[0], code, detail)


def _chose_wrongly(trial: Observation) -> bool:
    # A task that does not say whether the skill should fire can still fail for want of it.
    lacked_it = trial.case.should_trigger is None and trial.activated is False
    return trial.activation_right is False or (lacked_it and trial.passed is False)


def _step_for(target: Target, listing: ListedAs | None) -> str | None:
    match listing:
        case ListedAs.ABSENT:
            return "list_skill"
        case ListedAs.NAME_ONLY:
            # Codex shows no description, however much room it has.
            return "rename_skill" if target.client is ClientName.CODEX else "make_room"
        case ListedAs.CUT:
            return "front_load"
    return None


def _step_to_preview(run: RunRow, target: Target, code: str, advice: str) -> NextStep:
    skill: JsonValue = {"id": run.skill_id, "version": run.version}
    others: JsonValue = [{"id": c.skill_id, "version": c.version} for c in run.plan.competitors]
    body: dict[str, JsonValue] = {"model": target.model, "competitors": others}
    command = ["skillgrid", "preview", "--run", run.id, "--model", target.model]
    if target.program:
        path = "/v1/program-previews"
        body |= {"program": target.program, "skills": [skill]}
        command += ["--program", target.program]
    else:
        path = "/v1/previews"
        body |= {"skill": skill}
    return NextStep(
        code=code,
        detail=f"{advice} A preview shows the catalog as the model gets it.",
        request=StepRequest(method="POST", path=path, body=body),
        command=shlex.join(command),
        estimated_cost_usd=0,
    )
