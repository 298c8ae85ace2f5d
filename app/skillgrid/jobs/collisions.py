"""The job that puts many skills in one catalog, and asks each skill's own requests."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import replace

from skillgrid.cases.case import Case
from skillgrid.connections.catalog import Catalog
from skillgrid.execution.lanes import TrialLanes, announce_grid, start_trials
from skillgrid.jobs.collision_report import report_collisions
from skillgrid.jobs.lineup import Lineup, find_entrants, line_up
from skillgrid.jobs.own_requests import RequestPool, forecast_writing, generate_requests, stand_ins
from skillgrid.jobs.schemas import CollisionsRequest, JobSettings
from skillgrid.jobs.store import add_job, load_planned_job
from skillgrid.jobs.tables import JobRow
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import Arm, JobType, KindName
from skillgrid.kit.text import count
from skillgrid.planning import limits
from skillgrid.planning.auto import choose_assistant
from skillgrid.planning.competitors import find_versions
from skillgrid.planning.forecast import forecast_whole_catalog
from skillgrid.planning.plan import PlannedRun, as_listed
from skillgrid.planning.planner import plan_run
from skillgrid.planning.programs import with_programs
from skillgrid.planning.store import freeze_inputs
from skillgrid.planning.subscriptions import check_trials
from skillgrid.planning.workspaces import with_shell
from skillgrid.runs.observations import load_observations
from skillgrid.runs.requests import RunRequest
from skillgrid.scoring.collision_schemas import Collisions
from skillgrid.scoring.collisions import (
    SECOND_LOOK_REPEATS,
    THIRD_LOOK_REPEATS,
    CatalogTrials,
    Cell,
    most_second_look_trials,
    most_third_look_cells,
)
from skillgrid.services import Services
from skillgrid.settings import Settings
from skillgrid.spending.estimate import estimate_cost
from skillgrid.spending.forecast import Forecast
from skillgrid.spending.schemas import Estimate
from skillgrid.storage.columns import now
from skillgrid.storage.database import Transaction
from skillgrid.storage.outages import through_outages
from skillgrid.work.active import ActiveWork
from skillgrid.work.intake import Draft

_MOST_NAMED = 5


async def draft_collisions(
    services: Services, project_id: str, request: CollisionsRequest
) -> Draft[JobRow]:
    settings, catalog = services.settings, await services.catalog(project_id)
    entrants = await find_entrants(services, project_id, request.skills)
    lineup = await asyncio.to_thread(line_up, entrants, request)
    requests = [*lineup.pool.requests, *stand_ins(lineup.skills, request.requests_to_write)]
    _check_lineup(lineup, requests)
    trials = len(requests) * len(request.models) * request.repeats
    limits.within(settings, "max_trials", trials, "trial")

    to_write_for = [
        skill
        for (_, skill), each in zip(lineup.listed, lineup.skills, strict=True)
        if each.awaits_requests
    ]
    models = [target.model for target in request.models]
    assistant, auto = models[0], None
    if to_write_for:
        assistant, auto = choose_assistant(request.assistant_model, catalog, now().date(), models)
    run = await _plan(services, catalog, request, lineup, requests)
    run = run.with_plan(assistant_model=assistant)

    asking = await forecast_whole_catalog(run)
    most_cells = _most_second_look_cells(run, settings)
    second_look = replace(
        max(asking, key=lambda each: each.max_calls), times=2 * most_cells * SECOND_LOOK_REPEATS
    )
    room = run.plan.judge_max_output_tokens
    forecasts = [
        *asking,
        second_look.only_if_needed(),
        *(forecast_writing(s, request.requests_to_write, assistant, room) for s in to_write_for),
    ]
    warnings = [*run.program_warnings, *_warnings(run, asking, len(to_write_for), most_cells)]
    estimate = estimate_cost(
        forecasts, request, catalog, settings, cells=run.cells, trials=trials, warnings=warnings
    )
    check_trials(run, forecasts, estimate, settings)
    settled = JobSettings.of(run.plan, auto).model_copy(
        update={
            "skills": lineup.skills,
            "left_out": lineup.left_out,
            "most_second_look_cells": most_cells,
        }
    )

    async def add(db: Transaction, estimate: Estimate) -> JobRow:
        await find_versions(db, project_id, run.plan.competitors)  # In case one was deleted.
        job = await add_job(
            db, project_id, JobType.COLLISIONS, request, settled, estimate, plan=run.plan
        )
        await freeze_inputs(db, job.id, replace(run, cases=lineup.pool.requests))
        return job

    return Draft(estimate, request, add)


def _check_lineup(lineup: Lineup, requests: Sequence[Case]) -> None:
    if len(lineup.skills) < 2:
        reasons = [f"{each.slug} is left out. {each.detail}" for each in lineup.left_out]
        detail = (
            "A collision takes two skills that a model can choose, and the catalog has"
            f" {len(lineup.skills)}."
        )
        raise Invalid("too_few_skills", " ".join([detail, *reasons[:_MOST_NAMED]]))
    if not requests:
        detail = "No skill has a probe or an eval prompt. Add some, or have requests generated."
        raise Invalid("no_cases", detail)


async def _plan(
    services: Services,
    catalog: Catalog,
    request: CollisionsRequest,
    lineup: Lineup,
    requests: Sequence[Case],
) -> PlannedRun:
    """Plan a trigger run of one skill beside the others, and widen it to the whole catalog."""
    skills = [(stored, as_listed(skill)) for stored, skill in lineup.listed]
    (_, first), *others = skills
    # If any request is too large for a workspace, this one is.
    largest = max(requests, key=lambda case: len(repr(case.files)))
    shared = {name: value for name, value in request if name in RunRequest.model_fields}
    as_a_run = RunRequest.model_validate(
        shared
        | {
            "kind": KindName.TRIGGER,
            "skill": {"content": ""},
            "cases": [largest],
            "diagnose": False,
        }
    )
    run = await asyncio.to_thread(
        plan_run, as_a_run, first, [largest], catalog, services.settings, others
    )
    # With no discover arm, it warns only of the programs, and not of how that one skill is listed.
    run = run.with_plan(judge=None, assistant_model=request.models[0].model, arms=[Arm.FORCED])
    run = await with_programs(run, services, catalog)
    run = replace(run, cases=requests, competitors=[skill for _, skill in skills])
    return run.with_plan(
        skill_name="", competitors=[stored for stored, _ in skills], arms=[Arm.DISCOVER]
    )


def _most_second_look_cells(run: PlannedRun, settings: Settings) -> int:
    first_trials = run.cells * run.plan.repeats
    limit = settings.max_trials
    if any(target.subscription for target in run.plan.targets):
        limit = min(limit, settings.subscription_max_trials)
    # The third look may take as many again.
    room = max(0, limit - first_trials) // 2
    trials = min(most_second_look_trials(first_trials, len(run.plan.targets)), room)
    return min(2 * run.cells, trials // SECOND_LOOK_REPEATS)


def _warnings(
    run: PlannedRun, asking: Sequence[Forecast], without_requests: int, most_cells: int
) -> Iterator[str]:
    if without_requests:
        yield (
            f"Requests will be generated for {count(without_requests, 'skill')} with no probes or"
            " eval prompts. They are model-labelled, and are saved in no suite."
        )
    if most_trials := 2 * most_cells * SECOND_LOOK_REPEATS:
        yield (
            f"A request that leaves a pair in doubt is asked {SECOND_LOOK_REPEATS} more times, and"
            f" then {THIRD_LOOK_REPEATS} if need be. That is not in the estimate, and adds at most"
            f" {most_trials:,} trials."
        )
    for model, context_tokens in {t.model: t.context_tokens for t in run.plan.targets}.items():
        sizes = (
            call.prompt.tokens for each in asking if each.model == model for call in each.calls
        )
        if context_tokens and min(sizes, default=0) > context_tokens:
            yield f"The catalog may not fit the context of {model}, so its trials may go ungraded."


async def carry_out_collisions(work: ActiveWork[JobRow]) -> Collisions:
    job = work.row
    request = CollisionsRequest.model_validate(job.request)
    run = await load_planned_job(work.services, job)
    if job.last_event == 0:
        # Settled once, by the first worker, so that every trial has the same tools.
        run = await with_shell(run, work.services.sandbox)
        work.recorder.change(plan=run.plan)
    announce_grid(work.recorder, run.cases, run.plan.targets, run.plan.arms)
    await generate_requests(
        work, run.competitors, RequestPool(run.cases), request.requests_to_write
    )

    lanes = await start_trials(work, run.plan)
    run = lanes.run
    first_trials = run.cells * run.plan.repeats
    if not job.progress.finished:
        _set_total(work, first_trials)  # Fewer requests may have been generated than were planned.
    await lanes.make_all(run.trials())

    most_cells, repeats = job.settings.most_second_look_cells, run.plan.repeats
    trials = await _load_trials(work, run)
    in_doubt = await asyncio.to_thread(trials.cells_in_doubt, most_cells)
    total = first_trials + len(in_doubt) * SECOND_LOOK_REPEATS
    await _look_again(work, lanes, in_doubt, repeats, SECOND_LOOK_REPEATS, total)

    trials = await _load_trials(work, run)
    most_cells = most_third_look_cells(most_cells, len(in_doubt))
    suspect = await asyncio.to_thread(trials.cells_still_suspect, most_cells)
    total += len(suspect) * THIRD_LOOK_REPEATS
    await _look_again(
        work, lanes, suspect, repeats + SECOND_LOOK_REPEATS, THIRD_LOOK_REPEATS, total
    )

    trials = await _load_trials(work, run)
    return await asyncio.to_thread(report_collisions, run, trials, job.settings, job.error)


async def _look_again(
    work: ActiveWork[JobRow], lanes: TrialLanes, cells: set[Cell], after: int, more: int, total: int
) -> None:
    """Make `more` repeats of the cells, numbered as they would be in a longer grid."""
    if not work.row.error and total > work.row.progress.total:
        _set_total(work, total)
    longer = lanes.run.with_plan(repeats=after + more).trials() if cells else ()
    await lanes.make_all(
        trial
        for trial in longer
        if trial.repeat > after and (trial.case.key, trial.target.label) in cells
    )


def _set_total(work: ActiveWork[JobRow], trials: int) -> None:
    work.recorder.change(progress=work.row.progress.model_copy(update={"total": trials}))


@through_outages
async def _load_trials(work: ActiveWork[JobRow], run: PlannedRun) -> CatalogTrials:
    await work.recorder.commit()
    async with work.services.database.read() as db:
        trials = await load_observations(db, work.row.id, run.cases)
    targets = [target.label for target in run.plan.targets]
    return CatalogTrials(work.row.settings.skills, targets, run.plan.repeats, trials)
