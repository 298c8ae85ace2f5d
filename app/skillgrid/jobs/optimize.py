"""The job that searches for a better description, by ordinary trigger runs."""

import asyncio
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from skillgrid.authoring.optimize import (
    ByCompetitor,
    DescriptionSearch,
    DescriptionWriter,
    harmed,
    split_probes,
)
from skillgrid.authoring.schemas import Candidate, Part
from skillgrid.authoring.suggestions import Proposal, as_suggestions
from skillgrid.cases.case import Case
from skillgrid.execution.lanes import announce_grid
from skillgrid.formats.edits import set_field, with_description
from skillgrid.formats.skill import Skill
from skillgrid.jobs.competitor_requests import (
    CompetitorRequests,
    as_near_misses,
    competitor_checks,
    number_to_write,
    trials_by_competitor,
)
from skillgrid.jobs.own_requests import RequestPool, generate_requests
from skillgrid.jobs.schemas import JobSettings, Optimization, OptimizeRequest
from skillgrid.jobs.steps import StepRunner
from skillgrid.jobs.store import add_job, load_planned_job
from skillgrid.jobs.tables import JobRow
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import JobType, KindName, Role
from skillgrid.kit.text import count, listed
from skillgrid.llm.faults import CallFailed, FaultCode, fault_in_prose
from skillgrid.planning.auto import choose_assistant
from skillgrid.planning.estimate import estimate_run
from skillgrid.planning.forecast import forecast_trials
from skillgrid.planning.history import History, read_history
from skillgrid.planning.listing import check_would_be_read
from skillgrid.planning.plan import PlannedRun
from skillgrid.planning.planner import plan_run, with_judge
from skillgrid.planning.programs import with_programs
from skillgrid.planning.store import freeze_inputs
from skillgrid.planning.subject import find_subject
from skillgrid.runs.requests import RunRequest
from skillgrid.scoring.collision_schemas import CatalogSkill
from skillgrid.scoring.gain import FEWEST_PROBES
from skillgrid.scoring.grid import Observation, group
from skillgrid.scoring.schemas import Conclusion
from skillgrid.services import Services
from skillgrid.spending.forecast import forecast_assistant
from skillgrid.spending.schemas import Estimate
from skillgrid.storage.columns import now
from skillgrid.storage.database import Transaction
from skillgrid.work.active import ActiveWork
from skillgrid.work.intake import Draft

_TOKENS_A_CANDIDATE = 200
_MOST_NAMED = 5
_ADVICE = "Use 20 or more different probes, half of which should trigger it."


