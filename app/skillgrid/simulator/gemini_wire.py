"""The wire format of Gemini's generateContent."""

import json
from collections.abc import Mapping
from uuid import uuid4

from pydantic.alias_generators import to_camel

from skillgrid.simulator.exchange import Call, Completion, JsonObject, Refusal

_FINISHES = {"complete": "STOP", "cut_off": "MAX_TOKENS", "filtered": "SAFETY"}


def read(path: str, headers: Mapping[str, str], body: JsonObject) -> Call:
    request = _camel(body)
    config = _camel(request.get("generationConfig", {}))
    parts = [_camel(part) for turn in request["contents"] for part in turn["parts"]]
    results = [part["functionResponse"]["response"] for part in parts if "functionResponse" in part]
    tools = [_camel(tool) for tool in request.get("tools", [])]
    later_texts = [_text(turn) for turn in request["contents"][1:] if turn.get("role") == "user"]
    return Call(
        wire="gemini",
        model=path.rpartition("/models/")[2].partition(":")[0],
        api_key=headers.get("x-goog-api-key"),
        system=_text(request.get("systemInstruction", {})),
        prompt=_text(request["contents"][0]),
        later_prompts=[text for text in later_texts if text],
        tools=[function["name"] for tool in tools for function in tool["functionDeclarations"]],
        tool_results=[result.get("content") or json.dumps(result) for result in results],
        max_output_tokens=config.get("maxOutputTokens"),
        reply_schema=config.get("responseJsonSchema") or config.get("responseSchema"),
        body=body,
        images=[part["inlineData"]["data"] for part in parts if "inlineData" in part],
    )


def write(call: Call, answer: Completion) -> JsonObject:
    input_tokens, output_tokens = answer.usage(call)
    parts: list[JsonObject] = [{"text": answer.text}] if answer.text else []
    parts += [{"functionCall": {"name": u.name, "args": u.arguments}} for u in answer.tool_uses]
    if answer.signature and parts:
        parts[-1]["thoughtSignature"] = answer.signature
    content = {"role": "model", "parts": parts} if parts else {"role": "model"}
    return {
        "candidates": [{"index": 0, "content": content, "finishReason": _FINISHES[answer.finish]}],
        "usageMetadata": {
            "promptTokenCount": input_tokens,
            "cachedContentTokenCount": answer.cached_tokens,
            "candidatesTokenCount": output_tokens,
            "totalTokenCount": input_tokens + output_tokens,
        },
        "responseId": f"simulated-{uuid4().hex}",
        "modelVersion": call.model,
    }


def refuse(refusal: Refusal) -> JsonObject:
    return {"error": {"code": refusal.status, "message": refusal.message, "status": "SIMULATED"}}


def _camel(fields: JsonObject) -> JsonObject:
    """Return the fields with their names in camel case. The API takes either spelling."""
    return {to_camel(name): value for name, value in fields.items()}


def _text(content: JsonObject) -> str:
    return "".join(part.get("text", "") for part in content.get("parts", []))
