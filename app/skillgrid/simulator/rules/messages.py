"""What Anthropic's Messages refuses."""

from itertools import groupby, pairwise

from skillgrid.simulator.exchange import Call, JsonObject
from skillgrid.simulator.models import traits_of
from skillgrid.simulator.rules.request_types import check_shape
from skillgrid.simulator.rules.schemas import check_for_anthropic
from skillgrid.simulator.rules.violation import (
    Violation,
    check_key,
    check_names,
    check_output_limit,
    check_range,
)
from skillgrid.simulator.signatures import Verifier, is_sealed_with
from skillgrid.simulator.wires import messages
from skillgrid.simulator.wires.wire import Posted, parts_of

_MOST_CACHE_MARKS = 4
_LEAST_THINKING_BUDGET = 1024


def admit(posted: Posted, verifier: Verifier) -> Call:
    body = posted.body
    is_beta = "anthropic-beta" in posted.headers or posted.query.get("beta") == "true"
    check_shape("beta_messages" if is_beta else "messages", body, body.get("model"))
    call = messages.read(posted)
    check_key(call, 401)
    if "anthropic-version" not in posted.headers:
        raise Violation("anthropic-version: header is required")
    check_output_limit(call, "max_tokens", least=0)
    check_range(body, "temperature", 1)
    _check_content(body)
    turns = _turns(body)
    _check_tool_results(turns)
    _check_cache_marks(call)
    _check_tools(body.get("tools", []))
    if traits_of(call.model).is_claude():
        _check_sampling(call)
        _check_thinking_settings(call)
        _check_thinking_blocks(turns, verifier)
        _check_claude_features(call, turns)
    return call


def _turns(body: JsonObject) -> list[JsonObject]:
    """Return the conversation as the API reads it, with neighbours of one role joined."""
    said = [message for message in body["messages"] if message["role"] != "system"]
    return [
        {"role": role, "content": [part for each in run for part in parts_of(each["content"])]}
        for role, run in groupby(said, key=lambda message: message["role"])
    ]


def _of_type(kind: str, turn: JsonObject) -> list[JsonObject]:
    return [block for block in turn["content"] if block["type"] == kind]


def _check_content(body: JsonObject) -> None:
    if not body["messages"]:
        raise Violation("messages: at least one message is required")
    for index, message in enumerate(body["messages"]):
        is_prefill = message["role"] == "assistant" and index == len(body["messages"]) - 1
        if message["content"]:
            _check_text(f"messages.{index}", parts_of(message["content"]))
        elif not is_prefill and "output_config" not in message:
            raise Violation(f"messages.{index}: all messages must have non-empty content")
    if body.get("system"):
        _check_text("system", parts_of(body["system"]))


def _check_text(field: str, blocks: list[JsonObject]) -> None:
    for block in blocks:
        if block["type"] == "text" and not block["text"].strip():
            raise Violation(f"{field}: text content blocks must contain non-whitespace text")
        if block["type"] == "tool_result" and isinstance(block.get("content"), list):
            _check_text(field, block["content"])


def _check_tool_results(turns: list[JsonObject]) -> None:
    every_id = [use["id"] for turn in turns for use in _of_type("tool_use", turn)]
    check_names("tool_use.id", every_id, "[a-zA-Z0-9_-]+")
    if len(set(every_id)) < len(every_id):
        raise Violation("messages: `tool_use` ids must be unique")
    nothing: JsonObject = {"content": []}
    for earlier, turn in pairwise([nothing, *turns, nothing]):
        asked = [use["id"] for use in _of_type("tool_use", earlier)]
        answered = [result["tool_use_id"] for result in _of_type("tool_result", turn)]
        if unexpected := set(answered) - set(asked):
            raise Violation(
                f"messages: unexpected `tool_use_id` in `tool_result` blocks: {min(unexpected)}"
            )
        opening = [block.get("tool_use_id") for block in turn["content"][: len(answered)]]
        if unanswered := set(asked) - set(opening):
            raise Violation(
                "messages: `tool_use` ids were found without `tool_result` blocks immediately"
                f" after: {min(unanswered)}"
            )
        if len(answered) > len(asked):
            raise Violation("messages: each `tool_use` must have a single result")