async def draft_optimize(
    services: Services, project_id: str, suite_id: str, request: OptimizeRequest
) -> Draft[JobRow]:
    shared = {name: value for name, value in request if name in RunRequest.model_fields}
    as_a_run = RunRequest.model_validate(
        shared | {"kind": KindName.TRIGGER, "suite_id": suite_id, "diagnose": False}
    )
    subject, today = await find_subject(services, project_id, as_a_run), now().date()
    saved = subject.stored
    assert saved is not None
    probes = [case for case in subject.cases if case.should_trigger is not None]
    parts = await asyncio.to_thread(split_probes, probes, subject.skill)
    warnings = _check_parts(parts, len(probes))
    try:
        set_field(subject.skill, "description", "Any.")
    except ValueError as flaw:
        raise Invalid("skill_not_editable", f"No description can be tried, as {flaw}.") from None
    catalog = await services.catalog(project_id)
    run = plan_run(as_a_run, subject.skill, probes, catalog, services.settings, subject.competitors)
    model, auto = choose_assistant(
        request.assistant_model, catalog, today, (target.model for target in request.models)
    )
    run = with_judge(run.with_plan(assistant_model=model), catalog, today)
    run = await with_programs(run, services, catalog)
    warnings += await check_would_be_read(run, services.programs, request.max_chars)
    # At most: the search ends sooner if nothing is left to mend, or nothing beats the original.
    steps = {
        Part.WRITE: request.rounds,
        Part.CHOOSE: 1 + request.rounds * request.candidates,
        Part.FINAL: 2,
    }
    history = await read_history(services, catalog, saved.skill.id, run)
    forecasts = [
        replace(each, times=each.times * times)
        for part, times in steps.items()
        for each in await forecast_trials(run, history, replace(run, cases=parts[part]).trials())
    ]
    rivals = await CompetitorRequests.find(services, run)
    theirs, their_steps = replace(run, cases=rivals.likely_probes(run)), steps[Part.CHOOSE]
    forecasts += [
        replace(each, times=each.times * their_steps)
        for each in await forecast_trials(theirs, History(), theirs.trials())
    ]
    if generating := rivals.forecast_generating(run):
        forecasts += generating
        warnings.append(
            f"The server has no requests of {count(len(generating), 'competitor')}, so harm to them"
            " is measured on model-labelled ones."
        )
    results = {case.key: (case, 0.0) for case in parts[Part.WRITE]}
    call = _writer(run, request).request(run.skill.description, results, [])
    writing = forecast_assistant(model, call, _TOKENS_A_CANDIDATE * request.candidates)
    forecasts.append(replace(writing, times=request.rounds))

    estimate = estimate_run(run, forecasts, request, catalog, services.settings)
    cells = len(run.plan.targets) * sum(len(parts[part]) * times for part, times in steps.items())
    cells += theirs.cells * their_steps
    sized = {
        "cells": cells,
        "trials": cells * request.repeats,
        "warnings": estimate.warnings + warnings,
    }

    async def add(db: Transaction, estimate: Estimate) -> JobRow:
        job = await add_job(
            db,
            project_id,
            JobType.OPTIMIZE,
            request,
            JobSettings.of(run.plan, auto).model_copy(update={"skills": rivals.skills}),
            estimate,
            skill_id=saved.skill.id,
            version=saved.version.number,
            suite_id=suite_id,
            plan=run.plan,
        )
        await freeze_inputs(db, job.id, replace(run, cases=[*run.cases, *rivals.pool.requests]))
        return job

    return Draft(estimate.model_copy(update=sized), request, add)


def _check_parts(parts: Mapping[Part, Sequence[Case]], probes: int) -> list[str]:
    """Refuse probes that are too few to split, and return warnings about the rest."""
    warnings = []
    if repeated := probes - sum(map(len, parts.values())):
        warnings.append(f"Left out as nearly the same as another: {count(repeated, 'probe')}.")
    labels = {part: Counter(case.should_trigger for case in cases) for part, cases in parts.items()}
    if len(parts[Part.FINAL]) < FEWEST_PROBES or any(len(own) < 2 for own in labels.values()):
        raise Invalid(
            "too_few_probes",
            "The probes are split three ways, and each part needs both kinds. The last needs"
            f" {FEWEST_PROBES} for a gain to be told from noise. {' '.join([*warnings, _ADVICE])}",
        )
    if max(labels[Part.FINAL].values()) < FEWEST_PROBES:
        warnings.append(
            f"A gain counts only if {FEWEST_PROBES} or more of the {len(parts[Part.FINAL])} final"
            f" probes improve, which is unlikely with so few. {_ADVICE}"
        )
    return warnings


def _writer(run: PlannedRun, request: OptimizeRequest) -> DescriptionWriter:
    room = run.plan.judge_max_output_tokens + _TOKENS_A_CANDIDATE * request.candidates
    return DescriptionWriter(
        run.skill, request.candidates, request.max_chars, room, run.competitors
    )


async def carry_out_optimize(work: ActiveWork[JobRow]) -> Optimization:
    job = work.row
    request = OptimizeRequest.model_validate(job.request)
    run = await load_planned_job(work.services, job)
    their_keys = {key for each in job.settings.skills for key in each.request_keys}
    probes = [case for case in run.cases if case.key not in their_keys]
    pool = RequestPool(
        (case for case in run.cases if case.key in their_keys), (case.key for case in probes)
    )
    run = replace(run, cases=probes)
    announce_grid(work.recorder, run.cases, run.plan.targets, run.plan.arms)
    parts = await asyncio.to_thread(split_probes, run.cases, run.skill)
    steps = StepRunner(work)

    async def take_step(
        part: str, cases: Sequence[Case], description: str | None
    ) -> tuple[str, Sequence[Observation]]:
        skill = with_description(run.skill, description) if description else run.skill
        step = replace(run, skill=skill, cases=cases)
        step = step.with_plan(repeats=request.repeats, description=description)
        made = await steps.run(step, {"part": part})
        _check_graded(made.trials, made.id)
        return made.id, made.trials

    async def measure(part: Part, description: str | None) -> tuple[str, Sequence[Observation]]:
        return await take_step(part, parts[part], description)

    async def measure_competitors(description: str | None) -> tuple[str | None, ByCompetitor]:
        await generate_requests(work, run.competitors, pool, number_to_write(run), probes)
        if not pool.requests:
            return None, {}
        step_id, trials = await take_step("competitors", as_near_misses(pool.requests), description)
        return step_id, trials_by_competitor(job.settings.skills, trials)

    assistant = work.session(job.settings.assistant_model, Role.ASSISTANT)
    search = DescriptionSearch(_writer(run, request), assistant, measure, measure_competitors)
    try:
        await search.run(request.rounds)
    except CallFailed as failure:
        if not search.tried:
            raise
        work.recorder.change(error=job.error or failure.fault)
    steps.finish()
    return _result(run.skill, search, parts, job.settings.skills, ended_early=job.error is not None)


