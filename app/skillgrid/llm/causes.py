"""Why a provider refused a call: by its error's structure, then its wording, then its status."""

import re
from typing import Any, NamedTuple

from skillgrid.llm.faults import FaultCode
from skillgrid.llm.readers.reading import at, objects_at, text_at


class Cause(NamedTuple):
    code: FaultCode
    summary: str
    """It follows the model's name."""
    advice: str = ""


UNAVAILABLE = Cause(FaultCode.PROVIDER_ERROR, "failed or could not be reached")
BROKEN_OFF = Cause(FaultCode.PROVIDER_ERROR, "broke off before its reply was whole")
OTHER_FORMAT = Cause(
    FaultCode.PROVIDER_ERROR, "sent a reply that is not in its format", "Check its base URL."
)
_BAD_KEY = Cause(
    FaultCode.KEY_REFUSED,
    "refused the key",
    "Check that the key is current and may use this model, or set another.",
)
_BAD_SIGN_IN = Cause(
    FaultCode.KEY_REFUSED,
    "could not be signed in to",
    "Renew the cloud's credentials where the server runs.",
)
_UNKNOWN_MODEL = Cause(
    FaultCode.UNKNOWN_MODEL,
    "is unknown to its provider, or closed to this key",
    "Check the model's name, the base URL and the key's access, or choose another model.",
)
_NO_CREDIT = Cause(
    FaultCode.OUT_OF_CREDIT,
    "has no credit left",
    "Add credit in the provider's billing settings, then retry the run.",
)
_SPEND_LIMIT = Cause(
    FaultCode.OUT_OF_CREDIT,
    "has reached the account's spend limit",
    "Raise the limit in the provider's console or wait for it to reset, then retry the run.",
)
_NO_QUOTA = Cause(
    FaultCode.OUT_OF_CREDIT,
    "has no quota left today, or none on this plan",
    "Move the key to a plan with more quota, choose another model, or retry when the quota resets.",
)
_RATE_LIMIT = Cause(FaultCode.RATE_LIMITED, "is rate limited")
_OVER_A_MINUTES_TOKENS = Cause(
    FaultCode.CONTEXT_EXCEEDED,
    "allows this key fewer tokens a minute than this one request needs",
    "Lower max_output_tokens (for a judge, SKILLGRID_JUDGE_MAX_OUTPUT_TOKENS), shorten the skill"
    " or the case, or have the limit raised.",
)
_TOO_LONG = Cause(FaultCode.CONTEXT_EXCEEDED, "has too small a context for this conversation")
_FILTERED = Cause(FaultCode.CONTENT_FILTERED, "filtered the request")
_REFUSED = Cause(FaultCode.REQUEST_REFUSED, "refused the request")

_BY_LABEL = {
    "enforced_spend_limit_reached": _SPEND_LIMIT,
    "contract_spend_limit_reached": _SPEND_LIMIT,
    "billing_hard_limit_reached": _SPEND_LIMIT,
    "organization_spend_limit_exceeded": _SPEND_LIMIT,
    "project_spend_limit_exceeded": _SPEND_LIMIT,
    "api_key_spend_limit_exceeded": _SPEND_LIMIT,
    "ramp_limit_exceeded": _RATE_LIMIT,
    "insufficient_quota": _NO_CREDIT,
    "credit_balance_exhausted": _NO_CREDIT,
    "billing_not_active": _NO_CREDIT,
    "billing_error": _NO_CREDIT,
    "BILLING_DISABLED": _NO_CREDIT,
    "invalid_api_key": _BAD_KEY,
    "API_KEY_INVALID": _BAD_KEY,
    "model_not_found": _UNKNOWN_MODEL,
    "DeploymentNotFound": _UNKNOWN_MODEL,
    "context_length_exceeded": _TOO_LONG,
    "exceed_context_size_error": _TOO_LONG,
    "request_too_large": _TOO_LONG,
    "content_filter": _FILTERED,
    "content_policy_violation": _FILTERED,
}
_BY_WORDING = {
    _OVER_A_MINUTES_TOKENS: r"request too large.{0,200}per min",
    _SPEND_LIMIT: r"API usage limits|spend(ing)? (limit|cap)",
    _NO_CREDIT: r"credit balance is too low|no credits remaining|credits are depleted"
    r"|insufficient (balance|credits)|insufficient_quota",
    _BAD_KEY: r"API key (not valid|expired)|incorrect API key",
    _BAD_SIGN_IN: r"invalid_grant|invalid_client|unauthorized_client|locate credentials",
    _UNKNOWN_MODEL: r"not a valid model|invalid model\b|model identifier is invalid"
    r"|not have access to (the )?model|must be verified to use the model",
    _TOO_LONG: r"ContextWindowExceeded|exceeds the (available )?context|maximum context length"
    r"|prompt is too long",
    _FILTERED: r"ContentPolicyViolation|(prompt|input) was flagged",
}
_DAILY_OR_NIL = re.compile(r"per[ _-]?day|\blimit:? 0(?![\d.]\d)\b", re.IGNORECASE)
_BY_STATUS = {
    401: _BAD_KEY,
    402: _NO_CREDIT,
    403: _BAD_KEY,
    404: _UNKNOWN_MODEL,
    408: Cause(FaultCode.TIMEOUT, "timed out"),
    429: _RATE_LIMIT,
}


def cause_of(status: int, error: Any, words: str) -> Cause:
    """Return the cause of a refusal, given the error object in its body and all that it says."""
    by_status = _BY_STATUS.get(status, _REFUSED if status < 500 else UNAVAILABLE)
    return _by_structure(error, words) or _by_wording(status, error, words) or by_status


def _by_structure(error: Any, words: str) -> Cause | None:
    details = objects_at(error, "details")
    labels = [
        text_at(error, "details", "error_code"),
        text_at(error, "code"),
        text_at(error, "type"),
        *(text_at(each, "reason") for each in details),
    ]
    if cause := next((_BY_LABEL[label] for label in labels if label in _BY_LABEL), None):
        return cause
    # Gemini words every quota alike, and asks for a short wait even when none would help.
    if quotas := [each for detail in details for each in objects_at(detail, "violations")]:
        names = " ".join(text_at(quota, "quotaId") for quota in quotas)
        is_nil = any(quota.get("quotaValue") in ("0", 0) for quota in quotas)
        if is_nil or _DAILY_OR_NIL.search(f"{names} {words}"):
            return _NO_QUOTA
        return _RATE_LIMIT if "PerMinute" in names else None
    return None


def _by_wording(status: int, error: Any, words: str) -> Cause | None:
    for cause, wording in _BY_WORDING.items():
        if re.search(wording, words, re.IGNORECASE):
            return cause
    if status == 429 and _DAILY_OR_NIL.search(words):
        return _NO_QUOTA
    # Google words a limit by the minute as OpenAI does an empty account. Gateways quote its body.
    is_googles = re.search(
        "RESOURCE_EXHAUSTED|PerMinute|retry in", f"{at(error, 'status')} {words}"
    )
    return _NO_CREDIT if "exceeded your current quota" in words and not is_googles else None
