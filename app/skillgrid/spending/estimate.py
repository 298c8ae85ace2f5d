"""The estimate, and the gate that it opens or closes."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date

from skillgrid.attempts.attaching import unfilled
from skillgrid.attempts.preview import preview
from skillgrid.connections.catalog import Catalog
from skillgrid.formats.lint import lint_warnings
from skillgrid.kit.terms import Arm, Role, SkillType
from skillgrid.kit.text import dollars
from skillgrid.llm.models import Model
from skillgrid.planning.plan import PlannedRun
from skillgrid.scoring.routing import winner
from skillgrid.scoring.stats.effects import detectable_change, repeats_needed
from skillgrid.settings import Settings
from skillgrid.spending.forecast import Forecast
from skillgrid.spending.schemas import Estimate, EstimateLine, Sensitivity, Spending


def estimate_run(
    run: PlannedRun,
    forecasts: Sequence[Forecast],
    spending: Spending,
    catalog: Catalog,
    settings: Settings,
    today: date,
) -> Estimate:
    forecasts = [each for each in forecasts if each.max_calls]
    models = {name: catalog.resolve(name) for name in dict.fromkeys(f.model for f in forecasts)}
    grouped: defaultdict[tuple[Role, str], list[Forecast]] = defaultdict(list)
    for each in sorted(forecasts, key=lambda each: list(Role).index(each.role)):
        grouped[each.role, each.model].append(each)
    priced = [_line(catalog, models[name], role, own) for (role, name), own in grouped.items()]
    lines = [line for line, _ in priced]

    known_usd = round(sum(line.expected_cost_usd or 0 for line in lines), 8)
    dearest_call_usd = max((worst_case_usd for _, worst_case_usd in priced), default=0)
    unpriced = [name for name, model in models.items() if model.price is None]
    ceiling_usd = settings.max_budget_usd or math.inf
    if spending.budget_usd is None:
        budget_usd = min(max(settings.default_budget_usd, _cents_up(2 * known_usd)), ceiling_usd)
        too_dear = known_usd >= settings.cost_gate_usd
    else:
        budget_usd, too_dear = spending.budget_usd, known_usd > spending.budget_usd

    warnings = [*lint_warnings(run.skill), *_warnings(run, forecasts, models, today)]
    if dearest_call_usd + known_usd > budget_usd >= known_usd:
        warnings.append(
            f"One call could cost {dollars(dearest_call_usd)}, and that much is set aside before it"
            " is made, so the run may stop early. Raise budget_usd or lower max_output_tokens."
        )
    max_calls = sum(line.max_calls for line in lines)
    return Estimate(
        expected_cost_usd=None if unpriced else known_usd,
        known_cost_usd=known_usd,
        unpriced_models=unpriced,
        cells=run.cells,
        trials=run.cells * run.plan.repeats,
        expected_calls=sum(line.expected_calls for line in lines),
        max_calls=min(max_calls, spending.max_calls or max_calls),
        budget_usd=budget_usd,
        largest_reservation_usd=round(dearest_call_usd, 8),
        suggested_budget_usd=min(_cents_up(2 * known_usd + dearest_call_usd), ceiling_usd),
        gate_usd=settings.cost_gate_usd,
        needs_confirmation=too_dear or bool(unpriced and not spending.allow_unpriced),
        judge=run.plan.judge,
        breakdown=lines,
        warnings=warnings,
    )


def sensitivity(run: PlannedRun, change: float | None) -> Sensitivity:
    strata = max(1, sum(not case.advisory for case in run.cases)) * len(run.plan.targets)
    needed = max(repeats_needed(change, strata), run.kind.fewest_repeats) if change else None
    return Sensitivity(
        detectable_change=detectable_change(strata * run.plan.repeats), repeats_needed=needed
    )


def _line(
    catalog: Catalog, model: Model, role: Role, forecasts: Sequence[Forecast]
) -> tuple[EstimateLine, float]:
    """Also gives the worst case of the line's dearest call."""
    calls = [(call, each.times) for each in forecasts for call in each.calls]
    number = sum(times for _, times in calls)
    input_tokens = sum(call.input_tokens * times for call, times in calls)
    output_tokens = sum(call.output_tokens * times for call, times in calls)
    # Priced as the average call, since the total would fall in a long-context tier.
    average_usd = catalog.gateway.cost_usd(
        model, math.ceil(input_tokens / (number or 1)), math.ceil(output_tokens / (number or 1))
    )
    worst_case_usd = catalog.gateway.cost_usd(
        model,
        max((call.most_input_tokens for call, _ in calls), default=0),
        model.output_limit(max((call.most_output_tokens for call, _ in calls), default=0)),
    )
    line = EstimateLine(
        model=model.name,
        role=role,
        expected_calls=number,
        max_calls=sum(each.max_calls * each.times for each in forecasts),
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        expected_cost_usd=None if average_usd is None else round(average_usd * number, 8),
    )
    return line, worst_case_usd or 0


def _warnings(
    run: PlannedRun, forecasts: Sequence[Forecast], models: Mapping[str, Model], today: date
) -> Iterator[str]:
    for name, model in models.items():
        if model.listing and model.listing.retired(today):
            yield f"{name} was due to be retired on {model.listing.deprecation_date}."
    if not any(each.role is Role.TARGET for each in forecasts):
        return
    for case in run.cases:
        if case.missing_files and not run.plan.workspace:
            yield f"Case {case.key} will run without its files: {', '.join(case.missing_files)}."
    if Arm.DISCOVER not in run.plan.arms and any(c.should_trigger is False for c in run.cases):
        yield "Some cases should leave the skill dormant, but only the discover arm lets them."
    if run.skill.type is SkillType.PROMPT:
        lacking = {name: case.key for case in run.cases for name in unfilled(run.skill, case)}
        for name, key in lacking.items():
            yield f"Case {key} has no value for ${{input:{name}}}. Give it one under inputs."
    if run.setup and not run.plan.workspace:
        yield 'The overlay is not used, as the run has no workspace. Send "workspace": true.'
    if (workspace := run.plan.workspace) and workspace.shell and workspace.shell_off:
        yield f"The shell is off, so checks that need it may go ungraded: {workspace.shell_off}."
    if Arm.DISCOVER in run.plan.arms:
        yield from _catalog_warnings(run)
    if not run.kind.grades_answers and any(case.checks for case in run.cases):
        yield f"A {run.plan.kind} run measures only activation, so checks are not graded."


def _catalog_warnings(run: PlannedRun) -> Iterator[str]:
    for target in run.plan.targets:
        shown = preview(target.client, run.skill, run.competitors, target.context_tokens)
        if shown.status != "whole":
            yield f"On {target.label}: {shown.detail}"
    names = [run.skill.name, *(competitor.name for competitor in run.competitors)]
    winners = {winner(case, run.skill.name, names) for case in run.cases}
    if absent := sorted(filter(None, winners - set(names))):
        yield f"Some cases should go to skills that are not competitors: {', '.join(absent[:10])}."


def _cents_up(amount_usd: float) -> float:
    return math.ceil(round(amount_usd * 100, 6)) / 100
