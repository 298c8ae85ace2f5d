"""The calls that a run is expected to make, found by rehearsing it with no model."""

import asyncio
import json
from collections import Counter
from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass, field

from skillgrid.attempts.attempt import Attempt
from skillgrid.attempts.clients.base import call
from skillgrid.attempts.workspace.tree import Tree
from skillgrid.authoring.diagnose import TrialExcerpt, diagnosis_request, worst_excerpts
from skillgrid.kit.terms import Role
from skillgrid.llm.messages import Message, Reply, Request, ToolCall, likely_tokens
from skillgrid.planning.plan import PlannedRun, PlannedTrial
from skillgrid.spending.forecast import ExpectedCall, Forecast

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
    """Makes the given rounds of tool calls, then answers."""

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


async def forecast(run: PlannedRun, trials: Iterable[PlannedTrial]) -> AsyncIterator[Forecast]:
    rehearsed: dict[object, tuple[Forecast, Forecast]] = {}
    repeats: Counter[tuple[object, str]] = Counter()
    for trial in trials:
        # Targets with the same client are sent the same prompts.
        script = (trial.case.key, trial.arm, trial.target.client, trial.side)
        if script not in rehearsed:
            rehearsed[script] = await _rehearse(run, trial)
            await asyncio.sleep(0)
        repeats[script, trial.target.model] += 1
    for (key, model), times in repeats.items():
        target, judge = rehearsed[key]
        yield Forecast(model, Role.TARGET, target.calls, target.max_calls, times)
        yield Forecast(judge.model, Role.JUDGE, judge.calls, judge.max_calls, times)


async def _rehearse(run: PlannedRun, trial: PlannedTrial) -> tuple[Forecast, Forecast]:
    conversation = run.conversation(trial)
    work = _WORK if conversation.workspace else []
    stand_in = _StandIn([calls for calls in (conversation.likely_calls, *work) if calls])
    attempt = await conversation.run(stand_in)
    return (
        Forecast(trial.target.model, Role.TARGET, stand_in.calls, conversation.max_turns),
        forecast_verdict(run, trial, attempt),
    )


def forecast_verdict(run: PlannedRun, trial: PlannedTrial, attempt: Attempt) -> Forecast:
    grader, calls = run.grader(trial), []
    if rubric := grader.rubric(attempt):
        judge = run.judge(trial)
        # Only their size matters here.
        tree = Tree(
            [{f.path: b"x" * min(f.size_bytes, judge.material_chars) for f in attempt.files}]
        )
        material = judge.material(rubric, trial.case, attempt, tree if judge.in_workspace else None)
        request = judge.request(rubric, trial.case, attempt, material)
        calls.append(ExpectedCall.of(request, _VERDICT_TOKENS))
    return Forecast(run.plan.judge or "", Role.JUDGE, calls, int(grader.may_need_judge))


def forecast_diagnosis(run: PlannedRun) -> Forecast:
    excerpts = worst_excerpts(
        TrialExcerpt("", "", case.prompt, True, "", None, _FILLER) for case in run.cases
    )
    request = diagnosis_request(run.skill, {}, [], excerpts, run.plan.judge_max_output_tokens)
    return forecast_assistant(run, request, _DIAGNOSIS_TOKENS)


def forecast_assistant(run: PlannedRun, request: Request, output_tokens: int) -> Forecast:
    calls = [ExpectedCall.of(request, output_tokens)]
    return Forecast(run.plan.assistant_model, Role.ASSISTANT, calls, max_calls=1)
