"""A trial's calls, found by playing it through with a stand-in for each model."""

import json
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from skillgrid.attempts.attempt import Attempt
from skillgrid.attempts.clients.base import call
from skillgrid.attempts.workspace.schemas import CommandResult
from skillgrid.attempts.workspace.tree import Tree
from skillgrid.documents.document import Kind, Picture, kind_of
from skillgrid.formats.decoding import as_text
from skillgrid.formats.packages import Packages
from skillgrid.grading.shown_files import JudgedFile, ShownFile, files_to_judge
from skillgrid.kit.terms import Role
from skillgrid.kit.text import likely_tokens
from skillgrid.llm.messages import Message, Reply, Request, ToolCall
from skillgrid.planning.assembly import assignment_for, grader_for, judge_for, loop_for
from skillgrid.planning.pacing import Pacer
from skillgrid.planning.plan import PlannedRun, PlannedTrial
from skillgrid.planning.workspace_needs import workspace_needs
from skillgrid.spending.forecast import ExpectedCall, Forecast, Prompt

# These are assumptions, for a trial with no precedent.
_ANSWER_TOKENS = 700
_TOOL_CALL_TOKENS = 80
_VERDICT_TOKENS = 300
_CALLS_OF_A_TASK = 16
_TOKENS_SAID_A_TURN, _TOKENS_ADDED_A_TURN = 250, 1000
_BYTES_ADDED_A_TURN = 4 * _TOKENS_ADDED_A_TURN

FILLER = "word" * _ANSWER_TOKENS
_SHORT_FILLER = "word" * _TOOL_CALL_TOKENS
_WORK = [
    [call("list_files", path=".")],
    *([call("write_file", path=name, content=FILLER)] for name in ("first", "second")),
    [call("read_file", path="first")],
]


class Rehearsal(NamedTuple):
    target: Forecast
    user: Forecast
    judge: Forecast


@dataclass
class _StandIn:
    """A model that makes the given rounds of tool calls, and then gives each of its answers."""

    pacer: Pacer
    rounds: list[list[ToolCall]]
    answers: list[str]
    """The last is given from then on."""
    calls: list[ExpectedCall] = field(default_factory=list)

    async def __call__(self, request: Request, /) -> Reply:
        message: Message
        if self.rounds:
            calls = [{"id": call.id, "function": dict(call)} for call in self.rounds.pop(0)]
            message = {"role": "assistant", "tool_calls": calls}
            tokens = max(_TOOL_CALL_TOKENS, likely_tokens(json.dumps(calls)))
        else:
            answer = self.answers.pop(0) if self.answers[1:] else self.answers[0]
            message, tokens = {"role": "assistant", "content": answer}, likely_tokens(answer)
        self.calls.append(ExpectedCall.of(request, tokens, calls_tools="tool_calls" in message))
        await self.pacer.give_way()
        return Reply(message=message, finish="complete")


async def _stand_in_shell(*_: object) -> CommandResult:
    return CommandResult(exit_code=0, output="", seconds=0, limits_hit=[], written={})


async def rehearse(run: PlannedRun, trial: PlannedTrial, pacer: Pacer) -> Rehearsal:
    assignment = assignment_for(run, trial)
    conversation = loop_for(trial.target).conversation(assignment, _stand_in_shell)
    outline = conversation.outline()
    rounds = [outline.likely_tool_calls] if outline.likely_tool_calls else []
    works_on_files = outline.workspace is not None and _has_use_for_workspace(run, trial)
    if works_on_files:
        rounds += _WORK
    answers = [f"{_SHORT_FILLER}?", FILLER] if trial.case.user else [FILLER]
    target = _StandIn(pacer, rounds, answers)
    user = _StandIn(pacer, [], [_SHORT_FILLER])
    attempt = await conversation.run(target, user)
    calls = [call.padded(trial.target.program_tokens or 0) for call in target.calls]
    is_task = run.kind.grades_answers and trial.case.should_trigger is not False
    if calls and works_on_files and is_task:
        calls = _lengthened(calls, min(_CALLS_OF_A_TASK, outline.max_calls))
    return Rehearsal(
        Forecast(trial.target.model, Role.TARGET, calls, outline.max_calls),
        Forecast(run.plan.user_model or "", Role.USER, user.calls, assignment.max_user_calls),
        forecast_verdict(run, trial, attempt),
    )


def _has_use_for_workspace(run: PlannedRun, trial: PlannedTrial) -> bool:
    """A run with a program has workspaces whatever its cases are."""
    if run.kind.workspace or not run.plan.has_programs:
        return True
    return bool(workspace_needs(run.kind, run.skill, [trial.case], run.setup, Packages()))


def _lengthened(calls: list[ExpectedCall], length: int) -> list[ExpectedCall]:
    """Return the calls with more turns of work before the last, which would be slow to play."""
    *earlier, last = calls
    while len(earlier) + 1 < length:
        earlier.append(replace(last, output_tokens=_TOKENS_SAID_A_TURN, calls_tools=True))
        last = replace(
            last,
            prompt=Prompt(hash(last.prompt), last.prompt.tokens + _TOKENS_ADDED_A_TURN),
            most_input_tokens=last.most_input_tokens + _BYTES_ADDED_A_TURN,
        )
    return [*earlier, last]


def forecast_verdict(run: PlannedRun, trial: PlannedTrial, attempt: Attempt) -> Forecast:
    grader, calls = grader_for(run, trial), []
    if rubric := grader.rubric(attempt):
        judge = judge_for(run, trial)
        # Only the files' size matters here.
        files = {f.path: b"x" * min(f.size_bytes, judge.material_chars) for f in attempt.files}
        tree = Tree([files]) if judge.in_workspace else None
        sees_images = run.plan.judge_sees_images
        shown = [_likely_shown(f, sees_images) for f in files_to_judge(trial.case, attempt, tree)]
        material = judge.material(rubric, trial.case, attempt, shown)
        request = judge.request(rubric, trial.case, attempt, material)
        calls.append(ExpectedCall.of(request, _VERDICT_TOKENS))
    max_calls = 1 if grader.may_need_judge else 0
    return Forecast(run.plan.judge or "", Role.JUDGE, calls, max_calls)


def _likely_shown(file: JudgedFile, sees_images: bool) -> ShownFile:
    """Return a file as the judge may come to see it, with no document opened."""
    has_picture = sees_images and kind_of(file.path) in (Kind.IMAGE, Kind.PDF)
    text = None if kind_of(file.path) else as_text(file.data)
    return ShownFile(
        file, FILLER if text is None else text, [Picture("", "")] if has_picture else []
    )
