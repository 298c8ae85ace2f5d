"""What an experiment has a model write before its first trial, and stores with its job."""

from collections.abc import Sequence
from functools import partial

from skillgrid.authoring.coverage import TOKENS_A_TASK, Bearings, Coverage
from skillgrid.cases.case import Case
from skillgrid.formats.sections import Section
from skillgrid.jobs.schemas import Preparation
from skillgrid.jobs.store import replace_cases
from skillgrid.jobs.tables import JobRow
from skillgrid.llm.faults import CallFailed
from skillgrid.llm.messages import Ask
from skillgrid.scoring.trim.schemas import SectionCoverage
from skillgrid.spending.forecast import Forecast, forecast_assistant
from skillgrid.work.active import ActiveWork


def forecast_coverage(coverage: Coverage, model: str, max_output_tokens: int) -> list[Forecast]:
    requests = coverage.requests(max_output_tokens)
    output_tokens = TOKENS_A_TASK * len(coverage.tasks) // max(1, len(requests))
    return [forecast_assistant(model, request, output_tokens) for request in requests]


async def find_bearings(
    work: ActiveWork[JobRow], ask: Ask, coverage: Coverage
) -> tuple[Bearings, list[str]]:
    """Return which tasks bear on which sections, and a warning if no model could say."""
    try:
        return await coverage.by_model(ask, work.row.settings.max_output_tokens), []
    except CallFailed as failure:
        raise_if_stopped(work)
        warning = (
            "Which sections the tasks bear on is a guess from the words that they share, as the"
            f" model did not say. {failure.fault.detail}"
        )
        return coverage.by_words(), [warning]


def raise_if_stopped(work: ActiveWork[JobRow]) -> None:
    """Raise CallFailed if a call failed because the job itself must end."""
    work.end_if_exhausted()
    work.raise_if_ended()


async def store_preparation(
    work: ActiveWork[JobRow], preparation: Preparation, cases: Sequence[Case] | None = None
) -> Preparation:
    """Store it with any new list of cases, so that a later worker makes the same rounds."""
    job = work.row
    work.recorder.change(settings=job.settings.model_copy(update={"preparation": preparation}))
    if cases is not None:
        work.recorder.add_write(partial(replace_cases, job.id, cases))
    await work.recorder.commit()
    return preparation


def coverage_of(section: Section, bearings: Bearings) -> SectionCoverage:
    return SectionCoverage(
        number=section.number,
        heading=section.heading,
        path=section.path,
        line=section.line,
        tokens=section.tokens,
        case_keys=bearings[section.number],
    )
