"""Which suite an eval file goes to, and what it changes there."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.cases.case import Case, unused_key
from skillgrid.eval_formats.reader import SuiteFile
from skillgrid.settings import Settings
from skillgrid.suites.schemas import SuiteSource
from skillgrid.suites.store import take_file
from skillgrid.suites.tables import SuiteRow


async def default_suite_name(db: AsyncSession, skill_id: str, cases: Sequence[Case]) -> str:
    """Return the name of the suite that these cases are plainly a later form of, or a new name."""
    query = select(SuiteRow).filter_by(skill_id=skill_id).order_by(SuiteRow.id)
    suites = (await db.scalars(query)).all()
    has_checks = any(case.checks for case in cases)
    prompts = {case.prompt for case in cases}
    for suite in suites:
        shared = sum(case.prompt in prompts for case in suite.cases)
        same_sort = has_checks == any(case.checks for case in suite.cases)
        if same_sort and suite.cases and shared >= len(suite.cases) / 2:
            return suite.name
    return unused_key("evals" if has_checks else "triggers", {suite.name for suite in suites})


async def fill_suite(
    suite: SuiteRow, file: SuiteFile, path: str | None, settings: Settings, *, from_zip: bool
) -> list[str]:
    """Give the suite the file's cases and settings. Return a warning if cases left the suite."""
    overlays = {case.key: case.setup for case in suite.cases}
    dropped = await take_file(suite, file.cases, settings)
    if from_zip:
        suite.setup = file.setup
    else:  # A bare file can say nothing of the overlays.
        suite.cases = [
            case.model_copy(update={"setup": overlays.get(case.key, {})}) for case in suite.cases
        ]
    suite.packages = file.packages
    suite.repeats = file.repeats
    suite.kind = file.kind
    suite.source = SuiteSource(path=path or file.likely_name, text=file.text)
    if not dropped:
        return []
    return [f"The file does not have these cases, so they left the suite: {', '.join(dropped)}."]
