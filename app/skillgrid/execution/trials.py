"""One trial: attempt, grade, and store each step with its event."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from skillgrid.attempts.attempt import Attempt
from skillgrid.attempts.workspace.schemas import CommandResult, Node
from skillgrid.attempts.workspace.workspace import Workspace
from skillgrid.events.schemas import TrialAnswered, TrialStarted
from skillgrid.execution.closing import TrialCloser
from skillgrid.grading.by_code import CheckContext
from skillgrid.grading.grade import Grader
from skillgrid.grading.judge import Judgement
from skillgrid.kit.terms import Arm, Role, TrialStatus
from skillgrid.llm.caller import ModelSession
from skillgrid.llm.faults import CallFailed, Fault
from skillgrid.planning.assembly import (
    agent_for,
    assignment_for,
    grader_for,
    judge_for,
    outline_for,
)
from skillgrid.planning.plan import PlannedRun, PlannedTrial
from skillgrid.planning.reuse_keys import attempt_key, grade_key
from skillgrid.runs.blobs import load_blobs, save_blobs
from skillgrid.runs.store import trial_id
from skillgrid.runs.tables import TrialRow
from skillgrid.storage.columns import now
from skillgrid.storage.outages import through_outages
from skillgrid.work.active import ActiveWork


class TrialMaker:
    def __init__(self, work: ActiveWork[Any], run: PlannedRun, closer: TrialCloser) -> None:
        self._work = work
        self._recorder = work.recorder
        self._run = run
        self._closer = closer
        self._addresses = work.catalog.addresses(run.model_names)

    async def make(self, trial: PlannedTrial, stored: TrialRow | None) -> None:
        """Finish a trial. `stored` is its row from an earlier worker, or from a parent run."""
        grader = grader_for(self._run, trial)
        row = stored or new_trial(self._work.row.id, trial, grader)
        if row.status is TrialStatus.QUEUED:
            row.status = TrialStatus.ANSWERED if row.attempt else TrialStatus.RUNNING
            self._recorder.save(row)
            self._recorder.emit(TrialStarted(trial_id=row.id, **dict(trial.place)))
        if row.outcome is None:
            if row.attempt:
                attempt = row.attempt
                workspace = await self._restore_workspace(trial, attempt)
            else:
                attempt, workspace = await self._attempt(trial, grader, row)
            await self._grade(trial, grader, attempt, workspace, row)
        self._closer.close(row)

    async def _attempt(
        self, trial: PlannedTrial, grader: Grader, row: TrialRow
    ) -> tuple[Attempt, Workspace | None]:
        session = self._work.caller.session(trial.target.model, Role.TARGET, trial.number)
        shell = self._work.journal.recording_shell(self._shell, trial.number)
        assignment = assignment_for(self._run, trial)
        attempt, workspace = await agent_for(trial.target).attempt(assignment, session, shell)

        _note_attempt(row, attempt, session)
        row.activated = grader.observed_activation(attempt)
        row.attempt_key = attempt_key(self._run, trial, self._addresses)
        if workspace:
            row.shell_ms = round(workspace.shell_seconds * 1000)
            nodes = workspace.tree.nodes
            if contents := {f.digest: nodes[f.path].data for f in attempt.files if f.digest}:
                self._recorder.add_write(partial(save_blobs, self._work.row, contents))
        if attempt.fault is None:
            self._recorder.save(row)
            self._recorder.emit(
                TrialAnswered(
                    trial_id=row.id,
                    **dict(trial.place),
                    activated=row.activated,
                    taken_by=row.taken_by,
                    ending=attempt.ending,
                )
            )
        return attempt, workspace

    @through_outages
    async def _restore_workspace(self, trial: PlannedTrial, attempt: Attempt) -> Workspace | None:
        workspace = outline_for(self._run, trial).workspace
        if workspace:
            async with self._work.services.database.read() as db:
                contents = await load_blobs(db, self._work.row.project_id, attempt.files)
            workspace.tree.restore(attempt.files, contents)
        return workspace

    async def _grade(
        self,
        trial: PlannedTrial,
        grader: Grader,
        attempt: Attempt,
        workspace: Workspace | None,
        row: TrialRow,
    ) -> None:
        judged = await self._judge(trial, grader, attempt, workspace, row)
        context = CheckContext(self._run.skill_of(trial), attempt, workspace, self._shell)
        for name, value in vars(await grader.grade(context, judged)).items():
            setattr(row, name, value)
        row.judge = self._run.plan.judge if isinstance(judged, Judgement) else None
        row.grade_key = grade_key(self._run, trial, self._addresses)

    async def _judge(
        self,
        trial: PlannedTrial,
        grader: Grader,
        attempt: Attempt,
        workspace: Workspace | None,
        row: TrialRow,
    ) -> Judgement | Fault | None:
        row.judge_cost_usd = 0
        rubric = grader.rubric(attempt)
        if not (self._run.plan.judge and rubric):
            return None
        session = self._work.caller.session(self._run.plan.judge, Role.JUDGE, trial.number)
        judge, tree = judge_for(self._run, trial), workspace.tree if workspace else None
        try:
            return await judge.verdict(session, rubric, trial.case, attempt, tree)
        except CallFailed as failure:
            return failure.fault.of(Role.JUDGE)
        finally:
            _note_judging(row, session)

    async def _shell(
        self, command: str, nodes: Mapping[str, Node], seconds: float
    ) -> CommandResult:
        workspace = self._run.plan.workspace
        assert workspace is not None
        async with self._work.caller.interruptible():
            return await self._work.services.sandbox.run(workspace, command, nodes, seconds)


def new_trial(work_id: str, trial: PlannedTrial, grader: Grader) -> TrialRow:
    return TrialRow(
        id=trial_id(work_id, trial.number),
        run_id=work_id,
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


def _note_attempt(row: TrialRow, attempt: Attempt, session: ModelSession) -> None:
    row.status = TrialStatus.ANSWERED
    row.attempt = attempt
    row.attempted_at = now()
    row.ending = attempt.ending
    row.output = attempt.output
    row.taken_by = attempt.taken_by
    row.applied = attempt.applied
    row.limits_hit = attempt.limits_hit
    row.latency_ms = session.total(lambda reply: reply.latency_ms)
    row.input_tokens = session.total(lambda reply: reply.input_tokens)
    row.output_tokens = session.total(lambda reply: reply.output_tokens)
    row.tool_calls = session.total(lambda reply: len(reply.tool_calls))
    row.cost_usd = row.attempt_cost_usd = session.total(lambda reply: reply.cost_usd)
    row.simulated = any(reply.simulated for reply in session.replies)


def _note_judging(row: TrialRow, session: ModelSession) -> None:
    row.judge_cost_usd = session.total(lambda reply: reply.cost_usd)
    if row.judge_cost_usd is None or row.cost_usd is None:
        row.cost_usd = None
    else:
        row.cost_usd += row.judge_cost_usd
    row.simulated |= any(reply.simulated for reply in session.replies)
