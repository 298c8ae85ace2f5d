"""A look at a run's programs before it starts: their versions, their size, and what they list."""

import asyncio
from collections.abc import Iterator
from dataclasses import replace

from skillgrid.attempts.listing import listed_as
from skillgrid.attempts.programs import PROGRAMS
from skillgrid.attempts.programs.base import Program
from skillgrid.attempts.programs.first_request import PROMPT, FirstRequest, first_request
from skillgrid.attempts.programs.runner import ProgramRunner
from skillgrid.attempts.workspace.layers import lay_out
from skillgrid.cases.case import Case
from skillgrid.connections.catalog import Catalog
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import Arm, ListedAs, SkillType
from skillgrid.llm.faults import CallFailed, FaultCode
from skillgrid.planning.assembly import assignment_for, outline_for
from skillgrid.planning.plan import PlannedRun, PlannedTrial
from skillgrid.planning.subscriptions import with_subscriptions
from skillgrid.runs.schemas import Target
from skillgrid.services import Services

# For a program that could not be looked at. None that has been measured sends more.
_ASSUMED_TOKENS = 20_000
_SHOWN = {
    ListedAs.CUT: "shows the model only a part of the description",
    ListedAs.NAME_ONLY: "shows the model the skill's name, and nothing of its description",
    ListedAs.ABSENT: "does not list the skill",
}


async def with_programs(run: PlannedRun, services: Services, catalog: Catalog) -> PlannedRun:
    """Return the run with what this machine's programs are like. Refuse one that cannot start."""
    run = await _with_sandboxed(run, services.programs)
    return await with_subscriptions(run, catalog, services.subscriptions)


async def _with_sandboxed(run: PlannedRun, runner: ProgramRunner) -> PlannedRun:
    base_targets = run.resampling.base_targets if run.resampling else []
    targets = [*run.plan.targets, *base_targets]
    if not any(target.program for target in targets):
        return run
    for target in targets:
        if target.program and not target.subscription:
            await _require(PROGRAMS[target.program], runner)
    looks = await asyncio.gather(*(_look_at(target, run, runner) for target in targets))
    seen, count = [target for target, _ in looks], len(run.plan.targets)
    warnings = list(dict.fromkeys(warning for _, own in looks for warning in own))
    if run.resampling:
        resampling = run.resampling.model_copy(update={"base_targets": seen[count:]})
        run = replace(run, resampling=resampling)
    return replace(run, program_warnings=warnings).with_plan(targets=seen[:count])


async def _require(program: Program, runner: ProgramRunner) -> None:
    try:
        await runner.version(program)
    except CallFailed as failure:
        raise Invalid("program_unavailable", failure.fault.detail) from None


async def _look_at(
    target: Target, run: PlannedRun, runner: ProgramRunner
) -> tuple[Target, list[str]]:
    """Return the target with its program's version and size, and warnings about it."""
    if target.program is None:
        return target, []
    if not run.plan.all_in_workspace:
        raise Invalid(
            "program_needs_workspace",
            f"The reference run used {PROGRAMS[target.program].title}, and this run has no"
            " workspace for it. Use the same program, or another reference.",
        )
    if target.subscription:
        return target, []
    program = PROGRAMS[target.program]
    version = await runner.version(program)
    warnings = list(_support_warnings(program, target, version))
    arm = Arm.DISCOVER if run.skill.type is SkillType.SKILL else Arm.BASELINE
    trial = PlannedTrial(0, 1, Case(prompt=PROMPT, should_trigger=False), arm, target)
    given = assignment_for(run, trial)
    tree, _ = lay_out(given.offer, given.case, given.setup, program.skill_location)
    try:
        request = await first_request(runner, program, target.model, tree.files)
    except CallFailed as failure:
        # Gemini CLI, for one, asks for a newer model in place of some.
        if failure.fault.code is FaultCode.REQUEST_REFUSED:
            raise Invalid("program_call_refused", failure.fault.detail) from None
        tokens = _ASSUMED_TOKENS
        warnings.append(f"On {target.label}, trials may go ungraded. {failure.fault.detail}")
    else:
        imitated_tokens = outline_for(run, trial).first_request.likely_input_tokens
        tokens = max(0, request.likely_tokens - imitated_tokens)
        warnings += _catalog_warnings(program, target, run, request)
    seen = {"program_version": version, "program_tokens": tokens}
    return target.model_copy(update=seen), warnings


def _support_warnings(program: Program, target: Target, version: str | None) -> Iterator[str]:
    if untested := program.version_warning(version):
        yield untested
    if target.unsupported:
        yield (
            f"The maker of {program.title} does not support {target.model} in it. The model may do"
            " worse than in a program that was made for it."
        )


def _catalog_warnings(
    program: Program, target: Target, run: PlannedRun, request: FirstRequest
) -> Iterator[str]:
    if Arm.DISCOVER not in run.plan.arms:
        return
    if not request.catalog:
        yield f"On {target.label}: no catalog of skills was found in what {program.title} sends."
    elif shown := _SHOWN.get(listed_as(run.skill, request.catalog.shown_of(run.skill))):
        yield f"On {target.label}: {program.title} {shown}."
