"""What the checks on a text share, whether the text is the answer or a file."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from skillgrid.cases.checks.base import AttemptView, Evaluation, WrongFormat
from skillgrid.cases.searching import find_paths
from skillgrid.kit.terms import Outcome
from skillgrid.kit.text import clip
from skillgrid.llm.faults import CallFailed, FaultCode

EvaluateText = Callable[[str], Awaitable[Evaluation]]
_MOST_TIMEOUTS = 3


async def evaluate_files(
    context: AttemptView, glob: str, evaluate_text: EvaluateText, *, all_must_pass: bool = False
) -> Evaluation:
    """Evaluate each file that matches. One that passes is enough, unless `all_must_pass`."""
    deciding = Outcome.FAILED if all_must_pass else Outcome.PASSED
    evaluations = []
    timeouts = 0
    for path in await find_paths(glob, context.file_paths):
        try:
            text, gap = await context.read_text(path)
            evaluation = await evaluate_text(text)
            # What was not found may be in the gap.
            if gap and evaluation.outcome is not deciding:
                evaluation = Evaluation.ungraded(gap)
        except WrongFormat as flaw:
            evaluation = Evaluation.of(False, str(flaw))
        except CallFailed as failure:
            evaluation = Evaluation.ungraded(failure.fault)
            if failure.fault.code is FaultCode.CHECK_TIMEOUT:
                timeouts += 1
        if not evaluation.fault:
            evaluation = replace(evaluation, evidence=f"{path}: {evaluation.evidence}")
        evaluations.append(evaluation)
        if evaluation.outcome is deciding or timeouts == _MOST_TIMEOUTS:
            break
    if not evaluations:
        return Evaluation.of(False, f"There is no file {glob}.")
    return min(evaluations, key=lambda each: (each.outcome is not deciding, each.fault is None))


async def evaluate_files_or_answer(
    context: AttemptView, glob: str | None, evaluate_text: EvaluateText
) -> Evaluation:
    """Evaluate the files that match, or the answer if there is no glob."""
    if glob is None:
        return await evaluate_text(context.answer())
    return await evaluate_files(context, glob, evaluate_text)


def evaluate_search(found: str | None, *, negate: bool) -> Evaluation:
    """Turn what a search found, or None for nothing, into a pass or a failure."""
    if found is None:
        return Evaluation.of(negate, "Not found.")
    return Evaluation.of(not negate, f"Found: {clip(found, 200)}")