def _check_cache_marks(call: Call) -> None:
    marks = [block.cache_seconds for block in call.blocks if block.cache_seconds]
    if len(marks) > _MOST_CACHE_MARKS:
        raise Violation(
            f"A maximum of {_MOST_CACHE_MARKS} blocks with cache_control may be provided."
            f" Found {len(marks)}."
        )
    if marks != sorted(marks, reverse=True):
        raise Violation("A ttl='1h' cache_control block must not come after a ttl='5m' one.")


def _check_tools(tools: list[JsonObject]) -> None:
    names = [tool["name"] for tool in tools if "name" in tool]
    check_names("tools.name", names, "[a-zA-Z0-9_-]{1,128}")
    if len(set(names)) < len(names):
        raise Violation("tools: Tool names must be unique.")
    for index, tool in enumerate(tools):
        if "input_schema" in tool and tool["input_schema"].get("type") != "object":
            raise Violation(f"tools.{index}.input_schema.type: Input should be 'object'")


def _check_sampling(call: Call) -> None:
    traits, body = traits_of(call.model), call.body
    changed: list[str] = [name for name in ("top_p", "top_k") if name in body]
    if body.get("temperature", 1) != 1:
        changed.append("temperature")
    if changed and traits.is_claude(since=(4, 7)):
        raise Violation(f"`{changed[0]}` is deprecated for this model.")
    if call.thinks and (barred := {"temperature", "top_k"}.intersection(changed)):
        raise Violation(f"`{min(barred)}` may not be changed when thinking is enabled.")
    if "temperature" in body and "top_p" in body:
        raise Violation("`temperature` and `top_p` cannot both be specified for this model.")


def _check_thinking_settings(call: Call) -> None:
    traits, thinking = traits_of(call.model), call.body.get("thinking", {})
    if thinking.get("type") == "adaptive" and not traits.is_claude(since=(4, 6)):
        raise Violation("thinking: adaptive thinking is not supported on this model")
    if thinking.get("type") != "enabled":
        return
    if traits.is_claude(since=(4, 7)):
        raise Violation("thinking: type 'enabled' is not supported for this model. Use 'adaptive'.")
    if thinking["budget_tokens"] < _LEAST_THINKING_BUDGET:
        raise Violation(f"thinking.budget_tokens: must be at least {_LEAST_THINKING_BUDGET}")
    if thinking["budget_tokens"] >= call.body["max_tokens"]:
        raise Violation("`max_tokens` must be greater than `thinking.budget_tokens`.")
    if _forces_a_tool(call):
        raise Violation("Thinking may not be enabled when tool_choice forces tool use.")


def _forces_a_tool(call: Call) -> bool:
    return call.body.get("tool_choice", {}).get("type") in ("any", "tool")


def _check_thinking_blocks(turns: list[JsonObject], verifier: Verifier) -> None:
    for turn in turns:
        for block in _of_type("thinking", turn):
            if not verifier.accepts(block["thinking"], block["signature"]):
                raise Violation("messages: Invalid `signature` in `thinking` block")
    # Thinking may be left out once the tool calls that it led to have ended in an answer.
    for turn in reversed(turns):
        if turn["role"] == "user" and not _of_type("tool_result", turn):
            break
        layout = messages.layout_of(turn["content"])
        for use in _of_type("tool_use", turn):
            is_sealed = use["id"].startswith(messages.AFTER_THINKING)
            if is_sealed and not is_sealed_with(layout, use["id"]):
                raise Violation(
                    "messages: `thinking` blocks in the latest assistant message cannot be"
                    " modified. These blocks must remain as they were in the original response."
                )


def _check_claude_features(call: Call, turns: list[JsonObject]) -> None:
    traits = traits_of(call.model)
    if _forces_a_tool(call) and traits.is_claude(since=(5, 1)) and traits.line != "haiku":
        raise Violation("tool_choice: types 'tool' and 'any' are not supported for this model.")
    if turns[-1]["role"] == "assistant" and traits.is_claude(since=(4, 6)):
        raise Violation("This model does not support assistant message prefill.")
    if call.reply_schema is not None:
        check_for_anthropic("output_config.format.schema", call.reply_schema)
    for index, tool in enumerate(call.body.get("tools", [])):
        if tool.get("strict") and "input_schema" in tool:
            check_for_anthropic(f"tools.{index}.input_schema", tool["input_schema"])
