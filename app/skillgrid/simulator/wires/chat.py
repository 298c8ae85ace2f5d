"""The wire format of OpenAI's Chat Completions."""

import time
from collections.abc import Iterator
from uuid import uuid4

from skillgrid.simulator.exchange import Call, Completion, JsonObject, ToolUse
from skillgrid.simulator.tokens import Block, Usage, as_text
from skillgrid.simulator.wires.openai_common import api_key_of, error_body, reasons
from skillgrid.simulator.wires.wire import Posted, UsageFields, parts_of, pieces_of, text_of

USAGE_FIELDS = UsageFields("usage", "prompt_tokens", "completion_tokens")
_FINISHES = {"complete": "stop", "cut_off": "length", "filtered": "content_filter"}

refuse = error_body


def read(posted: Posted) -> Call:
    body = posted.body

    def said_by(*roles: str) -> list[str]:
        return [text_of(turn.get("content")) for turn in body["messages"] if turn["role"] in roles]

    parts = [part for turn in body["messages"] for part in parts_of(turn.get("content"))]
    tools = [tool[tool["type"]] for tool in body.get("tools", [])]
    schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
    limit = body.get("max_completion_tokens")
    prompt, *later_prompts = said_by("user") or [""]
    return Call(
        wire="openai",
        api="chat",
        model=body["model"],
        api_key=api_key_of(posted),
        system="\n".join(said_by("system", "developer")),
        prompt=prompt,
        later_prompts=later_prompts,
        tools=[tool["name"] for tool in tools],
        tool_results=said_by("tool"),
        max_output_tokens=body.get("max_tokens") if limit is None else limit,
        reply_schema=schema,
        body=body,
        images=[p["image_url"]["url"].partition(",")[2] for p in parts if p["type"] == "image_url"],
        streams=bool(body.get("stream")),
        thinks=reasons(body["model"], body.get("reasoning_effort")),
        blocks=[
            *(Block.of("tool", each) for each in [*tools, schema] if each),
            *(block for turn in body["messages"] for block in _blocks(turn)),
        ],
    )


def write(call: Call, answer: Completion, usage: Usage) -> JsonObject:
    content = answer.text or ("" if answer.finish == "cut_off" else None)
    message: JsonObject = {"role": "assistant", "content": content, "refusal": answer.refusal}
    finish = _FINISHES[answer.finish]
    if answer.tool_uses:
        message["tool_calls"] = [_tool_call(use) for use in answer.tool_uses]
        if answer.finish == "complete":
            finish = "tool_calls"
    return {
        "id": f"chatcmpl-{uuid4().hex}",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": answer.reported_model or call.model,
        "choices": [
            {"index": 0, "message": message, "finish_reason": answer.native_finish or finish}
        ],
        "usage": {
            "prompt_tokens": usage.input_tokens,
            "prompt_tokens_details": {
                "cached_tokens": usage.cache_read_tokens,
                "cache_write_tokens": usage.cache_write_tokens,
            },
            "completion_tokens": usage.output_tokens,
            "completion_tokens_details": {"reasoning_tokens": usage.thinking_tokens},
            "total_tokens": usage.input_tokens + usage.output_tokens,
        },
    }


def stream(call: Call, reply: JsonObject) -> Iterator[JsonObject | str]:
    head = {name: reply[name] for name in ("id", "created", "model")}
    head["object"] = "chat.completion.chunk"

    def chunk(delta: JsonObject, finish: str | None = None) -> JsonObject:
        return {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

    [choice] = reply["choices"]
    message = choice["message"]
    yield chunk({"role": "assistant", "content": None if message["content"] is None else ""})
    for name in ("content", "refusal"):
        yield from (chunk({name: piece}) for piece in pieces_of(message[name] or ""))
    for index, tool_call in enumerate(message.get("tool_calls", [])):
        function = tool_call["function"]
        opening = {**tool_call, "index": index, "function": {**function, "arguments": ""}}
        yield chunk({"tool_calls": [opening]})
        for piece in pieces_of(function["arguments"]):
            yield chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    yield chunk({}, choice["finish_reason"])
    if "usage" in reply and (call.body.get("stream_options") or {}).get("include_usage"):
        yield {**head, "choices": [], "usage": reply["usage"]}
    yield "[DONE]"


def read_usage(usage: JsonObject) -> Usage:
    cache = usage.get("prompt_tokens_details") or {}
    return Usage(
        input_tokens=usage.get("prompt_tokens") or 0,
        cache_read_tokens=cache.get("cached_tokens") or 0,
        cache_write_tokens=cache.get("cache_write_tokens") or 0,
        output_tokens=usage.get("completion_tokens") or 0,
        thinking_tokens=(usage.get("completion_tokens_details") or {}).get("reasoning_tokens") or 0,
    )


def _blocks(turn: JsonObject) -> Iterator[Block]:
    for part in parts_of(turn.get("content")):
        content = part[part["type"]]
        is_text = isinstance(content, str)
        yield Block.of(turn["role"], content) if is_text else Block.of_image(content)
    for tool_call in turn.get("tool_calls") or []:
        yield Block.of("call", " ".join(tool_call[tool_call["type"]].values()))


def _tool_call(use: ToolUse) -> JsonObject:
    function = {"name": use.name, "arguments": as_text(use.arguments)}
    return {"id": f"call_{uuid4().hex[:24]}", "type": "function", "function": function}
