"""What OpenAI's Chat Completions refuses."""

from skillgrid.simulator.exchange import Call, JsonObject
from skillgrid.simulator.models import traits_of
from skillgrid.simulator.rules.openai_common import check_schemas, check_settings
from skillgrid.simulator.rules.request_types import check_shape
from skillgrid.simulator.rules.violation import Violation, check_output_limit
from skillgrid.simulator.signatures import Verifier
from skillgrid.simulator.wires import chat
from skillgrid.simulator.wires.wire import Posted


def admit(posted: Posted, verifier: Verifier) -> Call:
    body = posted.body
    check_shape("chat", body, body.get("model"))
    call = chat.read(posted)
    check_settings(call, body.get("reasoning_effort"))
    check_output_limit(call, "max_completion_tokens", least=1)
    functions = [tool["function"] for tool in body.get("tools", []) if "function" in tool]
    check_schemas(call, functions, body.get("response_format", {}).get("json_schema"))
    _check_parameters(call)
    _check_messages(body["messages"])
    _check_tool_results(body["messages"])
    return call


def _check_parameters(call: Call) -> None:
    traits, body = traits_of(call.model), call.body
    if traits.is_openai_reasoner and body.get("max_tokens") is not None:
        raise Violation(
            "Unsupported parameter: 'max_tokens' is not supported with this model."
            " Use 'max_completion_tokens' instead."
        )
    if call.tools and (
        traits.is_gpt(since=(5, 6)) or (traits.is_gpt(since=(5, 4)) and call.thinks)
    ):
        raise Violation(
            f"Function tools with reasoning_effort are not supported for {call.model} in"
            " /v1/chat/completions. Please use /v1/responses instead."
        )
    if "tool_choice" in body and not call.tools:
        raise Violation("'tool_choice' is only allowed when 'tools' are specified.")
    if body.get("stream_options") and not call.streams:
        raise Violation("'stream_options' is only allowed when 'stream' is enabled.")


def _check_messages(messages: list[JsonObject]) -> None:
    if not messages:
        raise Violation("Invalid 'messages': empty array.")
    for index, message in enumerate(messages):
        for name in ("content", "tool_calls"):
            if message.get(name) == []:
                raise Violation(f"Invalid 'messages[{index}].{name}': empty array.")
        if all(message.get(name) is None for name in ("content", "tool_calls", "refusal")):
            raise Violation(f"Invalid 'messages[{index}].content': expected a string, got null.")


def _check_tool_results(messages: list[JsonObject]) -> None:
    waiting: list[str] = []
    for message in messages:
        if message["role"] != "tool":
            if waiting:
                break
            waiting = [tool_call["id"] for tool_call in message.get("tool_calls", [])]
        elif message["tool_call_id"] in waiting:
            waiting.remove(message["tool_call_id"])
        else:
            raise Violation(
                "Messages with role 'tool' must be a response to a preceding message with"
                f" 'tool_calls': {message['tool_call_id']}"
            )
    if waiting:
        raise Violation(
            "An assistant message with 'tool_calls' must be followed by tool messages responding"
            f" to each 'tool_call_id'. These had none: {', '.join(waiting)}"
        )
