"""One trial: attempt, grade, and store each step with its event."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from skillgrid.attempts.attempt import Attempt
from skillgrid.attempts.workspace.schemas import CommandResult, Node
from skillgrid.cases.case import Case
from skillgrid.events.schemas import TrialAnswered, TrialFinished, TrialStarted
from skillgrid.grading.by_code import CheckContext
from skillgrid.grading.grade import Grader
from skillgrid.grading.judge import Judgement
from skillgrid.kit import metrics
from skillgrid.kit.terms import Arm, Role, TrialStatus
from skillgrid.llm.caller import Caller
from skillgrid.llm.faults import CallFailed, Fault
from skillgrid.planning.plan import PlannedRun, PlannedTrial
from skillgrid.runs.blobs import load_blobs, save_blobs
from skillgrid.runs.schemas import Cell, TrialPlace
from skillgrid.runs.store import observe, trial_id
from skillgrid.runs.tables import TrialRow
from skillgrid.scoring.cells import score_cell
from skillgrid.scoring.grid import Observation, group
from skillgrid.services import Services
from skillgrid.storage.columns import now
from skillgrid.storage.outages import through_outages
from skillgrid.work.journal import RunJournal
from skillgrid.work.recorder import Recorder


def new_trial(run_id: str, trial: PlannedTrial, grader: Grader) -> TrialRow:
    return TrialRow(
        id=trial_id(run_id, trial.number),
        run_id=run_id,
        number=trial.number,
        **dict(trial.place),
        status=TrialStatus.QUEUED,
        activation_source=grader.activation_source if trial.arm is Arm.DISCOVER else None,
        checks=[],
        left_out=[],
        limits_hit=[],
        simulated=False,
        attempt=None,
    )


@dataclass(frozen=True)
class TrialMaker:
    _services: Services
    _run: PlannedRun
    _caller: Caller
    _journal: RunJournal
    _recorder: Recorder
    _closer: "TrialCloser"
    _addresses: Mapping[str, str]

    async def make(self, trial: PlannedTrial, stored: TrialRow | None) -> None:
        """`stored` is the trial as an earlier worker left it, or as a parent run had it."""
        grader = self._run.grader(trial)
        row = stored or new_trial(self._recorder.run.id, trial, grader)
        if row.status is TrialStatus.QUEUED:
            row.status = TrialStatus.ANSWERED if row.attempt else TrialStatus.RUNNING
            self._recorder.save_trial(row)
            self._recorder.emit(TrialStarted(trial_id=row.id, **dict(trial.place)))
        if row.outcome is None:
            attempted = (
                self._restore(trial, row.attempt)
                if row.attempt
                else self._attempt(trial, grader, row)
            )
            judged = await self._judge(trial, grader, scene := await attempted, row)
            for name, value in vars(await grader.grade(scene, judged)).items():
                setattr(row, name, value)
            row.judge = self._run.plan.judge if isinstance(judged, Judgement) else None
            row.grade_key = self._run.grade_key(trial, self._addresses)
        self._closer.close(row)

    async def _shell(
        self, command: str, nodes: Mapping[str, Node], seconds: float
    ) -> CommandResult:
        assert self._run.plan.workspace is not None
        async with self._caller.interruptible():
            return await self._services.sandbox.run(
                self._run.plan.workspace, command, nodes, seconds
            )

    @through_outages
    async def _restore(self, trial: PlannedTrial, attempt: Attempt) -> CheckContext:
        if workspace := self._run.toolbox(trial).workspace:
            async with self._services.database.read() as db:
                contents = await load_blobs(db, self._recorder.run.project_id, attempt.files)
            workspace.tree.restore(attempt.files, contents)
        return CheckContext(self._run.skill_of(trial), attempt, workspace, self._shell)

    async def _attempt(self, trial: PlannedTrial, grader: Grader, row: TrialRow) -> CheckContext:
        line = self._caller.session(trial.target.model, Role.TARGET, trial.number)
        conversation = self._run.conversation(
            trial, self._journal.remembering(self._shell, trial.number)
        )
        row.attempt = attempt = await conversation.run(line)
        if workspace := conversation.workspace:
            nodes, row.shell_ms = workspace.tree.nodes, round(workspace.shell_seconds * 1000)
            if contents := {f.digest: nodes[f.path].data for f in attempt.files if f.digest}:
                self._recorder.add_write(partial(save_blobs, self._recorder.run, contents))
        row.limits_hit, row.applied = attempt.limits_hit, attempt.applied
        row.status, row.ending, row.output = TrialStatus.ANSWERED, attempt.ending, attempt.output
        row.activated, row.taken_by = grader.observed_activation(attempt), attempt.taken_by
        row.latency_ms = line.total(lambda reply: reply.latency_ms)
        row.input_tokens = line.total(lambda reply: reply.input_tokens)
        row.output_tokens = line.total(lambda reply: reply.output_tokens)
        row.tool_calls = line.total(lambda reply: len(reply.tool_calls))
        row.cost_usd = row.attempt_cost_usd = line.total(lambda reply: reply.cost_usd)
        row.attempt_key, row.attempted_at = self._run.attempt_key(trial, self._addresses), now()
        row.simulated = any(reply.simulated for reply in line.replies)
        if attempt.fault is None:
            self._recorder.save_trial(row)
            self._recorder.emit(
                TrialAnswered(
                    trial_id=row.id,
                    **dict(trial.place),
                    activated=row.activated,
                    taken_by=row.taken_by,
                    ending=attempt.ending,
                )
            )
        return CheckContext(self._run.skill_of(trial), attempt, workspace, self._shell)

    async def _judge(
        self, trial: PlannedTrial, grader: Grader, scene: CheckContext, row: TrialRow
    ) -> Judgement | Fault | None:
        attempt, tree = scene.attempt, scene.workspace.tree if scene.workspace else None
        row.judge_cost_usd = 0
        if not (self._run.plan.judge and (rubric := grader.rubric(attempt))):
            return None
        line = self._caller.session(self._run.plan.judge, Role.JUDGE, trial.number)
        try:
            return await self._run.judge(trial).verdict(line, rubric, trial.case, attempt, tree)
        except CallFailed as failure:
            return failure.fault.of(Role.JUDGE)
        finally:
            row.judge_cost_usd = judge_usd = line.total(lambda reply: reply.cost_usd)
            row.cost_usd = (
                None if judge_usd is None or row.cost_usd is None else row.cost_usd + judge_usd
            )
            row.simulated |= any(reply.simulated for reply in line.replies)


class TrialCloser:
    """Stores a graded trial, with the event that shows its cell as it now stands."""

    def __init__(
        self, recorder: Recorder, cases: Iterable[Case], finished: Iterable[Observation]
    ) -> None:
        self._recorder = recorder
        self._cases = {case.key: case for case in cases}
        self._cells: defaultdict[object, list[Observation]] = group(
            finished, lambda seen: (seen.case.key, seen.target, seen.arm, None)
        )

    def finished_in_cell(self, trial: PlannedTrial) -> Sequence[Observation]:
        return self._cells[trial.cell]

    def close(self, row: TrialRow) -> None:
        run, case = self._recorder.run, self._cases[row.case_key]
        seen = self._cells[case.key, row.target, row.arm, row.side]
        seen.append(observe(row, case))
        cell, outcome = (
            score_cell(case, row.target, row.arm, seen, run.plan.thresholds),
            seen[-1].outcome,
        )
        row.status = TrialStatus.FINISHED
        self._recorder.save_trial(row)
        self._recorder.change_run(progress=run.progress.after(outcome), starts_without_progress=0)
        self._recorder.emit(
            TrialFinished(
                trial_id=row.id,
                **dict(TrialPlace.model_validate(row)),
                outcome=outcome,
                reason=row.reason or "",
                activated=row.activated,
                adherence=row.adherence,
                error=row.error,
                cost_usd=row.cost_usd,
                cell=Cell(**dict(cell), model=row.model, should_trigger=case.should_trigger),
                progress=run.progress,
                run_cost_usd=run.spend.cost_usd,
            )
        )
        metrics.TRIALS.labels(outcome).inc()
