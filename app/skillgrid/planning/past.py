"""Reading what a skill's latest runs used. Every query is bounded, and goes by an index."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import and_, func, or_, select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.authoring.schemas import Diagnosis
from skillgrid.cases.case import Case
from skillgrid.kit.terms import Arm, KindName, Role, Side, TrialStatus
from skillgrid.llm.faults import Fault, FaultCode
from skillgrid.llm.tokens import Tokens
from skillgrid.runs.schemas import Plan
from skillgrid.runs.tables import RunCaseRow, RunRow, TrialRow
from skillgrid.skills.tables import VersionRow
from skillgrid.spending.schemas import Estimate
from skillgrid.storage.columns import now
from skillgrid.work.tables import CallRow

_MOST_RUNS = 20
_MOST_TRIALS = 5000
_MAX_AGE = timedelta(days=90)
# A trial that ends so has used all that it would, and its case is likely to do the same again.
_FAULTS_OF_THE_CASE = {
    FaultCode.TURN_LIMIT,
    FaultCode.TIME_LIMIT,
    FaultCode.CONTEXT_EXCEEDED,
    FaultCode.CUT_OFF,
    FaultCode.CHECK_TIMEOUT,
    FaultCode.CHECK_UNRUNNABLE,
    FaultCode.SHELL_OFF,
    FaultCode.WORKSPACE_OFF,
    FaultCode.MISSING_DEPENDENCY,
    FaultCode.FILE_NOT_SHOWN,
}
_STOPS = {FaultCode.BUDGET_EXHAUSTED, FaultCode.CALL_LIMIT, FaultCode.CANCELLED}


class PastRun(NamedTuple):
    id: str
    project_id: str
    version: int
    skill_digest: str
    plan: Plan
    estimate: Estimate
    diagnosis: Diagnosis | None
    simulated: bool


class PastTrial(NamedTuple):
    run_id: str
    number: int
    case_key: str
    target: str
    arm: Arm
    attempted_at: datetime | None
    fingerprint: str
    """Of its case."""
    typical: bool
    """False if others of its run were stopped or are under way, as the shortest end first."""


@dataclass(frozen=True)
class Usage:
    """The answered calls of one role in one trial."""

    calls: Sequence[Tokens] = ()
    reported: bool = True
    """Whether every one of them has its tokens."""
    cache_reported: bool = True


async def find_runs(db: AsyncSession, skill_id: str, kinds: Collection[KindName]) -> list[PastRun]:
    """Return the skill's latest runs, newest first. A skill, and so a run, is of one project."""
    its_version = and_(VersionRow.skill_id == skill_id, VersionRow.number == RunRow.version)
    query = (
        select(
            RunRow.id,
            RunRow.project_id,
            RunRow.version,
            VersionRow.digest,
            RunRow.plan,
            RunRow.estimate,
            RunRow.diagnosis,
            RunRow.simulated,
        )
        .join(VersionRow, its_version)
        .where(RunRow.skill_id == skill_id, RunRow.kind.in_(kinds))
        # The others are a trim's, whose trials each had a different part of the skill.
        .where(RunRow.owner_id.is_(None) | (RunRow.kind != KindName.CONFORMANCE))
        .where(RunRow.started_at >= now() - _MAX_AGE)
        .order_by(RunRow.id.desc())
        .limit(_MOST_RUNS)
    )
    return [PastRun._make(row) for row in await db.execute(query)]


async def find_trials(db: AsyncSession, run_ids: Collection[str]) -> list[PastTrial]:
    """Return the trials that show what their cases use, newest run first."""
    cases = select(RunCaseRow.run_id, RunCaseRow.key, RunCaseRow.fingerprint)
    found = await db.execute(cases.where(RunCaseRow.run_id.in_(run_ids)))
    fingerprints = {(run_id, key): fingerprint for run_id, key, fingerprint in found}
    query = (
        select(
            TrialRow.run_id,
            TrialRow.number,
            TrialRow.case_key,
            TrialRow.target,
            TrialRow.arm,
            TrialRow.attempted_at,
            TrialRow.status,
            TrialRow.error,
            TrialRow.input_tokens,
        )
        .where(TrialRow.run_id.in_(run_ids), TrialRow.number <= _MOST_TRIALS)
        # For a plain IS NULL, SQLite would take that column's index, and so read every trial.
        .where(func.coalesce(TrialRow.reused_from, "") == "")
        .where(TrialRow.side.is_distinct_from(Side.BASE))
        .order_by(TrialRow.run_id.desc(), TrialRow.number)
        .limit(_MOST_TRIALS)
    )
    rows = (await db.execute(query)).all()
    unfinished_runs = {
        row.run_id
        for row in rows
        if row.status is not TrialStatus.FINISHED or (row.error and row.error.code in _STOPS)
    }
    return [
        PastTrial(
            run_id,
            number,
            key,
            target,
            arm,
            attempted_at,
            fingerprint=fingerprints[run_id, key],
            typical=run_id not in unfinished_runs,
        )
        for run_id, number, key, target, arm, attempted_at, status, fault, input_tokens in rows
        if status is TrialStatus.FINISHED and _shows_its_use(fault, input_tokens)
    ]


def _shows_its_use(fault: Fault | None, input_tokens: int | None) -> bool:
    # With no tokens, its first call was refused, and would cost something if it were not.
    return fault is None or (fault.code in _FAULTS_OF_THE_CASE and bool(input_tokens))


async def load_cases(db: AsyncSession, keys: Mapping[str, Collection[str]]) -> dict[str, Case]:
    """Return, by their fingerprints, the cases that have these keys in each run."""
    if not keys:
        return {}
    wanted = (and_(RunCaseRow.run_id == run, RunCaseRow.key.in_(own)) for run, own in keys.items())
    query = select(RunCaseRow.fingerprint, RunCaseRow.case).where(or_(*wanted))
    return dict((await db.execute(query)).all())


async def load_usage(
    db: AsyncSession, numbers: Mapping[str, Collection[int]]
) -> dict[tuple[str, int, Role], Usage]:
    """Return the usage of the trials that have these numbers in each run."""
    if not numbers:
        return {}
    wanted = (
        and_(CallRow.work_id == run_id, CallRow.trial_number.in_(own))
        for run_id, own in numbers.items()
    )
    query = select(
        CallRow.work_id,
        CallRow.trial_number,
        CallRow.role,
        CallRow.input_tokens,
        CallRow.output_tokens,
        CallRow.cached_input_tokens,
        CallRow.cache_write_tokens,
        CallRow.thinking_tokens,
    )
    counts = defaultdict(list)
    rows = await db.execute(query.where(or_(*wanted), CallRow.answered).order_by(CallRow.turn))
    for run_id, number, role, *tokens in rows:
        counts[run_id or "", number, role].append(tokens)
    return {key: _usage(calls) for key, calls in counts.items()}


def _usage(calls: Sequence[Sequence[int | None]]) -> Usage:
    return Usage(
        calls=[Tokens(*(count or 0 for count in call)) for call in calls],
        reported=all(sent and received is not None for sent, received, *_ in calls),
        cache_reported=all(cached is not None for _, _, cached, *_ in calls),
    )
