"""Which of all that a model says is its answer."""

import re
from collections.abc import Iterable, Sequence

from skillgrid.attempts.questions import waits_for_user

EMPTY_REPLY = "The reply was empty: it had no answer and no tool call."
_LONGEST_SIGN_OFF = 200
_ANNOUNCEMENT = re.compile(
    r"(.{0,80}\W)?(let me(?! know)|let's|I.ll|I will|I.m going to|I need to)\b.{0,160}"
    r"|.{0,200}:",
    re.IGNORECASE,
)


def answer_among(replies: Sequence[str]) -> str:
    """Return the last reply, after any earlier one that was the work and not a question."""
    *earlier, last = replies
    is_sign_off = len(last) <= _LONGEST_SIGN_OFF
    work = [each for each in earlier if is_sign_off and not waits_for_user(each)]
    return "\n\n".join([*work, last]).strip() if work else last


def says_its_work(replies: Iterable[str]) -> bool:
    """Say whether the replies hold more than what the model is about to do."""
    return not all(_ANNOUNCEMENT.fullmatch(reply.strip()) for reply in replies)
