"""One trial: attempt, grade, and store each step with its event."""

from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

from skillgrid.attempts.attempt import Attempt
from skillgrid.attempts.workspace.workspace import Workspace
from skillgrid.events.schemas import TrialAnswered, TrialStarted
from skillgrid.execution.closing import TrialCloser
from skillgrid.execution.equipment import Equipment
from skillgrid.grading.by_code import CheckContext
from skillgrid.grading.contents import TrialDocuments
from skillgrid.grading.grade import Grader
from skillgrid.grading.judge import Judgement
from skillgrid.grading.shown_files import files_to_judge, show_files
from skillgrid.kit.stages import next_stage
from skillgrid.kit.terms import Arm, Role, TrialStatus
from skillgrid.llm.faults import CallFailed, Fault
from skillgrid.llm.messages import Ask
from skillgrid.llm.session import ModelSession
from skillgrid.planning.assembly import (
    agent_for,
    assignment_for,
    grader_for,
    judge_for,
    outline_for,
)
from skillgrid.planning.packages import packages_for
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
        self._planned = run
        self._closer = closer
        self._equipment = Equipment(work, run.plan)
        self._addresses = work.catalog.addresses(run.model_names)

    @property
    def _run(self) -> PlannedRun:
        """The run, with the judge that it has now."""
        if self._planned.plan.auto_judge != self._work.row.plan.auto_judge:
            self._planned = replace(self._planned, plan=self._work.row.plan)
        return self._planned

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
            await next_stage()
            await self._grade(trial, grader, attempt, workspace, row)
        self._closer.close(row)
        self._work.journal.forget_trial(trial.number)

    async def _attempt(
        self, trial: PlannedTrial, grader: Grader, row: TrialRow
    ) -> tuple[Attempt, Workspace | None]:
        work, assignment = self._work, assignment_for(self._run, trial)
        target = work.session(trial.target.model, Role.TARGET, trial.number)
        user = work.session(self._run.plan.user_model or "", Role.USER, trial.number)
        ask: Ask = target
        if not trial.target.subscription:
            ask = self._equipment.once_installed(assignment.packages, target)
        shell = self._equipment.shell(assignment.packages)
        shell = self._work.journal.recording_shell(shell, trial.number)
        start_program = partial(self._equipment.start_program, assignment.packages)
        agent = agent_for(trial.target, start_program, work.services.subscriptions)
        in_sandbox = trial.target.program and not trial.target.subscription
        asking = self._equipment.outlasting_a_stop(ask) if in_sandbox else nullcontext(ask)
        async with asking as ask:
            attempt, workspace = await agent.attempt(assignment, ask, shell, user)

        _note_attempt(row, attempt, target)
        if trial.target.subscription:  # Even if it was stopped before any reply.
            row.cost_usd = row.attempt_cost_usd = None
        _add_cost(row, user)
        row.activated = grader.observed_activation(attempt)
        # A program that has updated itself since the run was planned is not the one in its plan.
        if attempt.program_version == trial.target.program_version:
            row.attempt_key = attempt_key(self._run, trial, self._addresses)
        if workspace:
            row.shell_ms = round(workspace.shell_seconds * 1000)
            nodes = workspace.tree.nodes
            if contents := {f.digest: nodes[f.path].data for f in attempt.files if f.digest}:
                self._recorder.add_write(partial(save_blobs, self._work.row, contents))
        if attempt.fault is None:
            self._recorder.save(row)
            work.journal.forget_trial(trial.number)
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
        skill = self._run.skill_of(trial)
        shell = self._equipment.shell(packages_for(self._run.plan, skill))
        documents = TrialDocuments(self._equipment.read_document)
        tokens = row.input_tokens and row.input_tokens + (row.output_tokens or 0)
        context = CheckContext(skill, trial.case, attempt, documents, workspace, shell, tokens)
        judged = await self._judge(trial, grader, context, row)
        for name, value in vars(await grader.grade(context, judged, self._work.stopper)).items():
            setattr(row, name, value)
        row.judge = self._run.plan.judge if isinstance(judged, Judgement) else None
        row.grade_key = grade_key(self._run, trial, self._addresses)

    async def _judge(
        self, trial: PlannedTrial, grader: Grader, context: CheckContext, row: TrialRow
    ) -> Judgement | Fault | None:
        plan, attempt = self._run.plan, context.attempt
        row.judge_cost_usd, row.reported_judge = 0, None
        rubric = grader.rubric(attempt)
        if not (plan.judge and rubric):
            return None
        session = self._work.session(plan.judge, Role.JUDGE, trial.number)
        judge = judge_for(self._run, trial)
        tree = context.workspace.tree if context.workspace else None
        files = files_to_judge(trial.case, attempt, tree)
        try:
            shown = await show_files(files, context.documents, sees_images=plan.judge_sees_images)
            return await judge.verdict(session, rubric, trial.case, attempt, shown)
        except CallFailed as failure:
            return failure.fault.of(Role.JUDGE)
        finally:
            row.judge_cost_usd = session.total(lambda reply: reply.cost_usd)
            row.reported_judge = _reported_model(session)
            _add_cost(row, session)


def new_trial(work_id: str, trial: PlannedTrial, grader: Grader) -> TrialRow:
    return TrialRow(
        id=trial_id(work_id, trial.number),
        run_id=work_id,
        number=trial.number,
        **dict(trial.place),
        status=TrialStatus.QUEUED,
        program=trial.target.program,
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
    row.missing = attempt.missing
    row.taken_by = attempt.taken_by
    row.listed_as = attempt.listed_as
    row.program_version = attempt.program_version
    row.reported_model = _reported_model(session)
    row.applied = attempt.applied
    row.limits_hit = attempt.limits_hit
    row.latency_ms = session.total(lambda reply: reply.latency_ms)
    row.input_tokens = session.total(lambda reply: reply.input_tokens)
    row.output_tokens = session.total(lambda reply: reply.output_tokens)
    row.tool_calls = session.total(lambda reply: len(reply.tool_calls))
    row.cost_usd = row.attempt_cost_usd = session.total(lambda reply: reply.cost_usd)
    row.simulated = any(reply.simulated for reply in session.replies)


def _reported_model(session: ModelSession) -> str | None:
    return next(filter(None, (reply.reported_model for reply in reversed(session.replies))), None)


def _add_cost(row: TrialRow, session: ModelSession) -> None:
    cost_usd = session.total(lambda reply: reply.cost_usd)
    if cost_usd is None or row.cost_usd is None:
        row.cost_usd = None
    else:
        row.cost_usd += cost_usd
    row.simulated |= any(reply.simulated for reply in session.replies)
