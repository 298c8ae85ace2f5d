"""Which of a skill's suites some cases that were put together by hand belong in."""

import asyncio

from skillgrid.cases.case import Case, unused_key
from skillgrid.storage.database import Transaction
from skillgrid.suites.schemas import SuiteChoice
from skillgrid.suites.store import add_suite, suites_of_skill
from skillgrid.suites.tables import SuiteRow

_SETTINGS = ("setup", "packages", "repeats", "kind")


async def suite_for(
    db: Transaction, project_id: str, skill_id: str, wanted: SuiteChoice
) -> SuiteRow:
    """Return the oldest suite that would lose nothing by the change, or else a new, empty one."""
    suites = await suites_of_skill(db, project_id, skill_id)
    for suite in suites if wanted.reuse else []:
        if await asyncio.to_thread(_loses_nothing, suite, wanted):
            return suite
    name = "tasks" if any(case.checks for case in wanted.cases) else "probes"
    taken = {suite.name for suite in suites}
    return await add_suite(db, project_id, skill_id, unused_key(name, taken))


def _loses_nothing(suite: SuiteRow, wanted: SuiteChoice) -> bool:
    if not suite.cases:
        return not (suite.source or suite.setup)
    if any(getattr(suite, name) != getattr(wanted, name) for name in _SETTINGS):
        return False
    stored, given = set(map(_content, suite.cases)), set(map(_content, wanted.cases))
    # Cases that are added to an eval file's suite would run with that file from then on.
    return stored == given if suite.file_keys else stored <= given


def _content(case: Case) -> str:
    return case.model_dump_json(exclude={"key"})
