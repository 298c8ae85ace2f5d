"""The wire format of Anthropic's Messages."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from uuid import uuid4

from skillgrid.simulator.cache import HOUR_SECONDS, USUAL_SECONDS
from skillgrid.simulator.exchange import Call, Completion, JsonObject, Refusal
from skillgrid.simulator.models import traits_of
from skillgrid.simulator.signatures import sealed_id, sign
from skillgrid.simulator.tokens import Block, Usage, as_text
from skillgrid.simulator.wires.wire import Posted, UsageFields, parts_of, pieces_of, text_of

USAGE_FIELDS = UsageFields("usage", "input_tokens", "output_tokens")
AFTER_THINKING = "toolu_sim"
"""Begins the id of a tool call that may come back only with its turn's thinking."""
_FINISHES = {"complete": "end_turn", "cut_off": "max_tokens", "filtered": "refusal"}
_ERROR_TYPES = {
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    504: "timeout_error",
    529: "overloaded_error",
}


def read(posted: Posted) -> Call:
    body = posted.body
    said = [turn["content"] for turn in body["messages"] if turn["role"] == "user"]
    parts = [part for content in said for part in parts_of(content)]
    results = [parts_of(part.get("content")) for part in parts if part["type"] == "tool_result"]
    images = [part for each in [parts, *results] for part in each if part["type"] == "image"]
    prompt, *later_texts = [text_of(content) for content in said] or [""]
    output_format = body.get("output_format") or body.get("output_config", {}).get("format") or {}
    thinking = body.get("thinking", {}).get("type")
    bearer = posted.headers.get("authorization", "").removeprefix("Bearer").strip()
    return Call(
        wire="anthropic",
        api="messages",
        model=body["model"],
        api_key=posted.headers.get("x-api-key") or bearer or None,
        system=text_of(body.get("system")),
        prompt=prompt,
        later_prompts=[text for text in later_texts if text],
        tools=[tool.get("name") or tool["type"] for tool in body.get("tools", [])],
        tool_results=[text_of(result) for result in results],
        max_output_tokens=body["max_tokens"],
        reply_schema=output_format.get("schema"),
        body=body,
        images=[image["source"].get("data", "") for image in images],
        streams=bool(body.get("stream")),
        thinks=thinking != "disabled" if thinking else traits_of(body["model"]).thinks_by_default,
        blocks=_prompt(body, output_format.get("schema")),
    )


def write(call: Call, answer: Completion, usage: Usage) -> JsonObject:
    finish = _FINISHES[answer.finish]
    if answer.refusal:
        finish = "refusal"
    elif answer.tool_uses and answer.finish == "complete":
        finish = "tool_use"
    details = {"type": "refusal", "category": None, "explanation": answer.refusal}
    hour_writes = usage.hour_cache_write_tokens
    return {
        "id": f"msg_{uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": answer.reported_model or call.model,
        "content": _content(call, answer, usage),
        "stop_reason": answer.native_finish or finish,
        "stop_sequence": None,
        "stop_details": details if finish == "refusal" else None,
        "usage": {
            "input_tokens": usage.uncached_tokens,
            "cache_read_input_tokens": usage.cache_read_tokens,
            "cache_creation_input_tokens": usage.cache_write_tokens,
            "cache_creation": {
                "ephemeral_5m_input_tokens": usage.cache_write_tokens - hour_writes,
                "ephemeral_1h_input_tokens": hour_writes,
            },
            "output_tokens": usage.output_tokens,
            "output_tokens_details": {"thinking_tokens": usage.thinking_tokens},
        },
    }


def stream(call: Call, reply: JsonObject) -> Iterator[JsonObject | str]:
    ending = {name: reply[name] for name in ("stop_reason", "stop_sequence", "stop_details")}
    begun = {**reply, **dict.fromkeys(ending), "content": []}
    last: JsonObject = {"type": "message_delta", "delta": ending}
    if usage := reply.get("usage"):
        begun["usage"] = {**usage, "output_tokens": 1, "output_tokens_details": None}
        last["usage"] = {name: count for name, count in usage.items() if name != "cache_creation"}
    yield {"type": "message_start", "message": begun}
    yield {"type": "ping"}
    for index, block in enumerate(reply["content"]):
        empty, deltas = _in_pieces(block)
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield from ({"type": "content_block_delta", "index": index, "delta": d} for d in deltas)
        yield {"type": "content_block_stop", "index": index}
    yield last
    yield {"type": "message_stop"}


def refuse(refusal: Refusal) -> JsonObject:
    usual = "api_error" if refusal.status >= 500 else "invalid_request_error"
    error = {"type": _ERROR_TYPES.get(refusal.status, usual), "message": refusal.message}
    return {"type": "error", "error": error, "request_id": "req_simulated"}


