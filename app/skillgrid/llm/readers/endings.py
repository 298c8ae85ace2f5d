"""What each provider's finish reasons mean. Only those known to be good make an answer."""

from typing import NamedTuple

from skillgrid.llm.faults import FaultCode
from skillgrid.llm.messages import Finish


class BadEnding(NamedTuple):
    finish: Finish
    code: FaultCode
    summary: str


PAUSED = "pause_turn"
UNREADABLE = BadEnding("broken", FaultCode.PROVIDER_ERROR, "The reply could not be read")
CALL_MISSING = BadEnding("broken", FaultCode.PROVIDER_ERROR, "The reply's tool call is missing")

_FOR_A_CALL = ("tool_calls", "function_call", "tool_use", "tool_call")
_GOOD = (
    *_FOR_A_CALL,
    "stop",  # Chat Completions, Gemini and Ollama
    *("end_turn", "stop_sequence"),  # Anthropic and Bedrock
    "completed",  # Responses
    "complete",  # Cohere
    *("eos", "eos_token"),  # Together and Hugging Face's servers
)
_UNKNOWN = BadEnding(
    "broken", FaultCode.PROVIDER_ERROR, "The reply did not end in a way known to be good"
)
_REASONS = {
    BadEnding("cut_off", FaultCode.CUT_OFF, "The token limit cut the reply off"): (
        "length max_tokens max_output_tokens continuation"
    ),
    BadEnding("filtered", FaultCode.CONTENT_FILTERED, "The model refused to answer"): "refusal",
    BadEnding("filtered", FaultCode.CONTENT_FILTERED, "The provider's filter stopped the reply"): (
        "content_filter content_filtered guardrail_intervened error_toxic sensitive prompt_blocked"
        " safety recitation language blocklist prohibited_content spii escalation model_armor"
        " image_safety image_prohibited_content image_recitation"
    ),
    BadEnding("broken", FaultCode.CONTEXT_EXCEEDED, "The model's context ran out"): (
        "model_context_window_exceeded model_length"
    ),
    BadEnding("broken", FaultCode.UNREADABLE, "The provider could not keep to the schema"): (
        "schema_enforcement_failed"
    ),
    BadEnding("broken", FaultCode.PROVIDER_ERROR, "The provider rejected the model's tool call"): (
        "malformed_function_call malformed_tool_use unexpected_tool_call too_many_tool_calls"
        " missing_thought_signature"
    ),
    BadEnding(
        "broken", FaultCode.PROVIDER_ERROR, "The provider failed partway through the reply"
    ): (
        "error failed abort cancelled timeout network_error insufficient_system_resource other"
        " malformed_response malformed_model_output"
    ),
    BadEnding("broken", FaultCode.PROVIDER_ERROR, "The provider kept pausing the turn"): PAUSED,
    BadEnding(
        "broken",
        FaultCode.KEY_REFUSED,
        "The provider has disabled the account. Appeal to the provider, or use another key",
    ): "pup_limited_disabled",
}
_BAD = {reason: ending for ending, reasons in _REASONS.items() for reason in reasons.split()}


def bad_ending(reason: str) -> BadEnding | None:
    """Return what is wrong with a reply that ended for this reason, or None if it is good."""
    return None if reason.lower() in _GOOD else _BAD.get(reason.lower(), _UNKNOWN)


def promises_a_call(reason: str) -> bool:
    return reason.lower() in _FOR_A_CALL
