"""LiteLLM's exceptions, told apart by what Skillgrid should do about them."""

import json
import math
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from skillgrid.llm.faults import CallFailed, FaultCode
from skillgrid.text import clip, one_line

_BY_STATUS = {
    401: FaultCode.KEY_REFUSED,
    402: FaultCode.OUT_OF_CREDIT,
    403: FaultCode.KEY_REFUSED,
    404: FaultCode.UNKNOWN_MODEL,
    408: FaultCode.TIMEOUT,
    429: FaultCode.RATE_LIMITED,
}
# Where the status misleads: OpenAI's empty account is a 429, and Gemini's bad key a 400.
_BY_WORDING = {
    FaultCode.OUT_OF_CREDIT: r"insufficient_quota|credit balance is too low"
    r"|OpenAIException - You exceeded your current quota",
    FaultCode.KEY_REFUSED: r"API key not valid|API_KEY_INVALID",
    FaultCode.UNKNOWN_MODEL: r"model_not_found|not a valid model",
    FaultCode.CONTEXT_EXCEEDED: r"ContextWindowExceeded|exceeds the available context",
    FaultCode.CONTENT_FILTERED: r"ContentPolicyViolation",
}
_SUMMARIES = {
    FaultCode.KEY_REFUSED: "refused the key",
    FaultCode.OUT_OF_CREDIT: "has no credit left",
    FaultCode.UNKNOWN_MODEL: "is unknown to its provider",
    FaultCode.TIMEOUT: "timed out",
    FaultCode.RATE_LIMITED: "is rate limited",
    FaultCode.CONTEXT_EXCEEDED: "has too small a context for this conversation",
    FaultCode.CONTENT_FILTERED: "filtered the request",
    FaultCode.REQUEST_REFUSED: "refused the request",
    FaultCode.PROVIDER_ERROR: "failed or could not be reached",
}
_WRAPPING = re.compile(
    r"\A(?:(?:litellm\.)?\w*(?:Error|Exception|Timeout)\b[ :-]*)+"
    r"|\. Handle with `litellm.*|\nTraceback \(most recent.*",
    re.DOTALL,
)


def translate(error: Exception, model_name: str, clean: Callable[[str], str]) -> CallFailed:
    code = _code(error)
    # Cleaned before it is clipped, or half of an echoed key could survive.
    said = clip(one_line(clean(_provider_message(error))), 400)
    detail = f"{model_name} {_SUMMARIES[code]}" + (f": {said}" if said else ".")
    return CallFailed(code, detail, _retry_after_seconds(error))


def _code(error: Exception) -> FaultCode:
    for code, wording in _BY_WORDING.items():
        if re.search(wording, str(error)):
            return code
    status = getattr(error, "status_code", None) or 500
    refused = 400 <= status < 500
    return _BY_STATUS.get(
        status, FaultCode.REQUEST_REFUSED if refused else FaultCode.PROVIDER_ERROR
    )


def _provider_message(error: Exception) -> str:
    text = _WRAPPING.sub("", str(error))
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        return str(json.loads(text)["error"]["message"])
    return text


def _retry_after_seconds(error: Exception) -> float | None:
    headers = getattr(error, "litellm_response_headers", None) or {}
    if header := headers.get("retry-after"):
        with suppress(ValueError):
            return max(0, seconds) if math.isfinite(seconds := float(header)) else None
        with suppress(ValueError, TypeError):
            return max(0, (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds())
    # Gemini puts it in the body.
    delay = re.search(r'"retryDelay":\s*"(\d+(?:\.\d+)?)s"', str(error))
    return float(delay[1]) if delay else None