def _check_graded(trials: Sequence[Observation], run_id: str) -> None:
    """Stop if faults took a whole probe: spared a hard one, a description would look better."""
    for (_, target), own in group(trials, lambda t: (t.case.key, t.target)).items():
        if all(trial.activation_right is None for trial in own):
            name = own[0].fault or FaultCode.UNREADABLE
            detail = f"No trial of {own[0].case_name} on {target} could be graded"
            raise CallFailed(name, f"{detail}, as {fault_in_prose(name)}. See {run_id}.")


def _result(
    skill: Skill,
    search: DescriptionSearch,
    parts: Mapping[Part, Sequence[Case]],
    competitors: Sequence[CatalogSkill],
    *,
    ended_early: bool,
) -> Optimization:
    gain, best = search.gain, search.best
    losers = harmed(gain.by_target) if gain else []
    improved = bool(gain and gain.conclusion is Conclusion.HELPS and not losers)
    if gain:
        found = (
            f"of {count(gain.n, 'final probe')}, {gain.improved} did better with the best candidate"
            f" and {gain.worsened} did worse"
        ) + "".join(f", but it is much worse on {target}" for target in losers)
    elif best.accuracy == 1 and not best.round:
        found = "the description gets every probe for choosing right, so none could beat it"
    elif any(each.takes_more_from for each in search.tried):
        found = "no candidate beat the description without harm to a competitor"
    else:
        found = "no candidate beat the description on the probes for choosing"
    conclusion = "improved" if improved else "no_measurable_gain"
    if ended_early and not gain:
        conclusion, found = "unfinished", "the search ended before any gain could be measured"
    checks = []
    if (before := search.on_competitors.get(skill.description)) is not None:
        after = search.on_competitors.get(best.description, {}) if best.round else {}
        checks = competitor_checks(skill.name, competitors, before, after)
    summary = " ".join(
        [
            f"{conclusion.replace('_', ' ').capitalize()}: {found}.",
            *_about_competitors(search.tried, competitors, improved=improved),
        ]
    )
    proposals = []
    if improved:
        edit = set_field(skill, "description", best.description)
        proposals.append(Proposal("edit", None, summary, [edit]))
    return Optimization(
        conclusion=conclusion,
        summary=summary,
        description=best.description if improved else skill.description,
        gain=gain,
        candidates=search.tried,
        parts={part: [case.key for case in cases] for part, cases in parts.items()},
        suggestions=as_suggestions(skill, proposals),
        warnings=search.notes,
        competitors=checks,
    )


def _about_competitors(
    tried: Sequence[Candidate], competitors: Sequence[CatalogSkill], *, improved: bool
) -> Iterator[str]:
    if improved and (keys := {key for each in competitors for key in each.request_keys}):
        yield f"It takes no more of the competitors' own requests ({len(keys):,} were asked)."
    if improved and (unasked := [each.name for each in competitors if each.error]):
        yield (
            f"Harm to {listed(unasked, _MOST_NAMED)} is not measured, as no requests could be"
            " generated."
        )
    if greedy := [each for each in tried if each.takes_more_from]:
        losers = dict.fromkeys(name for each in greedy for name in each.takes_more_from)
        yield (
            f"Passed over for taking more requests from {listed(losers, _MOST_NAMED)}:"
            f" {count(len(greedy), 'candidate')}."
        )
