"""One trial: attempt, grade, and store each step with its event."""

from collections.abc import Iterable

from skillgrid.attempts.attempt import Attempt
from skillgrid.grading.grade import Grader
from skillgrid.grading.judge import Verdict
from skillgrid.llm.caller import Caller
from skillgrid.llm.faults import CallFailed, Fault
from skillgrid.runs.events import TrialAnswered, TrialFinished, TrialStarted
from skillgrid.runs.plan import PlannedRun, PlannedTrial
from skillgrid.runs.recorder import Recorder
from skillgrid.runs.schemas import Cell
from skillgrid.runs.store import observe
from skillgrid.runs.tables import TrialRow
from skillgrid.scoring.cells import score_cell
from skillgrid.scoring.grid import Observation, group
from skillgrid.storage.columns import new_id
from skillgrid.terms import Arm, Role, TrialStatus


class TrialMaker:
    def __init__(
        self, run: PlannedRun, caller: Caller, recorder: Recorder, finished: Iterable[Observation]
    ) -> None:
        self._run = run
        self._caller = caller
        self._recorder = recorder
        self._cells = group(finished, lambda seen: (seen.case.key, seen.target, seen.arm))

    async def make(self, trial: PlannedTrial, begun: TrialRow | None) -> None:
        """`begun` is the trial as it was left, if it has been started before."""
        grader = self._run.grader(trial)
        row = begun or self._start(trial, grader)
        attempt = row.attempt or await self._attempt(trial, grader, row)
        judged = await self._judge(trial, grader, attempt, row)
        self._finish(trial, grader, attempt, judged, row)

    def _start(self, trial: PlannedTrial, grader: Grader) -> TrialRow:
        row = TrialRow(
            id=new_id("trial"),
            run_id=self._recorder.run.id,
            number=trial.number,
            **dict(trial.place),
            status=TrialStatus.RUNNING,
            activation_source=grader.activation_source if trial.arm is Arm.DISCOVER else None,
            checks=[],
            simulated=False,
            attempt=None,
        )
        self._recorder.save_trial(row)
        self._recorder.emit(TrialStarted(trial_id=row.id, **dict(trial.place)))
        return row

    async def _attempt(self, trial: PlannedTrial, grader: Grader, row: TrialRow) -> Attempt:
        line = self._caller.line(trial.target.model, Role.TARGET, trial.number)
        row.attempt = attempt = await self._run.conversation(trial).hold(line)
        row.status, row.ending, row.output = TrialStatus.ANSWERED, attempt.ending, attempt.output
        row.activated = grader.observed_activation(attempt)
        row.latency_ms = line.total(lambda reply: reply.latency_ms)
        row.input_tokens = line.total(lambda reply: reply.input_tokens)
        row.output_tokens = line.total(lambda reply: reply.output_tokens)
        row.cost_usd = line.total(lambda reply: reply.cost_usd)
        row.simulated = any(reply.simulated for reply in line.replies)
        if attempt.fault is None:
            self._recorder.save_trial(row)
            self._recorder.emit(
                TrialAnswered(
                    trial_id=row.id,
                    **dict(trial.place),
                    activated=row.activated,
                    ending=attempt.ending,
                )
            )
        return attempt

    async def _judge(
        self, trial: PlannedTrial, grader: Grader, attempt: Attempt, row: TrialRow
    ) -> Verdict | Fault | None:
        row.judge_cost_usd = 0
        if not (self._run.plan.judge and (rubric := grader.rubric(attempt))):
            return None
        line = self._caller.line(self._run.plan.judge, Role.JUDGE, trial.number)
        try:
            return await self._run.judge.verdict(line, rubric, trial.case, attempt)
        except CallFailed as failure:
            return failure.fault.of(Role.JUDGE)
        finally:
            row.judge_cost_usd = judge_usd = line.total(lambda reply: reply.cost_usd)
            row.cost_usd = (
                None if judge_usd is None or row.cost_usd is None else row.cost_usd + judge_usd
            )
            row.simulated |= any(reply.simulated for reply in line.replies)

    def _finish(
        self,
        trial: PlannedTrial,
        grader: Grader,
        attempt: Attempt,
        judged: Verdict | Fault | None,
        row: TrialRow,
    ) -> None:
        grade = grader.grade(attempt, judged)
        for name, value in vars(grade).items():
            setattr(row, name, value)
        row.status = TrialStatus.FINISHED
        run = self._recorder.run
        self._recorder.save_trial(row)
        self._recorder.change_run(progress=run.progress.after(grade.outcome), fruitless_leases=0)
        self._recorder.emit(
            TrialFinished(
                trial_id=row.id,
                **dict(trial.place),
                outcome=grade.outcome,
                reason=grade.reason,
                activated=grade.activated,
                adherence=grade.adherence,
                error=grade.error,
                cost_usd=row.cost_usd,
                cell=self._cell_with(trial, row),
                progress=run.progress,
                run_cost_usd=run.spend.cost_usd,
            )
        )

    def _cell_with(self, trial: PlannedTrial, row: TrialRow) -> Cell:
        case, target = trial.case, trial.target
        seen = self._cells[case.key, target.label, trial.arm]
        seen.append(observe(row, case))
        cell = score_cell(case, target.label, trial.arm, seen, self._run.plan.thresholds)
        return Cell(**dict(cell), model=target.model, should_trigger=case.should_trigger)
