"""From a request to a plan."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from itertools import islice

from skillgrid.connections.catalog import Catalog
from skillgrid.formats.skill import Skill
from skillgrid.llm.models import Model
from skillgrid.problems import Invalid
from skillgrid.prompts import VERSIONS
from skillgrid.runs import limits
from skillgrid.runs.kinds import KINDS
from skillgrid.runs.plan import PlannedRun
from skillgrid.runs.requests import AUTO, RunRequest, TargetRequest
from skillgrid.runs.schemas import Plan, Target
from skillgrid.settings import Settings

# A judge's call is mostly reading.
_TYPICAL_INPUT_TOKENS, _TYPICAL_OUTPUT_TOKENS = 2000, 300


def plan_run(
    request: RunRequest, skill: Skill, catalog: Catalog, settings: Settings, today: date
) -> PlannedRun:
    limits.within(settings, "max_targets", len(request.models), "model")
    kind = KINDS[request.kind]
    targets = [
        Target.model_validate({**dict(target), "label": label, "provider": ""})
        for target, label in zip(request.models, _labels(request.models), strict=True)
    ]
    plan = Plan.model_validate(
        {
            **dict(request),
            "targets": targets,
            "arms": list(dict.fromkeys(request.arms or kind.arms)),
            "repeats": request.repeats or kind.repeats,
            "assistant_model": request.assistant_model or AUTO,
            "judge_max_output_tokens": settings.judge_max_output_tokens,
            "prompts": VERSIONS,
        }
    )
    run = PlannedRun(plan, skill, request.cases)
    # The request's own mistakes are named before what the server lacks.
    limits.check_size(run, settings)
    limits.check_sense(run)
    providers = [{"provider": catalog.resolve(target.model).provider} for target in targets]
    targets = [
        t.model_copy(update=provider) for t, provider in zip(targets, providers, strict=True)
    ]
    return with_judge(
        replace(run, plan=plan.model_copy(update={"targets": targets})), catalog, today
    )


def with_judge(run: PlannedRun, catalog: Catalog, today: date) -> PlannedRun:
    """Settles `auto`, and drops the judge if nothing needs one."""
    plan, judge = run.plan, run.plan.judge
    if judge == AUTO:
        own = (catalog.resolve(target.model) for target in plan.targets)
        judge = _cheapest(list(catalog.fit_judges(today)) or own).name
    settled = {
        "judge": judge if _needs_judge(run) else None,
        "assistant_model": judge if plan.assistant_model == AUTO else plan.assistant_model,
    }
    return replace(run, plan=plan.model_copy(update=settled))


def _needs_judge(run: PlannedRun) -> bool:
    return any(run.grader(trial).may_need_judge for trial in islice(run.trials(), run.cells))


def _cheapest(models: Iterable[Model]) -> Model:
    def typical_cost_usd(model: Model) -> float:
        if model.price is None:
            return float("inf")
        return model.price.cost_usd(_TYPICAL_INPUT_TOKENS, _TYPICAL_OUTPUT_TOKENS)

    return min(models, key=typical_cost_usd)


def _labels(targets: Sequence[TargetRequest]) -> list[str]:
    unlabelled = Counter(target.model for target in targets if target.label is None)
    labels = [
        t.label or (t.model if unlabelled[t.model] == 1 else f"{t.model} ({t.client})")
        for t in targets
    ]
    if repeated := [label for label, times in Counter(labels).items() if times > 1]:
        raise Invalid(
            "duplicate_target",
            f"Two of the models are labelled {repeated[0]!r}. Remove one, or give each a label.",
        )
    return labels
