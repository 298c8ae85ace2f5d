"""What OpenAI's Responses refuses."""

from itertools import pairwise

from skillgrid.simulator.exchange import Call, JsonObject
from skillgrid.simulator.rules.openai_common import check_schemas, check_settings
from skillgrid.simulator.rules.request_types import check_shape
from skillgrid.simulator.rules.violation import Violation, check_output_limit
from skillgrid.simulator.signatures import Verifier, is_sealed_with
from skillgrid.simulator.wires import responses
from skillgrid.simulator.wires.wire import Posted


def admit(posted: Posted, verifier: Verifier) -> Call:
    body = posted.body
    # The SDK's types lack the messages between agents, which OpenAI's own Codex sends.
    is_listed = isinstance(body.get("input"), list)
    typed = body | {"input": responses.items_in(body)} if is_listed else body
    check_shape("responses", typed, body.get("model"))
    call = responses.read(posted)
    check_settings(call, (body.get("reasoning") or {}).get("effort"))
    check_output_limit(call, "max_output_tokens", least=16)
    functions = [tool for tool in responses.tools_in(body) if tool["type"] == "function"]
    output = body.get("text", {}).get("format", {})
    check_schemas(call, functions, output if output.get("type") == "json_schema" else None)
    if earlier := body.get("previous_response_id"):  # The simulator stores no response.
        raise Violation(f"Previous response with id {earlier!r} not found.")
    if not (items := responses.items_in(body)):
        raise Violation("Missing required parameter: 'input'.")
    _check_assistant_parts(items)
    _check_tool_results(items)
    _check_reasoning_order(items)
    for item in items:
        if item.get("type") == "reasoning":
            _check_reasoning(item, verifier, is_stored=body.get("store") is not False)
    return call


def _check_assistant_parts(items: list[JsonObject]) -> None:
    for item in items:
        if item.get("role") == "assistant" and isinstance(item["content"], list):
            for part in item["content"]:
                if part["type"] not in ("output_text", "refusal"):
                    raise Violation(
                        f"Invalid value: {part['type']!r}."
                        " Supported values are: 'output_text' and 'refusal'."
                    )


def _check_tool_results(items: list[JsonObject]) -> None:
    asked, answered = set(), set()
    for item in items:
        if item.get("type") in responses.CALLS:
            asked.add(item["call_id"])
        elif item.get("type") in responses.RESULTS:
            if item["call_id"] not in asked:
                raise Violation(f"No tool call found for output with call_id {item['call_id']}.")
            answered.add(item["call_id"])
    if unanswered := asked - answered:
        raise Violation(f"No tool output found for function call {min(unanswered)}.")


def _check_reasoning_order(items: list[JsonObject]) -> None:
    for item, following in pairwise([{}, *items, {}]):
        kind = following.get("type") or ""
        is_models = following.get("role") == "assistant" or kind.endswith(("_call", "reasoning"))
        if item.get("type") == "reasoning" and not is_models:
            raise Violation(
                f"Item {item.get('id')!r} of type 'reasoning' was provided without its required"
                " following item."
            )
        item_id = following.get("id") or ""
        if responses.AFTER_REASONING in item_id and not is_sealed_with(item.get("id"), item_id):
            raise Violation(
                f"Item {item_id!r} of type {kind!r} was provided without its required"
                " 'reasoning' item."
            )


def _check_reasoning(item: JsonObject, verifier: Verifier, *, is_stored: bool) -> None:
    if encrypted := item.get("encrypted_content"):
        if not verifier.accepts("reasoning", encrypted):
            raise Violation(
                f"The encrypted content for item {item.get('id')} could not be verified."
            )
    elif not is_stored:
        raise Violation(
            f"Item with id {item.get('id')!r} not found. Items are not persisted when `store` is"
            " set to false.",
            status=404,
        )
