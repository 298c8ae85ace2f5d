"""Planning a run on a subscription: its targets, its cap, and whether its programs are fit."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from skillgrid.attempts.preview import preview
from skillgrid.attempts.subscription import DRIVERS
from skillgrid.attempts.subscription.disarming import disarmed
from skillgrid.attempts.subscription.runner import SubscriptionRunner
from skillgrid.attempts.workspace.tree import file_node
from skillgrid.connections.catalog import Catalog
from skillgrid.formats.file_map import as_bytes
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import Arm, ClientName, ProgramName, Role
from skillgrid.kit.text import listed
from skillgrid.llm.faults import CallFailed
from skillgrid.planning import limits
from skillgrid.planning.packages import packages_for
from skillgrid.planning.plan import PlannedRun
from skillgrid.runs.requests import NATIVE, RunRequest, TargetRequest
from skillgrid.runs.schemas import Target
from skillgrid.settings import Settings
from skillgrid.spending.forecast import Forecast
from skillgrid.spending.schemas import Estimate

_MOST_FILES_NAMED = 5


def inside_own_programs(request: RunRequest, catalog: Catalog) -> RunRequest:
    """Return the request with the program that each subscription's model names."""
    return request.model_copy(update={"models": [_inside(t, catalog) for t in request.models]})


def _inside(target: TargetRequest, catalog: Catalog) -> TargetRequest:
    if (program := catalog.program_named_by(target.model)) is None:
        return target
    catalog.resolve(target.model)
    agents = (None, ClientName.GENERIC, NATIVE, program)
    if target.program not in agents or target.client not in agents:
        detail = f"{target.model} runs only inside {program}. Give it no other program or client."
        raise Invalid("invalid_request", detail)
    if parameters := target.parameters():
        detail = f"{target.model} takes no {', '.join(parameters)}: the program sets its own."
        raise Invalid("parameter_refused", detail)
    return target.model_copy(update={"program": program})


def check_trials(
    run: PlannedRun, forecasts: Sequence[Forecast], estimate: Estimate, settings: Settings
) -> None:
    """No budget can cap a subscription, so the number of trials does."""
    if estimate.uses_subscription_in_trials:
        # A job makes the run's trials many times over. Rounds are cut to fit as they are made.
        made = sum(each.times for each in forecasts if each.role is Role.TARGET and each.calls)
        trials = max(made, run.cells * run.plan.repeats)
        limits.within(settings, "subscription_max_trials", trials, "trial")


async def with_subscriptions(
    run: PlannedRun, catalog: Catalog, runner: SubscriptionRunner
) -> PlannedRun:
    """Return the run with its signed-in programs' versions. Refuse one that is not fit to use."""
    versions: dict[ProgramName | None, str | None] = {}
    warnings = list(run.program_warnings)
    for name in dict.fromkeys(filter(None, map(catalog.program_named_by, run.model_names))):
        try:
            versions[name] = await runner.check(DRIVERS[name])
        except CallFailed as failure:
            raise Invalid("program_unavailable", failure.fault.detail) from None
        if untested := DRIVERS[name].program.version_warning(versions[name]):
            warnings.append(untested)

    def seen(targets: Sequence[Target]) -> list[Target]:
        return [
            t.model_copy(update={"program_version": versions[t.program]}) if t.subscription else t
            for t in targets
        ]

    if run.resampling:
        base_targets = seen(run.resampling.base_targets)
        run = replace(
            run, resampling=run.resampling.model_copy(update={"base_targets": base_targets})
        )
    if all(target.subscription for target in run.plan.targets):
        # More would only wait, and put every answer ahead of every verdict.
        run = run.with_plan(concurrency=min(run.plan.concurrency, runner.at_once))
    run = run.with_plan(targets=seen(run.plan.targets))
    return replace(run, program_warnings=list(dict.fromkeys([*warnings, *_warnings(run)])))


def _warnings(run: PlannedRun) -> Iterator[str]:
    targets = [target for target in run.plan.targets if target.subscription]
    if not targets:
        return
    for target in targets:
        driver = DRIVERS[ProgramName(target.client)]
        if run.kind.grades_answers:
            yield f"{driver.program.title} {driver.permits}. Checks that need more go ungraded."
        if Arm.DISCOVER in run.plan.arms:
            shown = preview(target.client, run.skill, run.competitors, None, target.model)
            if shown.status != "whole":
                yield f"On {target.label}, going by our imitation of its program: {shown.detail}"
    if packages_for(run.plan, run.skill):
        yield "The declared packages are not installed for a program on a subscription."
    files = dict(run.setup_as_run)
    for case in run.cases_as_run:
        files |= as_bytes(case.setup | case.files)
    if withheld := files.keys() - disarmed({path: file_node(data) for path, data in files.items()}):
        yield (
            "A program on a subscription is not given what could change its permissions:"
            f" {listed(sorted(withheld), _MOST_FILES_NAMED)}."
        )
