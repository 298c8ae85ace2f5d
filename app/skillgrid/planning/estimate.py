"""A planned run's estimate, with warnings of what it would fail to measure."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from skillgrid.attempts.attaching import unfilled
from skillgrid.attempts.preview import preview
from skillgrid.cases.naming import case_name
from skillgrid.connections.catalog import Catalog
from skillgrid.formats.lint import lint_warnings
from skillgrid.formats.packages import Packages
from skillgrid.kit.terms import Arm, Role, SkillType
from skillgrid.kit.text import dollars
from skillgrid.planning.packages import packages_for
from skillgrid.planning.plan import PlannedRun
from skillgrid.planning.subscriptions import check_trials
from skillgrid.planning.workspace_needs import workspace_needs
from skillgrid.planning.workspaces import have_tools
from skillgrid.scoring.routing import winner
from skillgrid.scoring.stats.effects import detectable_change, repeats_needed
from skillgrid.scoring.ungraded_checks import describe_ungraded
from skillgrid.settings import Settings
from skillgrid.spending.estimate import estimate_cost
from skillgrid.spending.forecast import Forecast
from skillgrid.spending.schemas import Estimate, Sensitivity, Spending

# The regression gate re-samples a noisy cell up to about this much. Steady ones take far less.
_RESAMPLED_TRIALS_A_CHECK = 2
_MOST_RESAMPLED_TRIALS = 12


def estimate_run(
    run: PlannedRun,
    forecasts: Sequence[Forecast],
    spending: Spending,
    catalog: Catalog,
    settings: Settings,
) -> Estimate:
    skill_warnings = lint_warnings(run.skill)
    warnings = list(skill_warnings)
    if ungraded := describe_ungraded(run.cases):
        warnings.append(ungraded)
    if any(each.role is Role.TARGET and each.max_calls for each in forecasts):
        warnings += [*run.program_warnings, *_attempt_warnings(run)]
    estimate = estimate_cost(
        forecasts,
        spending,
        catalog,
        settings,
        cells=run.cells,
        trials=run.cells * run.plan.repeats,
        judge=run.plan.judge,
        warnings=warnings,
    )
    check_trials(run, forecasts, estimate, settings)
    details = {
        "warnings": [*estimate.warnings, *_rounds_warnings(run, estimate)],
        "skill_warnings": skill_warnings,
        "packages": packages_for(run.plan, run.skill),
    }
    if run.plan.workspace:
        details["workspace_reasons"] = _needs(run) or [_why_asked_for(run)]
    return estimate.model_copy(update=details)


def _why_asked_for(run: PlannedRun) -> str:
    if run.plan.has_programs:
        return "A program always has one."
    return "An artifact run has one." if run.kind.workspace else "The request asks for one."


def _needs(run: PlannedRun) -> list[str]:
    packages = run.plan.workspace.packages if run.plan.workspace else Packages()
    return workspace_needs(run.kind, run.skill, run.cases, run.setup, packages).reasons


def sensitivity(run: PlannedRun, change: float | None) -> Sensitivity:
    strata = max(1, sum(not case.advisory for case in run.cases)) * len(run.plan.targets)
    needed = max(repeats_needed(change, strata), run.kind.fewest_repeats) if change else None
    return Sensitivity(
        detectable_change=detectable_change(strata * run.plan.repeats), repeats_needed=needed
    )


def _rounds_warnings(run: PlannedRun, estimate: Estimate) -> Iterator[str]:
    if not run.makes_rounds:
        return
    budget = dollars(estimate.budget_usd)
    if run.plan.until_decided and estimate.uses_subscription_in_trials:
        yield "Until it is decided, the run adds trials, up to SKILLGRID_SUBSCRIPTION_MAX_TRIALS."
    if run.plan.until_decided and (run.adds_repeats or run.resampling):
        yield (
            "The estimate is for the first round. Until it is decided, the run may spend all of"
            f" its budget of {budget}."
        )
    elif run.plan.until_decided:
        yield "There is no reference run, so more rounds would have nothing to decide."
    elif run.resampling:
        trials_usd = sum(
            line.expected_cost_usd or 0
            for line in estimate.breakdown
            if line.role is not Role.ASSISTANT
        )
        checks = fmean(len(case.checks) or 1 for case in run.cases)
        trials_a_cell = min(_RESAMPLED_TRIALS_A_CHECK * (checks + 1), _MOST_RESAMPLED_TRIALS)
        resampling_usd = trials_usd / run.plan.repeats * trials_a_cell
        if estimate.known_cost_usd + resampling_usd > estimate.budget_usd:
            yield (
                f"Re-sampling is not in the estimate, and may add some {dollars(resampling_usd)}."
                f" If the budget of {budget} ends it first, the run is inconclusive."
            )


def _attempt_warnings(run: PlannedRun) -> Iterator[str]:
    for case in run.cases:
        laid_out = {*run.setup, *case.setup} if run.plan.workspace_for(case.key) else set()
        absent = [path for path in case.missing_files if path not in laid_out]
        if absent and not case.blocker:
            called = case_name(case.key, case.prompt)
            yield f"Case {called} will run without its files: {', '.join(absent)}."
    if Arm.DISCOVER not in run.plan.arms and any(c.should_trigger is False for c in run.cases):
        yield "Some cases should leave the skill dormant, but only the discover arm lets them."
    elif run.plan.arms == [Arm.FORCED] and any(case.should_trigger for case in run.cases):
        yield "Some cases should trigger the skill, but only the discover arm tests that."
    if run.skill.type is SkillType.PROMPT:
        lacking = {name: case for case in run.cases for name in unfilled(run.skill, case)}
        for name, case in lacking.items():
            called = case_name(case.key, case.prompt)
            yield f"Case {called} has no value for ${{input:{name}}}. Give it one under inputs."
    if run.plan.copies_remark:
        yield run.plan.copies_remark
    if not run.plan.workspace and (needs := _needs(run)):
        why = (
            "it is turned off" if have_tools(run.plan.targets) else "the inline client has no tools"
        )
        yield f"There is no workspace, as {why}, so checks that need one are ungraded. {needs[0]}"
    if (workspace := run.plan.workspace) and workspace.shell and workspace.shell_off:
        yield f"The shell is off, so checks that need it may go ungraded: {workspace.shell_off}."
    if workspace and run.kind.grades_answers and not workspace.install_packages:
        yield "No packages are installed, so a trial that needs one may go ungraded."
    if Arm.DISCOVER in run.plan.arms:
        yield from _catalog_warnings(run)
    if not run.kind.grades_answers and any(case.checks for case in run.cases):
        yield f"A {run.plan.kind} run measures only activation, so checks are not graded."


def _catalog_warnings(run: PlannedRun) -> Iterator[str]:
    for target in (each for each in run.plan.targets if not each.program):
        shown = preview(
            target.client, run.skill, run.competitors, target.context_tokens, target.model
        )
        if shown.status != "whole":
            yield f"On {target.label}: {shown.detail}"
    names = [run.skill.name, *(competitor.name for competitor in run.competitors)]
    winners = {winner(case, run.skill.name, names) for case in run.cases}
    if absent := sorted(filter(None, winners - set(names))):
        yield f"Some cases should go to skills that are not competitors: {', '.join(absent[:10])}."