def read_usage(usage: JsonObject) -> Usage:
    read = usage.get("cache_read_input_tokens") or 0
    written = usage.get("cache_creation_input_tokens") or 0
    writes = usage.get("cache_creation") or {}
    return Usage(
        input_tokens=(usage.get("input_tokens") or 0) + read + written,
        cache_read_tokens=read,
        cache_write_tokens=written,
        hour_cache_write_tokens=writes.get("ephemeral_1h_input_tokens") or 0,
        output_tokens=usage.get("output_tokens") or 0,
        thinking_tokens=(usage.get("output_tokens_details") or {}).get("thinking_tokens") or 0,
    )


def layout_of(content: list[JsonObject]) -> list[object]:
    """Return what may not change in a turn: its runs of thinking, and the gaps around them."""
    return [
        [[block["thinking"], block["signature"]] for block in run] if is_thinking else None
        for is_thinking, run in groupby(content, key=lambda block: block["type"] == "thinking")
    ]


def _prompt(body: JsonObject, schema: JsonObject | None) -> list[Block]:
    blocks = [
        Block.of("tool", _unmarked(tool), _cache_seconds(tool)) for tool in body.get("tools", [])
    ]
    if schema:
        blocks.append(Block.of("schema", schema))
    blocks += [_block("system", part) for part in parts_of(body.get("system"))]
    for turn in body["messages"]:
        blocks += [_block(turn["role"], part) for part in parts_of(turn["content"])]
    if blocks and body.get("cache_control"):
        blocks[-1] = replace(blocks[-1], cache_seconds=_cache_seconds(body))
    return blocks


def _block(role: str, part: JsonObject) -> Block:
    seconds = _cache_seconds(part)
    match part["type"]:
        case "text":
            return Block.of(role, part["text"], seconds)
        case "image" | "document":
            return Block.of_image(part["source"], seconds)
        case "thinking":
            return Block.of("thinking", part["signature"])
        case "tool_use":
            return Block.of("call", f"{part['name']} {as_text(part['input'])}", seconds)
        case "tool_result":
            inner = [_block("tool", each) for each in parts_of(part.get("content"))]
            seconds = max([seconds, *(each.cache_seconds for each in inner)])
            return Block(b"".join(each.content for each in inner), seconds)
    return Block.of(role, _unmarked(part), seconds)


def _unmarked(holder: JsonObject) -> JsonObject:
    return {name: value for name, value in holder.items() if name != "cache_control"}


def _cache_seconds(holder: JsonObject) -> int:
    if not (mark := holder.get("cache_control")):
        return 0
    return HOUR_SECONDS if mark.get("ttl") == "1h" else USUAL_SECONDS


def _content(call: Call, answer: Completion, usage: Usage) -> list[JsonObject]:
    thinks = bool(usage.thinking_tokens or answer.signature)
    tokens_each = usage.thinking_tokens // max(1, len(answer.tool_uses))
    usual_display = "omitted" if traits_of(call.model).is_claude(since=(4, 7)) else "summarized"
    display = call.body.get("thinking", {}).get("display") or usual_display
    content: list[JsonObject] = []

    def think() -> None:
        thought = "" if display == "omitted" else f"[simulated] Thought {len(content) + 1}."
        signature = answer.signature or sign(thought, tokens_each)
        content.append({"type": "thinking", "thinking": thought, "signature": signature})

    if thinks:
        think()
    if answer.text:
        content.append({"type": "text", "text": answer.text})
    for number, use in enumerate(answer.tool_uses):
        if thinks and number:
            think()
        content.append({"type": "tool_use", "name": use.name, "input": use.arguments})
    layout = layout_of(content)
    for block in content:
        if block["type"] == "tool_use":
            block["id"] = sealed_id(AFTER_THINKING, layout) if thinks else f"toolu_{uuid4().hex}"
    return content


def _in_pieces(block: JsonObject) -> tuple[JsonObject, list[JsonObject]]:
    """Return the fields that a block starts with empty, and the deltas that fill them."""
    if block["type"] == "text":
        return {"text": ""}, [{"type": "text_delta", "text": p} for p in pieces_of(block["text"])]
    if block["type"] == "tool_use":
        pieces = pieces_of(as_text(block["input"]))
        return {"input": {}}, [{"type": "input_json_delta", "partial_json": p} for p in pieces]
    deltas = [{"type": "thinking_delta", "thinking": p} for p in pieces_of(block["thinking"])]
    signature = {"type": "signature_delta", "signature": block["signature"]}
    return {"thinking": "", "signature": ""}, [*deltas, signature]
