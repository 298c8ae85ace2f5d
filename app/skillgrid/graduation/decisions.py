"""The decisions to graduate cases, and to roll them back."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from skillgrid.cases.case import Case
from skillgrid.eval_formats.advisory_patch import with_advisory
from skillgrid.formats.diff import diff_texts
from skillgrid.graduation.schemas import AuditEntry, Decided, DecisionRequest
from skillgrid.graduation.standings import standings
from skillgrid.graduation.tables import AuditRow
from skillgrid.kit.problems import Conflict, Invalid
from skillgrid.kit.terms import Decision
from skillgrid.scoring.graduation_schemas import Standing
from skillgrid.services import Services
from skillgrid.skills.store import find_version
from skillgrid.storage.columns import new_id
from skillgrid.suites import store as suites
from skillgrid.suites.schemas import SuiteSource


async def decide(
    services: Services, project_id: str, suite_id: str, action: Decision, request: DecisionRequest
) -> Decided:
    keys = list(dict.fromkeys(request.case_keys))
    advisory = action is Decision.ROLLBACK
    async with suites.changing(services, project_id) as db:
        suite = await suites.find_suite(db, project_id, suite_id)
        cases = [suites.find_case(suite, key) for key in keys]
        chosen = [s for s in await standings(db, suite, services.settings) if s.case_key in keys]
        if advisory:
            _check_rollback(chosen)
        else:
            _check_graduation(chosen, services.settings.graduation_max_cases)
        name = (await find_version(db, project_id, suite.skill_id)).version.name
        rows = [
            AuditRow(
                id=new_id("audit"),
                project_id=project_id,
                action=action,
                suite_id=suite.id,
                suite_name=suite.name,
                skill_name=name,
                case_key=each.case_key,
                approver=request.approver.strip(),
                reason=request.reason,
                advisory_runs=each.advisory_runs,
                sample_size=each.window.graded_runs,
                false_positives=each.window.false_positives,
                false_positive_rate=each.window.false_positive_rate.value,
                simulated=each.simulated,
            )
            for each in chosen
            # Asking again for a patch that is still to be merged is no second graduation.
            if advisory or not (each.graduated_at and each.case_key in suite.file_keys)
        ]
        db.add_all(rows)
        stored_keys = set(keys) - set(suite.file_keys)
        suite.cases = [
            c.edited(advisory=advisory) if c.key in stored_keys else c for c in suite.cases
        ]
    in_file = [case for case in cases if case.key not in stored_keys]
    patch, by_hand = await asyncio.to_thread(_patch, suite.source, name, in_file, advisory)
    return Decided(entries=list(map(AuditEntry.model_validate, rows)), patch=patch, by_hand=by_hand)


def _check_graduation(chosen: Sequence[Standing], most: int) -> None:
    if len(chosen) > most:
        detail = f"At most {most} cases graduate at a time (SKILLGRID_GRADUATION_MAX_CASES)."
        raise Invalid("too_many_cases", detail)
    if unmet := {each.case_key: each.unmet for each in chosen if each.unmet}:
        reasons = (f"Case {key}: {' '.join(f.detail for f in own)}" for key, own in unmet.items())
        raise Conflict("not_ready", " ".join(reasons), unmet=unmet)


def _check_rollback(chosen: Sequence[Standing]) -> None:
    for each in chosen:
        if each.advisory and not each.graduated_at:
            raise Conflict("already_advisory", f"Case {each.case_key} is advisory already.")


def _patch(
    source: SuiteSource | None, skill_name: str, cases: Sequence[Case], advisory: bool
) -> tuple[str | None, list[str]]:
    path = source.path if source else "its eval file"
    before = (source.text or "") if source else ""
    text = before
    by_hand = []
    for case in cases:
        edited = None
        with suppress(Invalid):
            edited = with_advisory(text, skill_name, case, advisory)
        if edited is None:
            by_hand.append(
                f"In {path}, set advisory to {str(advisory).lower()} for case {case.key}."
            )
        text = edited or text
    # Git ends a name that has a space in it with a tab.
    name = f"{path}\t" if " " in path else path
    return diff_texts(before, text, f"a/{name}", f"b/{name}") or None, by_hand
