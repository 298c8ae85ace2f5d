"""The wire format of OpenAI's chat completions."""

import json
import time
from collections.abc import Mapping
from uuid import uuid4

from skillgrid.simulator.exchange import Call, Completion, JsonObject, Refusal, ToolUse

_FINISHES = {"complete": "stop", "cut_off": "length", "filtered": "content_filter"}


def read(_path: str, headers: Mapping[str, str], body: JsonObject) -> Call:
    def said_by(*roles: str) -> list[str]:
        return [_text(turn.get("content")) for turn in body["messages"] if turn["role"] in roles]

    parts = [p for turn in body["messages"] for p in _parts(turn.get("content"))]
    return Call(
        wire="openai",
        model=body["model"],
        api_key=headers.get("authorization", "").removeprefix("Bearer ") or None,
        system="\n".join(said_by("system", "developer")),
        prompt=said_by("user")[0],
        later_prompts=said_by("user")[1:],
        tools=[tool["function"]["name"] for tool in body.get("tools", [])],
        tool_results=said_by("tool"),
        max_output_tokens=body.get("max_completion_tokens") or body.get("max_tokens"),
        reply_schema=body.get("response_format", {}).get("json_schema", {}).get("schema"),
        body=body,
        images=[p["image_url"]["url"].partition(",")[2] for p in parts if p["type"] == "image_url"],
    )


def write(call: Call, answer: Completion) -> JsonObject:
    input_tokens, output_tokens = answer.usage(call)
    message: JsonObject = {"role": "assistant", "content": answer.text or None}
    finish = _FINISHES[answer.finish]
    if answer.tool_uses:
        message["tool_calls"] = [_tool_call(use) for use in answer.tool_uses]
        if answer.finish == "complete":
            finish = "tool_calls"
    return {
        "id": f"chatcmpl-{uuid4().hex}",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": call.model,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {
            "prompt_tokens": input_tokens,
            "prompt_tokens_details": {"cached_tokens": answer.cached_tokens},
            "completion_tokens": output_tokens,
            "total_tokens": input_tokens + output_tokens,
        },
    }


def refuse(refusal: Refusal) -> JsonObject:
    return {"error": {"message": refusal.message, "type": "simulated", "param": None, "code": None}}


def _parts(content: str | list[JsonObject] | None) -> list[JsonObject]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def _text(content: str | list[JsonObject] | None) -> str:
    return "".join(part.get("text", "") for part in _parts(content))


def _tool_call(use: ToolUse) -> JsonObject:
    arguments = use.arguments if isinstance(use.arguments, str) else json.dumps(use.arguments)
    function = {"name": use.name, "arguments": arguments}
    return {"id": f"call_{uuid4().hex[:24]}", "type": "function", "function": function}
