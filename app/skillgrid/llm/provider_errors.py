"""LiteLLM's exceptions, told apart by what Skillgrid should do about them."""

import json
import re
from contextlib import suppress

from skillgrid.kit.redaction import Redactor
from skillgrid.kit.retry_after import retry_after_seconds
from skillgrid.kit.text import clip, one_line, storable
from skillgrid.llm.faults import CallFailed, FaultCode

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
# By name, as LiteLLM and the SDKs under it use three HTTP clients between them.
_NEVER_SENT = {"ConnectError", "ConnectTimeout", "ClientConnectorError"}
_CONNECTION_BROKE = {"TransportError", "ClientError"}
_GATEWAY_GAVE_UP = (502, 504, 524)
# A stale connection or an overloaded proxy fails at once, before any model has worked.
_TOO_SOON_TO_BILL_SECONDS = 5
_WRAPPING = re.compile(
    r"\A(?:(?:litellm\.)?\w*(?:Error|Exception|Timeout)\b[ :-]*)+"
    r"|\. Handle with `litellm.*|\nTraceback \(most recent.*",
    re.DOTALL,
)


def translate(error: Exception, model_name: str, redact: Redactor, seconds: float) -> CallFailed:
    maybe_billed = _maybe_billed(error, seconds)
    code = _code(error)
    if maybe_billed and code is FaultCode.REQUEST_REFUSED:
        code = FaultCode.PROVIDER_ERROR
    # Redacted before it is clipped, or half of an echoed key could survive.
    message = clip(one_line(storable(redact(_provider_message(error)))), 400)
    detail = f"{model_name} {_SUMMARIES[code]}" + (f": {message}" if message else ".")
    return CallFailed(code, detail, _asked_wait_seconds(error), maybe_billed=maybe_billed)


def _maybe_billed(error: Exception, seconds: float) -> bool:
    """Say whether the provider may have billed the call.

    This reads the HTTP client's own exception, since LiteLLM makes statuses up.
    """
    cause: BaseException | None = error
    while cause is not None:
        kinds = {kind.__name__ for kind in type(cause).__mro__}
        if kinds & _NEVER_SENT:
            return False
        if "HTTPStatusError" in kinds:
            status = getattr(getattr(cause, "response", None), "status_code", None)
            return status in _GATEWAY_GAVE_UP and seconds > _TOO_SOON_TO_BILL_SECONDS
        if kinds & _CONNECTION_BROKE:
            return seconds > _TOO_SOON_TO_BILL_SECONDS
        cause = cause.__cause__ or cause.__context__
    # Either LiteLLM refused to send it, or a reply came that it could not read.
    return getattr(error, "status_code", None) not in (400, 401, 403, 404)


def _code(error: Exception) -> FaultCode:
    for code, wording in _BY_WORDING.items():
        if re.search(wording, str(error)):
            return code
    status = getattr(error, "status_code", None) or 500
    refused = 300 <= status < 500
    return _BY_STATUS.get(
        status, FaultCode.REQUEST_REFUSED if refused else FaultCode.PROVIDER_ERROR
    )


def _provider_message(error: Exception) -> str:
    text = _WRAPPING.sub("", str(error))
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        return str(json.loads(text)["error"]["message"])
    return text


def _asked_wait_seconds(error: Exception) -> float | None:
    headers = getattr(error, "litellm_response_headers", None) or {}
    if (seconds := retry_after_seconds(headers.get("retry-after"))) is not None:
        return seconds
    # Gemini puts it in the body.
    delay = re.search(r'"retryDelay":\s*"(\d+(?:\.\d+)?)s"', str(error))
    return float(delay[1]) if delay else None
