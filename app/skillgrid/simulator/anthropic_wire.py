"""The wire format of Anthropic's messages."""

from collections.abc import Mapping
from uuid import uuid4

from skillgrid.simulator.exchange import Call, Completion, JsonObject, Refusal

_FINISHES = {"complete": "end_turn", "cut_off": "max_tokens", "filtered": "refusal"}


def read(_path: str, headers: Mapping[str, str], body: JsonObject) -> Call:
    blocks = [b for turn in body["messages"] if turn["role"] == "user" for b in _blocks(turn)]
    output_format = body.get("output_format") or body.get("output_config", {}).get("format", {})
    later_texts = [_text(turn) for turn in body["messages"][1:] if turn["role"] == "user"]
    return Call(
        wire="anthropic",
        model=body["model"],
        api_key=headers.get("x-api-key"),
        system=_text({"content": body.get("system", "")}),
        prompt=_text(body["messages"][0]),
        later_prompts=[text for text in later_texts if text],
        tools=[tool["name"] for tool in body.get("tools", [])],
        tool_results=[_text(block) for block in blocks if block["type"] == "tool_result"],
        max_output_tokens=body["max_tokens"],
        reply_schema=output_format.get("schema"),
        body=body,
        images=[block["source"]["data"] for block in blocks if block["type"] == "image"],
    )


def write(call: Call, answer: Completion) -> JsonObject:
    input_tokens, output_tokens = answer.usage(call)
    content: list[JsonObject] = []
    if answer.signature:
        content.append({"type": "thinking", "thinking": "…", "signature": answer.signature})
    if answer.text:
        content.append({"type": "text", "text": answer.text})
    content += [
        {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": use.name, "input": use.arguments}
        for use in answer.tool_uses
    ]
    uses_tools = answer.tool_uses and answer.finish == "complete"
    return {
        "id": f"msg_{uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": call.model,
        "content": content,
        "stop_reason": "tool_use" if uses_tools else _FINISHES[answer.finish],
        "stop_sequence": None,
        "usage": {
            "input_tokens": input_tokens - answer.cached_tokens,
            "cache_read_input_tokens": answer.cached_tokens,
            "output_tokens": output_tokens,
        },
    }


def refuse(refusal: Refusal) -> JsonObject:
    return {"type": "error", "error": {"type": "simulated", "message": refusal.message}}


def _blocks(holder: JsonObject) -> list[JsonObject]:
    content: str | list[JsonObject] = holder["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _text(holder: JsonObject) -> str:
    return "".join(block.get("text", "") for block in _blocks(holder))
