"""The calls that a run is expected to make, found by rehearsing it with no model."""

import asyncio
import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.attempts.attempt import Attempt
from skillgrid.attempts.clients.base import call
from skillgrid.attempts.workspace.schemas import CommandResult
from skillgrid.attempts.workspace.tree import Tree
from skillgrid.authoring.diagnose import TrialExcerpt, diagnosis_request, worst_excerpts
from skillgrid.authoring.improve import Improver
from skillgrid.authoring.schemas import Theme
from skillgrid.documents.document import Kind, Picture, kind_of
from skillgrid.formats.decoding import as_text
from skillgrid.grading.grade import GRADED_ENDINGS
from skillgrid.grading.shown_files import JudgedFile, ShownFile, files_to_judge
from skillgrid.kit.terms import Arm, Role
from skillgrid.llm.messages import Message, Reply, Request, ToolCall, likely_tokens
from skillgrid.planning.assembly import agent_for, assignment_for, grader_for, judge_for
from skillgrid.planning.copies import ReusedTrial, in_groups
from skillgrid.planning.plan import PlannedRun, PlannedTrial
from skillgrid.runs.tables import TrialRow
from skillgrid.scoring.regression import most_resampled_repeats
from skillgrid.scoring.schemas import Change, Flip
from skillgrid.scoring.until_decided import most_repeats
from skillgrid.spending.forecast import ExpectedCall, Forecast, forecast_assistant

# The length of replies cannot be known beforehand. The budget allows for being wrong.
_ANSWER_TOKENS = 700
_TOOL_CALL_TOKENS = 80
_VERDICT_TOKENS = 300
_DIAGNOSIS_TOKENS = 700
_SUGGESTIONS_TOKENS = 1200
_FILLER = "word" * _ANSWER_TOKENS
_SHORT_FILLER = "word" * _TOOL_CALL_TOKENS
_WORK = [
    [call("list_files", path=".")],
    *([call("write_file", path=name, content=_FILLER)] for name in ("first", "second")),
    [call("read_file", path="first")],
]


@dataclass
class _StandIn:
    """A model that makes the given rounds of tool calls, and then gives each of its answers."""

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
        self.calls.append(ExpectedCall.of(request, tokens))
        return Reply(message=message, finish="complete")


async def _stand_in_shell(*_: object) -> CommandResult:
    return CommandResult(exit_code=0, output="", seconds=0, limits_hit=[], written={})


async def forecast_run(
    db: AsyncSession, run: PlannedRun, reused: Sequence[ReusedTrial], fresh: Iterable[PlannedTrial]
) -> list[Forecast]:
    """Forecast a whole run: its fresh trials, diagnosis, rounds and regraded trials."""
    forecasts = await forecast_trials(run, fresh)
    if run.plan.diagnose:
        forecasts.append(forecast_diagnosis(run, run.plan.assistant_model))
    if run.makes_rounds:
        forecasts += [each.only_if_needed() for each in await _forecast_rounds(run)]
    answers = select(TrialRow.id, TrialRow.attempt).where(TrialRow.ending.in_(GRADED_ENDINGS))
    for by_source in in_groups([each for each in reused if each.grade_again]):
        for source_id, attempt in await db.execute(answers.where(TrialRow.id.in_(by_source))):
            if attempt:
                forecasts.append(forecast_verdict(run, by_source[source_id].trial, attempt))
    return forecasts


async def _forecast_rounds(run: PlannedRun) -> list[Forecast]:
    """Forecast the most that rounds could add to the run."""
    first_repeat = list(islice(run.trials(), run.cells))
    margin = run.plan.margin
    if run.resampling:
        labels = {target.label for target in run.resampling.base_targets}
        cells = [
            Flip(case_key=t.case.key, target=t.target.label, arm=t.arm, change=Change.REGRESSED)
            for t in first_repeat
            if t.arm is not Arm.BASELINE and t.target.label in labels
        ]
        trials = list(run.resampled_trials(run.resampling.not_begun().with_round(cells)))
        repeats = most_resampled_repeats(len(cells), margin)
    elif run.adds_repeats and margin:
        trials = first_repeat
        tasks = sum(not case.advisory for case in run.cases) * len(run.plan.targets)
        repeats = most_repeats(tasks, margin) - run.plan.repeats
    else:
        return []
    forecasts = await forecast_trials(run, trials)
    return [replace(each, times=each.times * max(0, repeats)) for each in forecasts]


async def forecast_trials(run: PlannedRun, trials: Iterable[PlannedTrial]) -> list[Forecast]:
    rehearsed: dict[object, list[Forecast]] = {}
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
        target, *others = rehearsed[key]
        forecasts += [
            replace(each, times=times) for each in (replace(target, model=model), *others)
        ]
    return forecasts


async def _rehearse(run: PlannedRun, trial: PlannedTrial) -> list[Forecast]:
    """Return the forecasts of the target, the user and the judge, from a stand-in's attempt."""
    agent, assignment = agent_for(trial.target), assignment_for(run, trial)
    outline = agent.outline(assignment)
    rounds = [outline.likely_tool_calls] if outline.likely_tool_calls else []
    if outline.workspace:
        rounds += _WORK
    target = _StandIn(rounds, [f"{_SHORT_FILLER}?", _FILLER] if trial.case.user else [_FILLER])
    user = _StandIn([], [_SHORT_FILLER])
    attempt, _ = await agent.attempt(assignment, target, _stand_in_shell, user)
    return [
        Forecast(trial.target.model, Role.TARGET, target.calls, outline.max_calls),
        Forecast(run.plan.user_model or "", Role.USER, user.calls, assignment.max_user_calls),
        forecast_verdict(run, trial, attempt),
    ]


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
        file, _FILLER if text is None else text, [Picture("", "")] if has_picture else []
    )


def forecast_suggestions(
    run: PlannedRun, model: str, themes: Sequence[Theme], excerpts: Mapping[str, TrialExcerpt]
) -> Forecast:
    request = Improver(run.skill, themes, excerpts).request(run.plan.judge_max_output_tokens)
    return forecast_assistant(model, request, _SUGGESTIONS_TOKENS)


def forecast_diagnosis(run: PlannedRun, model: str) -> Forecast:
    excerpts = worst_excerpts(
        TrialExcerpt("", "", case.prompt, True, "", None, _FILLER) for case in run.cases
    )
    request = diagnosis_request(run.skill, {}, [], excerpts, run.plan.judge_max_output_tokens)
    return forecast_assistant(model, request, _DIAGNOSIS_TOKENS)
