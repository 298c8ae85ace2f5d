"""The job that searches for a better description, by ordinary trigger runs."""

import asyncio
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from skillgrid.authoring.optimize import DescriptionSearch, DescriptionWriter, harmed, split_probes
from skillgrid.authoring.schemas import Part
from skillgrid.authoring.suggestions import Proposal, as_suggestions
from skillgrid.cases.case import Case
from skillgrid.execution.reporting import load_results
from skillgrid.formats.edits import set_field, with_description
from skillgrid.jobs.drafting import draft_job
from skillgrid.jobs.schemas import Optimization, OptimizeRequest
from skillgrid.jobs.steps import Steps
from skillgrid.jobs.work import Work
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import JobType, KindName
from skillgrid.kit.text import count
from skillgrid.llm.faults import CallFailed, FaultCode
from skillgrid.planning.drafting import Draft
from skillgrid.planning.forecast import forecast, forecast_assistant
from skillgrid.planning.plan import PlannedRun
from skillgrid.planning.planner import pick_assistant, plan_run, with_judge
from skillgrid.planning.subject import find_subject
from skillgrid.runs.requests import RunRequest
from skillgrid.scoring.gain import FEWEST_PROBES
from skillgrid.scoring.grid import Observation, group
from skillgrid.scoring.schemas import Conclusion
from skillgrid.services import Services
from skillgrid.spending.forecast import Forecast
from skillgrid.storage.columns import now

_TOKENS_A_CANDIDATE = 200
_ADVICE = "Use 20 or more different probes, half of which should trigger it."


async def draft_optimize(
    services: Services, project_id: str, suite_id: str, request: OptimizeRequest
) -> Draft:
    shared = {name: value for name, value in request if name in RunRequest.model_fields}
    as_a_run = RunRequest.model_validate(
        shared | {"kind": KindName.TRIGGER, "suite_id": suite_id, "diagnose": False}
    )
    subject, today = await find_subject(services, project_id, as_a_run), now().date()
    assert subject.stored is not None
    probes = [case for case in subject.cases if case.should_trigger is not None]
    parts = await asyncio.to_thread(split_probes, probes, subject.skill)
    warnings = _check_parts(parts, len(probes))
    try:
        set_field(subject.skill, "description", "Any.")
    except ValueError as flaw:
        raise Invalid("skill_not_editable", f"No description can be tried, as {flaw}.") from None
    catalog = await services.catalog(project_id)
    run = plan_run(as_a_run, subject.skill, probes, catalog, services.settings, subject.competitors)
    model = pick_assistant(
        request.assistant_model, catalog, today, (target.model for target in request.models)
    )
    run = with_judge(run.with_plan(assistant_model=model), catalog, today)
    # At most: the search ends sooner if nothing is left to mend, or nothing beats the original.
    steps = {
        Part.WRITE: request.rounds,
        Part.CHOOSE: 1 + request.rounds * request.candidates,
        Part.FINAL: 2,
    }
    forecasts: list[Forecast] = [
        replace(each, times=each.times * times)
        for part, times in steps.items()
        async for each in forecast(run, replace(run, cases=parts[part]).trials())
    ]
    results = {case.key: (case, 0.0) for case in parts[Part.WRITE]}
    call = _writer(run, request).request(run.skill.description, results, [])
    writing = forecast_assistant(run, call, _TOKENS_A_CANDIDATE * request.candidates)
    forecasts.append(replace(writing, times=request.rounds))
    links = {"job_type": JobType.OPTIMIZE, "suite_id": suite_id}
    draft = draft_job(services, catalog, subject.stored, run, request, forecasts, **links)
    cells = len(run.plan.targets) * sum(len(parts[part]) * times for part, times in steps.items())
    sized = {
        "cells": cells,
        "trials": cells * request.repeats,
        "warnings": draft.estimate.warnings + warnings,
    }
    return replace(draft, estimate=draft.estimate.model_copy(update=sized))


