"""Why a signed-in program gave no answer, from what it says of it."""

import re

from skillgrid.attempts.subscription.base import Driver, Exit
from skillgrid.attempts.subscription.events import Failed
from skillgrid.kit.logs import log_redactor
from skillgrid.kit.text import clip, one_line, storable
from skillgrid.llm.causes import cause_of
from skillgrid.llm.faults import Fault, FaultCode

_BY_WORDING = {
    FaultCode.OUT_OF_CREDIT: r"hit your .{0,30}limit|usage limit|out of credits"
    r"|exhausted your .{0,20}(quota|capacity)",
    FaultCode.KEY_REFUSED: r"not logged in|(log|sign) ?in again|token could not be refreshed",
    FaultCode.UNKNOWN_MODEL: r"model.{0,80}(is not supported|was not found|does not exist)",
    FaultCode.CUT_OFF: r"max_output_tokens|token limit",
    FaultCode.CONTENT_FILTERED: r"content_filter|was blocked",
    FaultCode.CONTEXT_EXCEEDED: r"context window",
}
_NOISE = re.compile(r"(?m)\x1b\[[0-9;]*[A-Za-z]|^[^\S\n]+at .*$")


def fault_of(driver: Driver, failed: Failed, ended: Exit) -> Fault:
    title, words = driver.program.title, _shown(failed.words) or last_words(ended)
    worded = (
        code for code, wording in _BY_WORDING.items() if re.search(wording, words, re.IGNORECASE)
    )
    status = failed.status or driver.status_of(ended) or 500
    code = failed.code or next(worded, None) or cause_of(status, None, words).code
    if code is FaultCode.KEY_REFUSED:
        return driver.not_signed_in(f"It says: {words}").fault
    if code is FaultCode.OUT_OF_CREDIT:
        detail = (
            f"{title} has reached the subscription's usage limit. Retry the run when it resets."
        )
        return Fault(code=code, detail=f"{detail} It says: {words}")
    return Fault(code=code, detail=f"{title} gave no answer: {words}")


def last_words(ended: Exit) -> str:
    text = _NOISE.sub("", f"{ended.output}\n{ended.errors}")
    return clip(_shown(text, 10_000)[::-1], 300)[::-1] or "It printed nothing."


def _shown(text: str, longest: int = 400) -> str:
    return clip(log_redactor(one_line(storable(text))), longest)
