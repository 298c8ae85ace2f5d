"""The checks that code grades."""

import asyncio
from collections.abc import Sequence

import regex

from skillgrid.grading.checks import Mark
from skillgrid.suites.checks import Check, Contains, Regex
from skillgrid.terms import Outcome
from skillgrid.text import clip

MATCH_SECONDS = 2


async def mark_by_code(checks: Sequence[Check], answer: str) -> dict[int, Mark]:
    """By each check's index. Off the event loop, where a pattern that runs away stalls nothing."""
    return {
        index: await asyncio.to_thread(_mark, check, answer)
        for index, check in enumerate(checks)
        if isinstance(check, Contains | Regex)
    }


def _mark(check: Contains | Regex, answer: str) -> Mark:
    if isinstance(check, Regex):
        pattern = check.pattern
    else:
        pattern = ("" if check.case_sensitive else "(?i)") + regex.escape(check.text)
    try:
        found = regex.search(pattern, answer, timeout=MATCH_SECONDS, concurrent=True)
    except (TimeoutError, MemoryError):
        return Mark(Outcome.UNGRADED, f"The pattern was stopped after {MATCH_SECONDS} s.")
    outcome = Outcome.FAILED if bool(found) == check.negate else Outcome.PASSED
    return Mark(outcome, f"Found: {clip(found[0], 200)}" if found else "Not found.")
