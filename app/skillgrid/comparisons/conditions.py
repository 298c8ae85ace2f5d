"""The conditions of a run's cells, and how those of two runs differ."""

from collections.abc import Container, Iterable, Iterator, Sequence

from skillgrid.cases.case import Case
from skillgrid.kit.terms import ClientName, KindName
from skillgrid.runs.schemas import Plan, Target
from skillgrid.runs.tables import RunRow
from skillgrid.scoring.causes import Conditions
from skillgrid.scoring.comparison import CasePair
from skillgrid.scoring.schemas import Cause, Change, Finding


def conditions_of(plan: Plan, label: str, case: Case) -> Conditions:
    """Return only what bears on this cell: a judge is no cause where code does the grading."""
    target = next(each for each in plan.targets if each.label == label)
    grades_checks = plan.kind is not KindName.TRIGGER and bool(case.checks)
    judged = target.client is ClientName.INLINE or (
        grades_checks and any(check.graded_by_judge for check in case.checks)
    )
    workspace = plan.workspace_for(case.key)
    prompts = {
        target.client.value: not target.program,
        "judge": judged,
        "workspace": workspace is not None and not target.program,
        "user": case.user is not None,
    }
    user = (plan.user_model, plan.max_user_turns) if case.user else None
    thresholds = (plan.thresholds.fire_rate, plan.thresholds.pass_rate)
    limits = (plan.max_turns_for(case.key), plan.max_output_tokens, workspace)
    return Conditions(
        model=target.model,
        client=target.versioned_agent,
        judge=(plan.judge or "") if judged else "",
        settings=repr((target.parameters(), grades_checks, thresholds, limits, user)),
        competitors=repr(sorted((each.skill_id, each.version) for each in plan.competitors)),
        prompts=tuple((name, plan.prompts.get(name)) for name, used in prompts.items() if used),
        rules=plan.rules_version,
    )


def _sort_of(case: Case, *plans: Plan) -> object:
    """Return all that `conditions_of` reads of a case."""
    judged = any(check.graded_by_judge for check in case.checks)
    in_workspace = tuple(plan.workspace_for(case.key) is not None for plan in plans)
    return bool(case.checks), judged, bool(case.user), in_workspace


def causes_between(base: RunRow, head: RunRow, pairs: Iterable[CasePair]) -> list[Cause]:
    """Return all that differs between the runs and bears on these cases."""
    found = set()
    tested = [(run.skill_version, run.plan.description, run.plan.cuts) for run in (base, head)]
    if tested[0] != tested[1]:
        found.add(Cause.SKILL)
    for pair in pairs:
        for cell in pair.cells:
            if cell.base and cell.head and cell.change is not Change.EDITED:
                before = conditions_of(base.plan, cell.base.target, pair.case)
                found.update(
                    before.differences(conditions_of(head.plan, cell.head.target, pair.case))
                )
                if cell.base.arm is not cell.head.arm:
                    found.add(Cause.SETTINGS)
    return _in_order(found)


def causes_of_result(base: RunRow, head: RunRow, pairs: Iterable[CasePair]) -> list[Cause]:
    found = {*causes_between(base, head, pairs), *_causes_of_adherence(base.plan, head.plan)}
    return _in_order(found)


def changed_conditions(base: Plan, head: Plan, cases: Sequence[Case]) -> list[Cause]:
    """Return what, besides the skill, a run that is only planned would not share with the base."""
    found = set(_causes_of_adherence(base, head))
    earlier = {target.label for target in base.targets}
    one_of_each_sort = {_sort_of(case, base, head): case for case in cases}.values()
    for label in (target.label for target in head.targets):
        if label not in earlier:
            found.add(Cause.MODEL)
            continue
        for case in one_of_each_sort:
            before, after = (conditions_of(plan, label, case) for plan in (base, head))
            found.update(before.differences(after))
    return _in_order(found)


def by_same_rules(one: Plan, other: Plan) -> bool:
    clients = {target.client for target in other.targets if not target.program}
    same_clients = all(one.prompts.get(name) == other.prompts.get(name) for name in clients)
    return same_clients and one.rules_version == other.rules_version


def _in_order(causes: Container[Cause]) -> list[Cause]:
    return [cause for cause in Cause if cause in causes]


def _causes_of_adherence(base: Plan, head: Plan) -> Iterator[Cause]:
    """Adherence is the judge's, although no cell's outcome rests on it."""
    if base.kind is head.kind is KindName.BEHAVIORAL and base.judge and head.judge:
        if base.judge != head.judge:
            yield Cause.JUDGE
        if base.prompts.get("judge") != head.prompts.get("judge"):
            yield Cause.PROMPTS


def _described(target: Target) -> str:
    parameters = (f"{name}={value}" for name, value in target.parameters().items())
    return " ".join([target.model, f"({target.versioned_agent})", *parameters])


def notes_between(base: RunRow, head: RunRow, pairs: Sequence[CasePair]) -> Iterator[Finding]:
    """Yield whatever, apart from the skill, could account for a change."""
    old, new = base.plan, head.plan
    used = {target.client.value for target in new.targets if not target.program} | {
        name for name in ("judge", "workspace") if getattr(new, name)
    }
    reworded = sorted(name for name in used if old.prompts.get(name) != new.prompts.get(name))
    models = [sorted(map(_described, plan.targets)) for plan in (old, new)]
    if models[0] != models[1]:
        detail = (
            f"The models differ: {', '.join(models[0])} before, and {', '.join(models[1])} now."
        )
        yield Finding(code="models_differ", detail=detail)
    if old.judge != new.judge:
        detail = f"The judge differs: {old.judge or 'none'} before, and {new.judge or 'none'} now."
        yield Finding(code="judge_differs", detail=detail)
    if set(old.competitors) != set(new.competitors):
        detail = "The competitors, or their versions, differ."
        yield Finding(code="competitors_differ", detail=detail)
    if old.rules_version != new.rules_version:
        detail = (
            "The runs were graded under different rules of Skillgrid's, so the same work can have"
            " another outcome. Run the earlier version again, and compare with that."
        )
        yield Finding(code="rules_differ", detail=detail)
    if reworded:
        detail = f"Skillgrid's own prompts differ: {', '.join(reworded)}."
        yield Finding(code="prompts_differ", detail=detail)
    settings = (
        "kind",
        "arms",
        "repeats",
        "max_turns",
        "max_output_tokens",
        "thresholds",
        "workspace",
        "user_model",
        "max_user_turns",
    )
    if changed := [name for name in settings if getattr(old, name) != getattr(new, name)]:
        yield Finding(
            code="settings_differ", detail=f"These settings differ: {', '.join(changed)}."
        )
    if base.skill_id != head.skill_id:
        yield Finding(code="skills_differ", detail="The runs are of different skills.")
    elif base.version == head.version and any(
        p.change in (Change.REGRESSED, Change.FIXED) for p in pairs
    ):
        detail = "The skill is the same in both runs, so no edit to it caused these changes."
        yield Finding(code="same_version", detail=detail)
