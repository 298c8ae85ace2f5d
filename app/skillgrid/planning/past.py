"""Reading what a skill's latest runs used. Every query is bounded, and goes by an index."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import and_, bindparam, func, or_, select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.authoring.schemas import Diagnosis
from skillgrid.cases.case import Case
from skillgrid.formats.skill import Skill
from skillgrid.kit.terms import Arm, KindName, Role, Side, TrialStatus
from skillgrid.llm.faults import Fault, FaultCause, FaultCode
from skillgrid.llm.tokens import Tokens
from skillgrid.runs.schemas import Plan
from skillgrid.runs.tables import RunCaseRow, RunRow, TrialRow
from skillgrid.skills.store import read_and_digest
from skillgrid.skills.tables import FileRow, VersionRow
from skillgrid.spending.schemas import Estimate
from skillgrid.storage.columns import now
from skillgrid.work.tables import CallRow

_MOST_TRIALS = 5000
_MAX_AGE = timedelta(days=90)
# A trial that ends so has used all that it would, and its case is likely to do the same again.
_FAULTS_OF_THE_CASE = {
    FaultCause.TURN_LIMIT,
    FaultCode.TIME_LIMIT,
    FaultCode.CONTEXT_EXCEEDED,
    FaultCode.CUT_OFF,
    FaultCode.CHECK_TIMEOUT,
    FaultCode.CHECK_UNRUNNABLE,
    FaultCode.SHELL_OFF,
    FaultCause.WORKSPACE_OFF,
    FaultCause.MISSING_DEPENDENCY,
    FaultCause.FILE_NOT_SHOWN,
}
_STOPS = {FaultCode.BUDGET_EXHAUSTED, FaultCode.CALL_LIMIT, FaultCode.CANCELLED}


class PastRun(NamedTuple):
    id: str
    version_id: str
    skill_name: str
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


# Every estimate runs these, and building one takes about as long as running it.
_LATEST_RUNS = (
    select(
        RunRow.id,
        VersionRow.id,
        VersionRow.name,
        VersionRow.digest,
        RunRow.plan,
        RunRow.estimate,
        RunRow.diagnosis,
        RunRow.simulated,
    )
    .join(
        VersionRow,
        and_(VersionRow.skill_id == bindparam("skill_id"), VersionRow.number == RunRow.version),
    )
    .where(RunRow.skill_id == bindparam("skill_id"), RunRow.kind.in_(bindparam("kinds")))
    # The others are a trim's, whose trials each had a different part of the skill.
    .where(RunRow.owner_id.is_(None) | (RunRow.kind != KindName.CONFORMANCE))
    .where(RunRow.started_at >= bindparam("since"))
    .order_by(RunRow.id.desc())
    .limit(bindparam("most"))
)
_TRIALS = (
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
    .where(TrialRow.run_id.in_(bindparam("run_ids")), TrialRow.number <= _MOST_TRIALS)
    # For a plain IS NULL, SQLite would take that column's index, and so read every trial.
    .where(func.coalesce(TrialRow.reused_from, "") == "")
    .where(TrialRow.side.is_distinct_from(Side.BASE))
    .order_by(TrialRow.run_id.desc(), TrialRow.number)
    .limit(_MOST_TRIALS)
)
_FINGERPRINTS = select(RunCaseRow.run_id, RunCaseRow.key, RunCaseRow.fingerprint).where(
    RunCaseRow.run_id.in_(bindparam("run_ids"))
)
_FILES = select(FileRow.version_id, FileRow.path, FileRow.content).where(
    FileRow.version_id.in_(bindparam("version_ids"))
)
_ANSWERED_CALLS = (
    select(
        CallRow.work_id,
        CallRow.trial_number,
        CallRow.role,
        CallRow.input_tokens,
        CallRow.output_tokens,
        CallRow.cached_input_tokens,
        CallRow.cache_write_tokens,
        CallRow.thinking_tokens,
    )
    .where(CallRow.work_id.in_(bindparam("run_ids")), CallRow.answered)
    .where(CallRow.trial_number.in_(bindparam("numbers")))
    .order_by(CallRow.turn)
)


async def find_runs(
    db: AsyncSession, skill_id: str, kinds: Sequence[KindName], most: int
) -> list[PastRun]:
    """Return the skill's latest runs, newest first. A skill, and so a run, is of one project."""
    wanted = {"skill_id": skill_id, "kinds": kinds, "since": now() - _MAX_AGE, "most": most}
    return [PastRun._make(row) for row in await db.execute(_LATEST_RUNS, wanted)]


async def find_trials(db: AsyncSession, run_ids: Collection[str]) -> list[PastTrial]:
    """Return the trials that show what their cases use, newest run first."""
    if not (run_ids and (rows := (await db.execute(_TRIALS, {"run_ids": list(run_ids)})).all())):
        return []
    cases = await db.execute(_FINGERPRINTS, {"run_ids": list({row.run_id for row in rows})})
    fingerprints = {(run_id, key): fingerprint for run_id, key, fingerprint in cases}
    unfinished_runs = {
        run_id
        for run_id, *_, status, fault, _ in rows
        if status is not TrialStatus.FINISHED or (fault and fault.code in _STOPS)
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
        # Its cases are gone if the run was deleted between the two queries.
        if (run_id, key) in fingerprints
    ]


def _shows_its_use(fault: Fault | None, input_tokens: int | None) -> bool:
    # With no tokens, its first call was refused, and would cost something if it were not.
    return fault is None or (fault.name in _FAULTS_OF_THE_CASE and bool(input_tokens))


async def load_cases(db: AsyncSession, keys: Mapping[str, Collection[str]]) -> dict[str, Case]:
    """Return, by their fingerprints, the cases that have these keys in each run."""
    if not keys:
        return {}
    wanted = (and_(RunCaseRow.run_id == run, RunCaseRow.key.in_(own)) for run, own in keys.items())
    query = select(RunCaseRow.fingerprint, RunCaseRow.case).where(or_(*wanted))
    return dict((await db.execute(query)).all())


async def load_skills(db: AsyncSession, runs: Collection[PastRun]) -> dict[str, Skill]:
    """Return the versions that these runs had, by their ids, but for any that has been deleted."""
    if not runs:
        return {}
    names = {run.version_id: run.skill_name for run in runs}
    files: defaultdict[str, dict[str, bytes]] = defaultdict(dict)
    for version_id, path, content in await db.execute(_FILES, {"version_ids": list(names)}):
        files[version_id][path] = content
    return await asyncio.to_thread(
        lambda: {each: read_and_digest(own, names[each]) for each, own in files.items()}
    )


async def load_usage(
    db: AsyncSession, numbers: Mapping[str, Collection[int]]
) -> dict[tuple[str, int, Role], Usage]:
    """Return the usage of the trials that have these numbers in each run."""
    if not numbers:
        return {}
    wanted = {"run_ids": list(numbers), "numbers": list(set().union(*numbers.values()))}
    counts = defaultdict(list)
    for run_id, number, role, *tokens in await db.execute(_ANSWERED_CALLS, wanted):
        if run_id and number in numbers[run_id]:
            counts[run_id, number, role].append(tokens)
    return {key: _usage(calls) for key, calls in counts.items()}


def _usage(calls: Sequence[Sequence[int | None]]) -> Usage:
    return Usage(
        calls=[Tokens(*(count or 0 for count in call)) for call in calls],
        reported=all(sent and received is not None for sent, received, *_ in calls),
        cache_reported=all(cached is not None for _, _, cached, *_ in calls),
    )
