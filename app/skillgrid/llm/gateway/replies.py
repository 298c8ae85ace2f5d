"""A 2xx response, made into a Reply."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import httpx

from skillgrid.kit.text import clip, one_line
from skillgrid.llm.faults import Fault
from skillgrid.llm.messages import Message, Reply
from skillgrid.llm.models import Model
from skillgrid.llm.readers.endings import PAUSED, UNREADABLE, bad_ending
from skillgrid.llm.readers.reading import Reading, part, text_at
from skillgrid.llm.replay import kept_message


def reply_from(
    reading: Reading, result: Any, model: Model, output_limit: int, clean: Callable[[str], str]
) -> Reply:
    """Make the reply. `result` is LiteLLM's, or None if it could not read the response."""
    by_litellm = _message_in(result) if reading.parts is None else part("")
    message = kept_message(reading, by_litellm or part(""), output_limit, clean)
    # A turn that is paused at its tool calls goes on with their results, like any other.
    awaits_results = reading.reason == PAUSED and bool(message.get("tool_calls"))
    reason = "tool_use" if awaits_results else reading.reason
    ending = bad_ending(reason) or (None if by_litellm else UNREADABLE)
    fault = None
    if ending:
        cause = ": ".join(filter(None, [reading.reason or "no finish reason", reading.explanation]))
        detail = f"{ending.summary} ({clip(one_line(clean(cause)), 400)})."
        fault = Fault(code=ending.code, detail=detail)
    tokens = reading.tokens
    # Some gateways fill in a zero for a count that they were not given.
    if (
        tokens
        and not tokens.output_tokens
        and (message.get("content") or message.get("tool_calls"))
    ):
        tokens = None
    return Reply(
        message=message,
        finish=ending.finish if ending else "complete",
        fault=fault,
        paused=reason == PAUSED,
        nudgeable=reading.reason == "end_turn" and model.provider == "anthropic",
        commentary=clean(reading.commentary),
        **(asdict(tokens) if tokens else {}),
        cost_usd=model.cost_usd(tokens) if tokens else None,
    )


def litellms_reading(result: Any) -> Reading | None:
    """Return a reading for a format that only LiteLLM knows. It may have guessed the usage."""
    if not getattr(result, "choices", None):
        return None
    choice = result.choices[0]
    fields = getattr(choice, "provider_specific_fields", None) or {}
    return Reading(str(fields.get("native_finish_reason") or choice.finish_reason), tokens=None)


def is_simulated(response: httpx.Response | None, body: Any) -> bool:
    in_headers = response is not None and "x-simulated" in response.headers
    return in_headers or text_at(body, "responseId").startswith("simulated-")


def _message_in(result: Any) -> Message | None:
    choices = getattr(result, "choices", None)
    message: Message | None = choices[0].message.model_dump(exclude_none=True) if choices else None
    return message
