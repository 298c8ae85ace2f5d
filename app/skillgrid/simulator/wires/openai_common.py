"""What OpenAI's two wire formats share."""

from skillgrid.simulator.exchange import JsonObject, Refusal
from skillgrid.simulator.models import traits_of
from skillgrid.simulator.wires.wire import Posted

_CODES = {401: "invalid_api_key", 404: "model_not_found", 429: "rate_limit_exceeded"}


def api_key_of(posted: Posted) -> str | None:
    bearer = posted.headers.get("authorization", "").removeprefix("Bearer").strip()
    return bearer or posted.headers.get("api-key")  # Azure's header.


def reasons(model: str, effort: str | None) -> bool:
    traits = traits_of(model)
    return traits.is_openai_reasoner and (effort != "none" if effort else traits.thinks_by_default)


def error_body(refusal: Refusal) -> JsonObject:
    kind = "server_error" if refusal.status >= 500 else "invalid_request_error"
    return {
        "error": {
            "message": refusal.message,
            "type": "requests" if refusal.status == 429 else kind,
            "param": None,
            "code": _CODES.get(refusal.status),
        }
    }
