"""Gemini's generateContent, as Gemini CLI sends it."""

import json
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

from pydantic.alias_generators import to_camel

from skillgrid.llm.bridge.requests.call import (
    NOT_PASSED_ON,
    Call,
    Images,
    chat_tool,
    is_image,
    narrow,
    only,
    refuse_content,
    refuse_fields,
    refuse_link,
    refuse_tool,
    schema_notes,
    text_block,
)
from skillgrid.llm.messages import Message, Native
from skillgrid.llm.readers.reading import (
    JsonObject,
    at,
    count_at,
    objects_at,
    part,
    text_at,
    tool_call,
)

_SETTINGS = (
    *("temperature", "topP", "topK", "seed", "stopSequences", "thinkingConfig"),
    *("responseMimeType", "responseSchema", "responseJsonSchema"),
)
_FUNCTION_FIELDS = ("name", "description", "parameters", "parametersJsonSchema")
_LONGEST_FIELD_NAME = 40


def read(sent: JsonObject, headers: Mapping[str, str]) -> Call:
    sent = _camel(sent.get("generateContentRequest") or sent)
    body, images = _allowed(sent), Images()
    config = body["generationConfig"]
    system = _chat_blocks(objects_at(body, "systemInstruction", "parts"), images)
    messages = [
        *([{"role": "system", "content": system}] if system else []),
        *schema_notes(config.get("responseJsonSchema") or config.get("responseSchema")),
        *_chat_messages(body["contents"], images),
    ]
    turns = [body.get("systemInstruction"), *body["contents"]]
    parts = [each for turn in turns for each in objects_at(turn, "parts")]
    parts += [inner for each in parts for inner in objects_at(each, "functionResponse", "parts")]
    images.require_all(sum("inlineData" in each for each in parts))
    functions = [each for tool in body.get("tools", []) for each in tool["functionDeclarations"]]
    tools = [chat_tool(text_at(each, "name"), each, _schema_of(each)) for each in functions]
    native = Native(
        format="generate_content",
        body=body,
        headers={},
        output_limit=count_at(_camel(sent.get("generationConfig")), "maxOutputTokens"),
        text_bytes=images.bytes_beside(body),
        images=images.urls,
    )
    return Call(messages, tools, native)


def _camel(holder: Any) -> JsonObject:
    """Return the fields that are set, named in camel case. The API takes either spelling."""
    fields = holder.items() if isinstance(holder, dict) else ()
    return {
        to_camel(name[:_LONGEST_FIELD_NAME]) if "_" in name else name: value
        for name, value in fields
        if value is not None
    }


def _allowed(sent: JsonObject) -> JsonObject:
    refuse_fields(sent, "cachedContent")
    body = only(sent, "safetySettings") | {
        "contents": [_turn(turn) for turn in objects_at(sent, "contents")],
        "generationConfig": only(_camel(sent.get("generationConfig")), *_SETTINGS),
    }
    if "systemInstruction" in sent:
        body["systemInstruction"] = _turn(sent["systemInstruction"])
    if tools := objects_at(sent, "tools"):
        body["tools"] = [_tool(_camel(tool)) for tool in tools]
    if "toolConfig" in sent:
        body["toolConfig"] = only(_camel(sent["toolConfig"]), "functionCallingConfig")
    return body


def _tool(tool: JsonObject) -> JsonObject:
    for kind in tool.keys() - {"functionDeclarations"}:
        refuse_tool(kind)
    functions = objects_at(tool, "functionDeclarations")
    return {"functionDeclarations": [only(_camel(each), *_FUNCTION_FIELDS) for each in functions]}


def _turn(sent: Any) -> JsonObject:
    return only(sent, "role") | {"parts": [_part(each) for each in objects_at(sent, "parts")]}


def _part(sent: JsonObject) -> JsonObject:
    sent = _camel(sent)
    if "fileData" in sent:
        refuse_link()
    if "inlineData" in sent:
        return _file(sent) or {"text": NOT_PASSED_ON}
    kept = only(sent, "text", "thought", "thoughtSignature", "functionCall", "functionResponse")
    if sent and not kept:
        refuse_content(min(sent))
    narrow(kept, "functionCall", "id", "name", "args")
    if "functionResponse" in kept:
        kept["functionResponse"] = _result(kept["functionResponse"])
    return kept


def _file(sent: JsonObject) -> JsonObject | None:
    """Return the part if it is an image."""
    if "fileData" in sent:
        refuse_link()
    file = _camel(sent.get("inlineData"))
    media_type, data = text_at(file, "mimeType"), text_at(file, "data")
    return {"inlineData": {"mimeType": media_type, "data": data}} if is_image(media_type) else None


def _result(sent: Any) -> JsonObject:
    result = only(sent, "id", "name", "response")
    files = [_file(_camel(each)) for each in objects_at(sent, "parts")]
    if any(files):
        result["parts"] = list(filter(None, files))
    if not all(files):
        result["response"] = {"output": f"{_result_text(result)}\n{NOT_PASSED_ON}"}
    return result


def _schema_of(function: JsonObject) -> Any:
    return function.get("parametersJsonSchema") or _with_json_types(function.get("parameters"))


def _with_json_types(schema: Any) -> Any:
    """Return a schema in Gemini's own dialect with its types in lower case."""
    if isinstance(schema, list):
        return [_with_json_types(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        name: value.lower()
        if name == "type" and isinstance(value, str)
        else _with_json_types(value)
        for name, value in schema.items()
    }


def _chat_messages(turns: list[JsonObject], images: Images) -> Iterator[Message]:
    # A client need not send ids, and results then come in the order of their calls.
    made_up_ids = (f"call_{number}" for number in count())
    waiting: Iterator[str] = iter(())
    for turn in turns:
        parts = turn["parts"]
        if turn.get("role") == "model":
            text = "".join(text_at(each, "text") for each in parts if not each.get("thought"))
            calls = [
                tool_call(
                    text_at(call, "id") or next(made_up_ids),
                    text_at(call, "name"),
                    at(call, "args"),
                )
                for each in parts
                if (call := each.get("functionCall"))
            ]
            waiting = iter([call["id"] for call in calls])
            yield part(text or None, tool_calls=calls) if calls else part(text)
            continue
        for result in (each["functionResponse"] for each in parts if "functionResponse" in each):
            in_order = next(waiting, "")
            files = _chat_blocks(result.get("parts", []), images)
            yield {
                "role": "tool",
                "tool_call_id": text_at(result, "id") or in_order,
                "content": [text_block(_result_text(result)), *files],
            }
        if content := _chat_blocks(parts, images):
            yield {"role": "user", "content": content}


def _result_text(result: JsonObject) -> str:
    match result.get("response"):
        case {"output": str(text), **others} if not others:
            return text
        case response:
            return json.dumps(response, ensure_ascii=False)


def _chat_blocks(parts: list[JsonObject], images: Images) -> list[JsonObject]:
    blocks = []
    for each in parts:
        if image := each.get("inlineData"):
            blocks.append(images.block(image["mimeType"], image["data"]))
        elif "text" in each:
            blocks.append(text_block(text_at(each, "text")))
    return blocks