def _check_parts(parts: Mapping[Part, Sequence[Case]], probes: int) -> list[str]:
    repeated = probes - sum(map(len, parts.values()))
    left_out = [f"Left out as nearly the same as another: {count(repeated, 'probe')}."] * bool(
        repeated
    )
    labels = {part: Counter(case.should_trigger for case in cases) for part, cases in parts.items()}
    if len(parts[Part.FINAL]) < FEWEST_PROBES or any(len(own) < 2 for own in labels.values()):
        raise Invalid(
            "too_few_probes",
            "The probes are split three ways, and each part needs both kinds. The last needs"
            f" {FEWEST_PROBES} for a gain to be told from noise. {' '.join([*left_out, _ADVICE])}",
        )
    if max(labels[Part.FINAL].values()) < FEWEST_PROBES:
        return [
            *left_out,
            f"A gain counts only if {FEWEST_PROBES} or more of the {len(parts[Part.FINAL])} final"
            f" probes improve, which is unlikely with so few. {_ADVICE}",
        ]
    return left_out


def _writer(run: PlannedRun, request: OptimizeRequest) -> DescriptionWriter:
    room = run.plan.judge_max_output_tokens + _TOKENS_A_CANDIDATE * request.candidates
    return DescriptionWriter(run.skill, request.candidates, request.max_chars, room)


async def conclude_optimize(work: Work) -> Optimization:
    request, run = OptimizeRequest.model_validate(work.job.job_request), work.run
    parts, steps = await asyncio.to_thread(split_probes, run.cases, run.skill), Steps(work)

    async def measure(part: Part, description: str | None) -> tuple[str, Sequence[Observation]]:
        plan = run.plan.model_copy(update={"repeats": request.repeats, "description": description})
        skill = with_description(run.skill, description) if description else run.skill
        step = await steps.take(
            replace(run, plan=plan, skill=skill, cases=parts[part]), {"part": part}
        )
        trials = (await load_results(work.services, step)).trials
        _check_graded(trials, step.id)
        return step.id, trials

    search = DescriptionSearch(_writer(run, request), work.assistant, measure)
    try:
        await search.run(request.rounds)
    except CallFailed as failure:
        if not search.tried:
            raise
        work.recorder.change_run(error=work.job.error or failure.fault)
    if not work.job.error:
        done = work.job.progress
        work.recorder.change_run(progress=done.skipping(done.total - done.finished))
    return _result(work, search, parts)


def _check_graded(trials: Sequence[Observation], run_id: str) -> None:
    """A description that faults spared its hardest probes would look better than it is."""
    for (key, target), own in group(trials, lambda t: (t.case.key, t.target)).items():
        if all(trial.activation_right is None for trial in own):
            code = FaultCode(own[0].fault or FaultCode.UNREADABLE)
            raise CallFailed(
                code, f"No trial of {key} on {target} could be graded ({code}). See {run_id}."
            )


def _result(
    work: Work, search: DescriptionSearch, parts: Mapping[Part, Sequence[Case]]
) -> Optimization:
    skill, gain, best = work.run.skill, search.gain, search.best
    losers = harmed(gain.by_target) if gain else []
    improved = bool(gain and gain.conclusion is Conclusion.HELPS and not losers)
    if gain:
        found = (
            f"of {count(gain.n, 'final probe')}, {gain.improved} did better with the best candidate"
            f" and {gain.worsened} did worse"
        ) + "".join(f", but it is much worse on {target}" for target in losers)
    elif best.accuracy == 1 and not best.round:
        found = "the description gets every `choose` probe right, so none could beat it"
    else:
        found = "no candidate beat the description on the `choose` probes"
    conclusion = "improved" if improved else "no_measurable_gain"
    if work.job.error and not gain:
        conclusion, found = "unfinished", "the search ended before any gain could be measured"
    summary = f"{conclusion.replace('_', ' ').capitalize()}: {found}."
    edits = [set_field(skill, "description", best.description)] if improved else []
    return Optimization(
        conclusion=conclusion,
        summary=summary,
        description=best.description if improved else skill.description,
        gain=gain,
        candidates=search.tried,
        parts={part: [case.key for case in cases] for part, cases in parts.items()},
        suggestions=as_suggestions(skill, [Proposal("edit", None, summary, edits)] * improved),
        warnings=search.notes,
    )
