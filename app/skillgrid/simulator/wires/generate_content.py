"""The wire format of Gemini's generateContent."""

import json
from collections.abc import Iterator
from functools import lru_cache
from uuid import uuid4

from pydantic.alias_generators import to_camel

from skillgrid.simulator.exchange import Call, Completion, JsonObject, Refusal
from skillgrid.simulator.models import traits_of
from skillgrid.simulator.signatures import sign
from skillgrid.simulator.tokens import Block, Usage, as_text
from skillgrid.simulator.wires.wire import Posted, UsageFields, pieces_of, text_of

USAGE_FIELDS = UsageFields("usageMetadata", "promptTokenCount", "candidatesTokenCount")
_FINISHES = {"complete": "STOP", "cut_off": "MAX_TOKENS", "filtered": "SAFETY"}
_STATUSES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    500: "INTERNAL",
    503: "UNAVAILABLE",
    504: "DEADLINE_EXCEEDED",
}
_camel_name = lru_cache(maxsize=256)(to_camel)


def read(posted: Posted) -> Call:
    request, config = camel(posted.body), config_in(posted.body)
    turns = turns_in(posted.body)
    parts = [part for turn in turns for part in turn["parts"]]
    results = [part["functionResponse"]["response"] for part in parts if "functionResponse" in part]
    functions = functions_in(posted.body)
    said = [text_of(turn["parts"]) for turn in turns if turn["role"] == "user"]
    prompt, *later_texts = said or [""]
    model = model_in(posted.path)
    system = text_of(request.get("systemInstruction", {}).get("parts"))
    schema = config.get("responseJsonSchema") or config.get("responseSchema")
    budget = camel(config.get("thinkingConfig", {})).get("thinkingBudget")
    return Call(
        wire="gemini",
        api="generate_content",
        model=model,
        api_key=posted.headers.get("x-goog-api-key") or posted.query.get("key"),
        system=system,
        prompt=prompt,
        later_prompts=[text for text in later_texts if text],
        tools=[function["name"] for function in functions],
        tool_results=[as_text(result.get("content") or json.dumps(result)) for result in results],
        max_output_tokens=config.get("maxOutputTokens"),
        reply_schema=schema,
        body=posted.body,
        images=[file["data"] for part in parts for file in _files_in(part)],
        streams=posted.path.endswith(":streamGenerateContent"),
        thinks=traits_of(model).thinks_by_default and budget != 0,
        blocks=[
            Block.of("system", system),
            *(Block.of("tool", each) for each in [*functions, schema] if each),
            *(block for turn in turns for block in _blocks(turn)),
        ],
    )


def write(call: Call, answer: Completion, usage: Usage) -> JsonObject:
    texts: list[JsonObject] = [{"text": answer.text}] if answer.text else []
    calls: list[JsonObject] = [
        {"functionCall": {"name": use.name, "args": use.arguments}} for use in answer.tool_uses
    ]
    if (calls or texts) and (answer.signature or traits_of(call.model).is_gemini(since=(3, 0))):
        # Of calls made together, only the first is signed.
        signature = answer.signature or sign(call.model, usage.thinking_tokens)
        (calls or texts)[0]["thoughtSignature"] = signature
    content = {"role": "model", "parts": texts + calls} if texts or calls else {"role": "model"}
    finish = answer.native_finish or _FINISHES["filtered" if answer.refusal else answer.finish]
    candidate = {"index": 0, "content": content, "finishReason": finish}
    if answer.refusal:
        candidate["finishMessage"] = answer.refusal
    counts = {
        "promptTokenCount": usage.input_tokens,
        "cachedContentTokenCount": usage.cache_read_tokens,
        "candidatesTokenCount": usage.output_tokens - usage.thinking_tokens,
        "thoughtsTokenCount": usage.thinking_tokens,
        "totalTokenCount": usage.input_tokens + usage.output_tokens,
    }
    return {
        "candidates": [candidate],
        # Gemini leaves out a count of nothing.
        "usageMetadata": {name: count for name, count in counts.items() if count},
        "responseId": f"simulated-{uuid4().hex}",
        "modelVersion": answer.reported_model or call.model,
    }


def stream(call: Call, reply: JsonObject) -> Iterator[JsonObject | str]:
    [candidate] = reply["candidates"]
    parts = candidate["content"].get("parts", [])
    if parts and "text" in parts[0]:
        *early, last = pieces_of(parts[0]["text"])
        head = {name: reply[name] for name in ("responseId", "modelVersion")}
        for piece in early:
            content = {"role": "model", "parts": [{"text": piece}]}
            yield {"candidates": [{"index": 0, "content": content}], **head}
        rest = {"role": "model", "parts": [{**parts[0], "text": last}, *parts[1:]]}
        candidate = {**candidate, "content": rest}
    yield {**reply, "candidates": [candidate]}


def refuse(refusal: Refusal) -> JsonObject:
    status = _STATUSES.get(refusal.status, "UNKNOWN")
    return {"error": {"code": refusal.status, "message": refusal.message, "status": status}}


def read_usage(usage: JsonObject) -> Usage:
    thinking = usage.get("thoughtsTokenCount") or 0
    return Usage(
        input_tokens=usage.get("promptTokenCount") or 0,
        cache_read_tokens=usage.get("cachedContentTokenCount") or 0,
        output_tokens=(usage.get("candidatesTokenCount") or 0) + thinking,
        thinking_tokens=thinking,
    )


def camel(fields: JsonObject) -> JsonObject:
    """Return the fields that are set, named in camel case. The API takes either spelling."""
    return {_camel_name(name): value for name, value in fields.items() if value is not None}


def model_in(path: str) -> str:
    return path.rpartition("/models/")[2].partition(":")[0]


def config_in(body: JsonObject) -> JsonObject:
    return camel(camel(body).get("generationConfig", {}))


def turns_in(body: JsonObject) -> list[JsonObject]:
    return [
        {"role": turn.get("role") or "user", "parts": [camel(p) for p in turn.get("parts") or []]}
        for turn in body["contents"]
    ]


def functions_in(body: JsonObject) -> list[JsonObject]:
    tools = [camel(tool) for tool in body.get("tools") or []]
    return [function for tool in tools for function in tool.get("functionDeclarations", [])]


def _files_in(part: JsonObject) -> list[JsonObject]:
    inner = [camel(each) for each in part.get("functionResponse", {}).get("parts") or []]
    return [each["inlineData"] for each in [part, *inner] if "inlineData" in each]


def _blocks(turn: JsonObject) -> Iterator[Block]:
    for part in turn["parts"]:
        if "thoughtSignature" in part:
            yield Block.of("thinking", part["thoughtSignature"])
        if "text" in part:
            yield Block.of(turn["role"], part["text"])
        elif use := part.get("functionCall"):
            yield Block.of("call", f"{use['name']} {as_text(use.get('args', {}))}")
        elif result := part.get("functionResponse"):
            yield Block.of("tool", " ".join(map(as_text, result["response"].values())))
            yield from map(Block.of_image, _files_in(part))
        elif media := part.get("inlineData") or part.get("fileData"):
            yield Block.of_image(media)
