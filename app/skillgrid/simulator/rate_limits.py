"""A steady rate limit, refused as each provider refuses."""

import json
import time
from collections import defaultdict, deque
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from math import ceil

from skillgrid.simulator.exchange import Call, Completion, Refusal, Script
from skillgrid.simulator.wires import generate_content


def rate_limited(
    script: Script,
    requests: int,
    seconds: float = 60,
    retry_after: bool = True,
    clock: Callable[[], float] = time.monotonic,
) -> Script:
    """Let each model answer so many requests in any `seconds`. Refused requests do not count.

    Without `retry_after`, a refusal does not say how long to wait.
    """
    admitted: defaultdict[str, deque[float]] = defaultdict(deque)

    def limited(call: Call) -> Completion | Refusal:
        now, times = clock(), admitted[call.model]
        while times and times[0] <= now - seconds:
            times.popleft()
        if len(times) < requests:
            times.append(now)
            return script(call)
        wait_seconds = times[0] + seconds - now if times else seconds
        return _REFUSALS[call.wire](call.model, requests, wait_seconds if retry_after else None)

    return limited


def _openai(model: str, limit: int, wait_seconds: float | None) -> Refusal:
    message = (
        f"Rate limit reached for {model} in organization org-simulated on requests per min (RPM):"
        f" Limit {limit}, Used {limit}, Requested 1."
    )
    headers = {"x-ratelimit-limit-requests": str(limit), "x-ratelimit-remaining-requests": "0"}
    if wait_seconds is not None:
        message += f" Please try again in {wait_seconds:.3f}s."
        headers["retry-after"] = str(ceil(wait_seconds))
        headers["retry-after-ms"] = str(ceil(wait_seconds * 1000))
        headers["x-ratelimit-reset-requests"] = f"{wait_seconds:.3f}s"
    return Refusal(429, message, headers)


def _anthropic(model: str, limit: int, wait_seconds: float | None) -> Refusal:
    message = (
        f"This request would exceed your organization's rate limit of {limit} requests per minute"
        f" (model: {model})."
    )
    headers = {
        "anthropic-ratelimit-requests-limit": str(limit),
        "anthropic-ratelimit-requests-remaining": "0",
    }
    if wait_seconds is not None:
        reset = datetime.now(UTC) + timedelta(seconds=ceil(wait_seconds))
        headers["retry-after"] = str(ceil(wait_seconds))
        headers["anthropic-ratelimit-requests-reset"] = f"{reset:%Y-%m-%dT%H:%M:%SZ}"
    return Refusal(429, message, headers)


def _gemini(model: str, limit: int, wait_seconds: float | None) -> Refusal:
    metric = "generativelanguage.googleapis.com/generate_requests_per_model"
    message = (
        "You exceeded your current quota, please check your plan and billing details.\n"
        f"* Quota exceeded for metric: {metric}, limit: {limit}, model: {model}"
    )
    violation = {
        "quotaMetric": metric,
        "quotaId": "GenerateRequestsPerMinutePerProjectPerModel",
        "quotaValue": str(limit),
    }
    details = [{"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [violation]}]
    if wait_seconds is not None:
        message += f"\nPlease retry in {wait_seconds:.3f}s."
        # Gemini rounds this down, and sends no header.
        delay = f"{int(wait_seconds)}s"
        details.append({"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay})
    body = generate_content.refuse(Refusal(429, message))
    body["error"]["details"] = details
    return Refusal(429, message, raw_body=json.dumps(body))


_REFUSALS = {"openai": _openai, "anthropic": _anthropic, "gemini": _gemini}
