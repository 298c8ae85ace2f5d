"""A 2xx response, made into a Reply."""

from collections.abc import Callable
from typing import Any

import httpx

from skillgrid.kit.text import clip, one_line
from skillgrid.llm.caching import cache_marks
from skillgrid.llm.faults import Fault
from skillgrid.llm.messages import Message, Reply, Request
from skillgrid.llm.models import Model
from skillgrid.llm.readers.endings import (
    CALL_MISSING,
    PAUSED,
    UNREADABLE,
    bad_ending,
    promises_a_call,
)
from skillgrid.llm.readers.reading import Reading, part, text_at
from skillgrid.llm.replay import kept_message
from skillgrid.llm.tokens import Tokens

_LONGEST_NAME = 200


def reply_from(
    reading: Reading, result: Any, model: Model, request: Request, clean: Callable[[str], str]
) -> Reply:
    """Make the reply. `result` is LiteLLM's, or None if it could not read the response."""
    by_litellm = _message_in(result) if reading.parts is None else part("")
    output_limit = model.output_limit(request.max_output_tokens)
    message = kept_message(reading, by_litellm or part(""), output_limit, clean)
    # A turn that is paused at its tool calls goes on with their results, like any other.
    awaits_results = reading.reason == PAUSED and bool(message.get("tool_calls"))
    reason = "tool_use" if awaits_results else reading.reason
    ending = bad_ending(reason) or (None if by_litellm else UNREADABLE)
    if not ending and promises_a_call(reason) and _lacks_its_call(message, request):
        ending = CALL_MISSING
    fault = None
    if ending:
        cause = ": ".join(filter(None, [reading.reason or "no finish reason", reading.explanation]))
        detail = f"{ending.summary} ({clip(one_line(clean(cause)), 400)})."
        fault = Fault(code=ending.code, detail=detail)
    tokens = _trusted_tokens(reading, message, model, request)
    return Reply(
        message=message,
        finish=ending.finish if ending else "complete",
        fault=fault,
        paused=reason == PAUSED,
        nudgeable=reading.reason == "end_turn" and model.provider == "anthropic",
        commentary=clean(reading.commentary),
        **(vars(tokens) if tokens else {}),
        cost_usd=model.cost_usd(tokens) if tokens else None,
    )


def litellms_reading(result: Any) -> Reading | None:
    """Return a reading for a format that only LiteLLM knows. It may have guessed the usage."""
    if not getattr(result, "choices", None):
        return None
    choice = result.choices[0]
    fields = getattr(choice, "provider_specific_fields", None) or {}
    return Reading(str(fields.get("native_finish_reason") or choice.finish_reason), tokens=None)


def reported_model(body: Any, clean: Callable[[str], str]) -> str | None:
    """Return the model that the body names. LiteLLM would fill in the one that was asked for."""
    name = text_at(body, "model") or text_at(body, "modelVersion")
    return clip(one_line(clean(name)), _LONGEST_NAME) or None


def is_simulated(response: httpx.Response | None, body: Any) -> bool:
    in_headers = response is not None and "x-simulated" in response.headers
    return in_headers or text_at(body, "responseId").startswith("simulated-")


def _lacks_its_call(message: Message, request: Request) -> bool:
    # A reply schema is at times sent as a tool, whose call is then read as the text.
    return not (message.get("tool_calls") or request.reply_schema)


def _trusted_tokens(
    reading: Reading, message: Message, model: Model, request: Request
) -> Tokens | None:
    tokens, has_output = reading.tokens, message.get("content") or message.get("tool_calls")
    # Some gateways fill in a zero for a count that they were not given.
    if tokens and has_output and not tokens.output_tokens:
        return None
    if reading.lacks_cache_counts and cache_marks(model, request):
        return None
    return tokens


def _message_in(result: Any) -> Message | None:
    choices = getattr(result, "choices", None)
    message: Message | None = choices[0].message.model_dump(exclude_none=True) if choices else None
    return message
