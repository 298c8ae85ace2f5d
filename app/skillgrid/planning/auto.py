"""What `auto` means, for a judge or an assistant: the cheapest fit model that takes its calls."""

import math
from collections.abc import Iterable
from datetime import date

from skillgrid.connections.catalog import Catalog
from skillgrid.kit.problems import Invalid
from skillgrid.llm.fallback import AutoChoice
from skillgrid.llm.models import Model
from skillgrid.runs.requests import AUTO
from skillgrid.runs.schemas import Plan

# A judge's call is mostly reading.
_TYPICAL_INPUT_TOKENS, _TYPICAL_OUTPUT_TOKENS = 2000, 300


def choose_judge(plan: Plan, catalog: Catalog, today: date, earlier: str | None) -> AutoChoice:
    """`earlier` is the reference run's judge. Another would blur what changed, so it is first."""
    first, *others = [
        *catalog.available([earlier] if earlier else [], today),
        *_cheapest_first(catalog.fit_judges(today)),
        *_cheapest_first(catalog.resolve(target.model) for target in plan.targets),
    ]
    # What the judge is shown is settled for the first, so a fallback must be able to read that.
    chars = material_chars(plan, first)
    able = [
        model
        for model in others
        if material_chars(plan, model) >= chars and (model.sees_images or not first.sees_images)
    ]
    return _choice(first, able)


def material_chars(plan: Plan, judge: Model | None) -> int:
    # A character for each token of the context leaves most of it for everything else.
    most = plan.judge_max_material_chars
    return min(most, (judge and judge.context_tokens) or most)


def choose_assistant(
    named: str, catalog: Catalog, today: date, own: Iterable[str] = ()
) -> tuple[str, AutoChoice | None]:
    """Settle `auto` as for a judge. `own` are the models that the request names for other ends."""
    if named != AUTO:
        return named, None
    models = [
        *_cheapest_first(catalog.fit_judges(today)),
        *_cheapest_first(catalog.resolve(name) for name in own),
    ] or _cheapest_first(model for model in catalog.usable_models(today) if model.listing is None)
    models = models or catalog.subscription_defaults()
    if not models:
        raise Invalid(
            "model_not_connected",
            "No connected model is known to be fit for this. Name one as assistant_model.",
        )
    return models[0].name, _choice(models[0], models[1:])


def _choice(first: Model, others: Iterable[Model]) -> AutoChoice:
    # Nobody has agreed to a fallback that the budget could not cap.
    agreed = (m for m in others if m.price or (m.subscription and first.subscription))
    names = [first.name, *(model.name for model in agreed)]
    return AutoChoice(models=list(dict.fromkeys(names)))


def _cheapest_first(models: Iterable[Model]) -> list[Model]:
    def typical_cost_usd(model: Model) -> float:
        if model.price is None:
            return math.inf
        return model.price.cost_usd(_TYPICAL_INPUT_TOKENS, _TYPICAL_OUTPUT_TOKENS)

    return sorted(models, key=typical_cost_usd)
