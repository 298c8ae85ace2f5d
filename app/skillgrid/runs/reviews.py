"""How far each judge agrees with the reviews of its verdicts."""

from collections import defaultdict

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.kit.terms import Outcome
from skillgrid.runs.schemas import JudgeRecord
from skillgrid.runs.tables import TrialRow
from skillgrid.scoring.stats.agreement import measure_agreement
from skillgrid.work.tables import WorkRow


async def judge_records(db: AsyncSession, project_id: str) -> list[JudgeRecord]:
    reviewed = (
        select(TrialRow)
        .join(WorkRow)
        .where(
            WorkRow.project_id == project_id,
            TrialRow.review.is_not(None),
            TrialRow.judge.is_not(None),
        )
    )
    verdicts = defaultdict(list)
    for trial in await db.scalars(reviewed):
        if trial.judge and trial.review and _decided_by_judge(trial):
            pair = (trial.outcome is Outcome.PASSED, trial.review.outcome is Outcome.PASSED)
            verdicts[trial.judge, trial.simulated].append(pair)
    return [
        JudgeRecord(judge=judge, simulated=simulated, **dict(measure_agreement(pairs)))
        for (judge, simulated), pairs in sorted(verdicts.items())
    ]


def _decided_by_judge(trial: TrialRow) -> bool:
    judged = {check.outcome for check in trial.checks if check.graded_by_judge}
    if trial.outcome is Outcome.FAILED:
        return Outcome.FAILED in judged
    return trial.outcome is Outcome.PASSED and bool(judged)
