"""Calls that got no reply, told apart by what Skillgrid should do about them."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import httpx

from skillgrid.kit.redaction import Redactor
from skillgrid.kit.retry_after import retry_after_seconds
from skillgrid.kit.text import clip, one_line, storable
from skillgrid.llm import causes
from skillgrid.llm.causes import Cause, cause_of
from skillgrid.llm.faults import CallFailed
from skillgrid.llm.readers.reading import at, count_at, objects_at, text_at

_LITELLMS_WRAPPING = re.compile(
    r"\A(?:(?:litellm\.)?\w*(?:Error|Exception|Timeout)\b[ :-]*)+"
    r"|\. Handle with `litellm.*|\nTraceback \(most recent.*",
    re.DOTALL,
)
_WAIT_IN_WORDS = re.compile(
    r"(?:try again in|retry in|retry after) (?:(\d{1,6})m(?!s))?(\d{1,9}(?:\.\d+)?) ?(ms|s)",
    re.IGNORECASE,
)
# Whoever says so stopped waiting, and the model may have gone on.
_TIMED_OUT = (408, 499)
_BUSY = (503, 529)
_PROMPT_SECONDS = 5
_MAKERS_FAILURES = ("api_error", "overloaded_error", "server_error", "INTERNAL", "UNAVAILABLE")


@dataclass(frozen=True)
class Failures:
    """The maker of one model's CallFailed. A call is `maybe_billed` unless it is proved not."""

    model_name: str
    secrets: Sequence[str]

    def of_connection(self, error: Exception, *, maybe_billed: bool) -> CallFailed:
        cause = causes.BROKEN_OFF if maybe_billed else causes.UNAVAILABLE
        return self._failure(cause, str(error), maybe_billed=maybe_billed)

    def of_litellm(self, error: Exception, *, may_have_left: bool) -> CallFailed:
        """Read an exception of LiteLLM's, for a call whose request we never saw."""
        status = getattr(error, "status_code", None) or 500
        message = _LITELLMS_WRAPPING.sub("", str(error))
        cause = cause_of(status, None, f"{type(error).__name__} {message}")
        return self._failure(cause, message, maybe_billed=may_have_left and status >= 500)

    def of_status(self, response: httpx.Response, litellms_name: str, seconds: float) -> CallFailed:
        """Read an error status. LiteLLM's name for it tells of wordings that only it knows."""
        status, error = response.status_code, _error_in(response)
        message = _message_of(error) or f"HTTP {status} {response.text}"
        cause = cause_of(status, error, f"{litellms_name} {message}")
        wait_seconds = _asked_wait_seconds(response, error, message)
        maybe_billed = not _was_turned_away(response, error, seconds)
        return self._failure(cause, message, wait_seconds, maybe_billed=maybe_billed)

    def of_unreadable(self, response: httpx.Response | None) -> CallFailed:
        """Read a 2xx that is no reply."""
        text = "" if response is None else response.text.strip()
        body = None if response is None else json_in(response)
        # OpenRouter sends its 200 before the provider behind it has answered.
        if message := _message_of(error := at(body, "error")):
            status = count_at(error, "code") or 500
            is_free = _is_refusal(status) and not (at(body, "usage") or at(body, "choices"))
            cause = cause_of(status, error, message)
            return self._failure(cause, message, maybe_billed=not is_free)
        if body is None and text[:1] in ("", "{"):
            return self._failure(causes.BROKEN_OFF, "", maybe_billed=True)
        return self._failure(causes.OTHER_FORMAT, clip(self._cleaned(text), 100), maybe_billed=True)

    def _failure(
        self,
        cause: Cause,
        message: str,
        wait_seconds: float | None = None,
        *,
        maybe_billed: bool = False,
    ) -> CallFailed:
        # Redacted before it is clipped, or half of an echoed key could survive.
        message = clip(self._cleaned(message), 400)
        detail = f"{self.model_name} {cause.summary}" + (f": {message}" if message else ".")
        if cause.advice:
            detail = f"{detail.removesuffix('.')}. {cause.advice}"
        return CallFailed(
            cause.code,
            detail,
            wait_seconds,
            maybe_billed=maybe_billed,
            would_recur=cause is causes.OTHER_FORMAT,
        )

    def _cleaned(self, text: str) -> str:
        return one_line(storable(Redactor(self.secrets)(text)))


def json_in(response: httpx.Response) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(response.content)
    return None


def _error_in(response: httpx.Response) -> Any:
    body = json_in(response)
    # Google wraps it in a list at times, and Bedrock and vLLM do not wrap it at all.
    return at(body, "error") or at(body, 0, "error") or body


def _message_of(error: Any) -> str:
    return text_at(error, "message") or text_at(error, "Message") or text_at(error)


def _is_refusal(status: int) -> bool:
    return status < 500 and status not in _TIMED_OUT


def _was_turned_away(response: httpx.Response, error: Any, seconds: float) -> bool:
    """Say whether an error status proves that nothing was billed."""
    status = response.status_code
    if status not in (500, *_BUSY):
        return _is_refusal(status)
    # A gateway that fails cannot know what the provider behind it went on to do.
    label = text_at(error, "type") or text_at(error, "status")
    is_makers_own = label in _MAKERS_FAILURES or "x-amzn-errortype" in response.headers
    return is_makers_own or (status in _BUSY and seconds < _PROMPT_SECONDS)


def _asked_wait_seconds(response: httpx.Response, error: Any, message: str) -> float | None:
    if (milliseconds := retry_after_seconds(response.headers.get("retry-after-ms"))) is not None:
        return milliseconds / 1000
    delays = [
        text_at(each, "retryDelay").removesuffix("s") for each in objects_at(error, "details")
    ]
    for asked in (response.headers.get("retry-after"), *delays):
        if (seconds := retry_after_seconds(asked)) is not None:
            return seconds
    if found := _WAIT_IN_WORDS.search(message):
        minutes, amount, unit = found.groups()
        return int(minutes or 0) * 60 + float(amount) / (1000 if unit == "ms" else 1)
    return None
