"""Loading what the rules in `latest` need to know of one skill."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import JSON, Row, select, type_coerce
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.comparisons.references import BINDING_FAILURES
from skillgrid.graduation.standings import graduation_rules
from skillgrid.graduation.tables import AuditRow
from skillgrid.kit.terms import Decision, RunStatus
from skillgrid.retention.latest import RanCase, SkillNow, SkillRun
from skillgrid.runs.schemas import Plan
from skillgrid.runs.tables import DriftRecordRow, RunCaseRow, RunRow
from skillgrid.schedules.tables import ScheduleRow
from skillgrid.settings import Settings
from skillgrid.skills.tables import SkillRow
from skillgrid.suites.tables import SuiteRow

_RUNS_AT_ONCE = 50
_REPORT = type_coerce(RunRow.report, JSON)


async def load_skill_now(db: AsyncSession, skill: SkillRow, settings: Settings) -> SkillNow:
    suites = (await db.scalars(select(SuiteRow).filter_by(skill_id=skill.id))).all()
    graduations = (
        select(AuditRow)
        .filter_by(project_id=skill.project_id, action=Decision.GRADUATE)
        .where(AuditRow.suite_id.in_([suite.id for suite in suites]))
        .order_by(AuditRow.id)
    )

    def fingerprints() -> dict[tuple[str | None, str], str]:
        return {(suite.id, case.key): case.fingerprint for suite in suites for case in suite.cases}

    return SkillNow(
        skill.current_version,
        await asyncio.to_thread(fingerprints),
        {(each.suite_id, each.case_key): each.created_at for each in await db.scalars(graduations)},
        graduation_rules(settings).watch,
    )


async def load_skill_runs(db: AsyncSession, skill_id: str) -> list[SkillRun]:
    """Return the skill's runs, newest first. They are read a few at a time, to hold nobody up."""
    newest = (
        select(
            RunRow.id,
            RunRow.created_at,
            RunRow.version,
            RunRow.suite_id,
            RunRow.whole_suite,
            RunRow.plan,
            RunRow.git,
            RunRow.status,
            RunRow.origin,
            RunRow.parent_id,
            RunRow.owner_id.label("owner_id"),
            RunRow.simulated,
            _REPORT["pass_rate", "n"].as_integer().label("graded"),
            _REPORT["result"].as_string().label("result"),
            BINDING_FAILURES.label("binding_failures"),
            ScheduleRow.id.label("schedule_id"),
            DriftRecordRow.good_run_id,
        )
        .outerjoin(ScheduleRow, ScheduleRow.id == RunRow.schedule_id)
        .outerjoin(DriftRecordRow, DriftRecordRow.run_id == RunRow.id)
        .where(RunRow.skill_id == skill_id)
        .order_by(RunRow.id.desc())
        .limit(_RUNS_AT_ONCE)
    )
    ran = select(RunCaseRow.run_id, RunCaseRow.key, RunCaseRow.fingerprint, RunCaseRow.advisory)
    runs: list[SkillRun] = []
    # Most runs have the same cases, which are then held once.
    known: dict[RanCase, RanCase] = {}
    query = newest
    while rows := (await db.execute(query)).all():
        cases = defaultdict(list)
        of_these = RunCaseRow.run_id.in_([row.id for row in rows])
        for run_id, key, fingerprint, advisory in await db.execute(ran.where(of_these)):
            case = RanCase(key, fingerprint, advisory)
            cases[run_id].append(known.setdefault(case, case))
        runs += [_skill_run(row, cases[row.id]) for row in rows]
        query = newest.where(RunRow.id < rows[-1].id)
    return runs


def _skill_run(row: Row[*tuple[Any, ...]], cases: Sequence[RanCase]) -> SkillRun:
    plan: Plan = row.plan
    return SkillRun(
        id=row.id,
        created_at=row.created_at,
        version=row.version,
        suite_id=row.suite_id,
        cases=cases,
        whole_suite=row.whole_suite,
        conditions=(
            plan.kind,
            plan.rules_version,
            tuple(plan.arms),
            bool(plan.competitors),
            plan.all_in_workspace,
            plan.has_programs,
        ),
        targets=frozenset(target.label for target in plan.targets),
        judge=plan.judge,
        graded=row.status is RunStatus.COMPLETED and bool(row.graded),
        result=row.result,
        binding_failures=row.binding_failures or 0,
        origin=row.origin,
        parent_id=row.parent_id,
        is_step=row.owner_id is not None,
        simulated=row.simulated,
        in_ci=row.git is not None,
        on_branch=row.git is not None and not row.git.on_default_branch,
        schedule_id=row.schedule_id,
        good_run_id=row.good_run_id,
    )
