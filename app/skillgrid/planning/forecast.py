"""The calls that a run is expected to make, found by rehearsing it with no model."""

import asyncio
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.attempts.attempt import Attempt
from skillgrid.attempts.clients.base import call
from skillgrid.attempts.workspace.schemas import CommandResult
from skillgrid.attempts.workspace.tree import Tree
from skillgrid.authoring.diagnose import TrialExcerpt, diagnosis_request, worst_excerpts
from skillgrid.kit.terms import Arm, Ending, Role
from skillgrid.llm.messages import Message, Reply, Request, ToolCall, likely_tokens
from skillgrid.planning.assembly import agent_for, assignment_for, grader_for, judge_for
from skillgrid.planning.copies import ReusedTrial, in_groups
from skillgrid.planning.plan import PlannedRun, PlannedTrial
from skillgrid.runs.schemas import Resampling
from skillgrid.runs.tables import TrialRow
from skillgrid.scoring.confirmation import repeats_for
from skillgrid.scoring.schemas import Change, Flip
from skillgrid.spending.forecast import ExpectedCall, Forecast, forecast_assistant

# The length of replies cannot be known beforehand. The budget allows for being wrong.
_ANSWER_TOKENS = 700
_TOOL_CALL_TOKENS = 80
_VERDICT_TOKENS = 300
_DIAGNOSIS_TOKENS = 700
_FILLER = "word" * _ANSWER_TOKENS
_WORK = [
    [call("list_files", path=".")],
    *([call("write_file", path=name, content=_FILLER)] for name in ("first", "second")),
    [call("read_file", path="first")],
]


@dataclass
class _StandIn:
    """A model that makes the given rounds of tool calls, and then answers."""

    rounds: list[list[ToolCall]]
    calls: list[ExpectedCall] = field(default_factory=list)

    async def __call__(self, request: Request, /) -> Reply:
        message: Message = {"role": "assistant", "content": _FILLER}
        tokens = likely_tokens(_FILLER)
        if self.rounds:
            calls = [{"id": call.id, "function": dict(call)} for call in self.rounds.pop(0)]
            message = {"role": "assistant", "tool_calls": calls}
            tokens = max(_TOOL_CALL_TOKENS, likely_tokens(json.dumps(calls)))
        self.calls.append(ExpectedCall.of(request, tokens))
        return Reply(message=message, finish="complete")


async def _stand_in_shell(*_: object) -> CommandResult:
    return CommandResult(exit_code=0, output="", seconds=0, limits_hit=[], written={})


async def forecast_run(
    db: AsyncSession, run: PlannedRun, reused: Sequence[ReusedTrial], fresh: Iterable[PlannedTrial]
) -> list[Forecast]:
    """Forecast a whole run: its fresh trials, diagnosis, re-sampling and regraded trials."""
    forecasts = await forecast_trials(run, fresh)
    if run.plan.diagnose:
        forecasts.append(forecast_diagnosis(run, run.plan.assistant_model))
    if run.resampling and run.resampling.flips is None:
        worst = run.resampled_trials(_if_all_regress(run, run.resampling))
        forecasts += [each.only_if_needed() for each in await forecast_trials(run, worst)]
    answers = select(TrialRow.id, TrialRow.attempt).filter_by(ending=Ending.ANSWERED)
    for by_source in in_groups([each for each in reused if each.grade_again]):
        for source_id, attempt in await db.execute(answers.where(TrialRow.id.in_(by_source))):
            if attempt:
                forecasts.append(forecast_verdict(run, by_source[source_id].trial, attempt))
    return forecasts


def _if_all_regress(run: PlannedRun, resampling: Resampling) -> Resampling:
    labels = {target.label for target in resampling.base_targets}
    flips = [
        Flip(case_key=t.case.key, target=t.target.label, arm=t.arm, change=Change.REGRESSED)
        for t in run.trials()
        if t.repeat == 1 and t.arm is not Arm.BASELINE and t.target.label in labels
    ]
    return resampling.model_copy(update={"flips": flips, "repeats": repeats_for(len(flips))})


async def forecast_trials(run: PlannedRun, trials: Iterable[PlannedTrial]) -> list[Forecast]:
    rehearsed: dict[object, tuple[Forecast, Forecast]] = {}
    repeats: Counter[tuple[object, str]] = Counter()
    for trial in trials:
        # Targets with the same client are sent the same prompts.
        prompts = (trial.case.key, trial.arm, trial.target.client, trial.side)
        if prompts not in rehearsed:
            rehearsed[prompts] = await _rehearse(run, trial)
            await asyncio.sleep(0)
        repeats[prompts, trial.target.model] += 1
    forecasts = []
    for (key, model), times in repeats.items():
        target, judge = rehearsed[key]
        forecasts += [replace(target, model=model, times=times), replace(judge, times=times)]
    return forecasts


async def _rehearse(run: PlannedRun, trial: PlannedTrial) -> tuple[Forecast, Forecast]:
    """Return the target's forecast and the judge's, from an attempt by a stand-in."""
    agent, assignment = agent_for(trial.target), assignment_for(run, trial)
    outline = agent.outline(assignment)
    rounds = [outline.likely_tool_calls] if outline.likely_tool_calls else []
    if outline.workspace:
        rounds += _WORK
    stand_in = _StandIn(rounds)
    attempt, _ = await agent.attempt(assignment, stand_in, _stand_in_shell)
    return (
        Forecast(trial.target.model, Role.TARGET, stand_in.calls, outline.max_calls),
        forecast_verdict(run, trial, attempt),
    )


def forecast_verdict(run: PlannedRun, trial: PlannedTrial, attempt: Attempt) -> Forecast:
    grader, calls = grader_for(run, trial), []
    if rubric := grader.rubric(attempt):
        judge = judge_for(run, trial)
        # Only the files' size matters here.
        files = {f.path: b"x" * min(f.size_bytes, judge.material_chars) for f in attempt.files}
        tree = Tree([files]) if judge.in_workspace else None
        material = judge.material(rubric, trial.case, attempt, tree)
        request = judge.request(rubric, trial.case, attempt, material)
        calls.append(ExpectedCall.of(request, _VERDICT_TOKENS))
    max_calls = 1 if grader.may_need_judge else 0
    return Forecast(run.plan.judge or "", Role.JUDGE, calls, max_calls)


def forecast_diagnosis(run: PlannedRun, model: str) -> Forecast:
    excerpts = worst_excerpts(
        TrialExcerpt("", "", case.prompt, True, "", None, _FILLER) for case in run.cases
    )
    request = diagnosis_request(run.skill, {}, [], excerpts, run.plan.judge_max_output_tokens)
    return forecast_assistant(model, request, _DIAGNOSIS_TOKENS)
