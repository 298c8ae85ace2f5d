"""OpenAI's Responses, as Codex sends it."""

import json
import re
from collections.abc import Iterator, Mapping
from hashlib import sha256
from itertools import groupby
from typing import Any

from skillgrid.llm.bridge.requests.call import (
    NOT_PASSED_ON,
    Call,
    Images,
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
from skillgrid.llm.bridge.requests.responses_tools import Toolbox, allowed_tools
from skillgrid.llm.bridge.rules import Refused, quoted
from skillgrid.llm.messages import Message, Native
from skillgrid.llm.readers.reading import JsonObject, at, count_at, objects_at, part, text_at
from skillgrid.llm.readers.responses import CALLS, call_of

_SETTINGS = (
    *("instructions", "temperature", "top_p", "reasoning", "text"),
    *("tool_choice", "parallel_tool_calls"),
)
_ITEM_FIELDS = {
    "message": ("role", "content", "phase"),
    "agent_message": ("author", "recipient", "content"),
    "reasoning": ("summary", "content", "encrypted_content"),
    "function_call": ("call_id", "name", "namespace", "arguments"),
    "custom_tool_call": ("call_id", "name", "namespace", "input"),
    "tool_search_call": ("call_id", "execution", "arguments"),
    "function_call_output": ("call_id", "output"),
    "custom_tool_call_output": ("call_id", "output"),
    "tool_search_output": ("call_id", "execution", "tools"),
    "additional_tools": ("role", "tools"),
}
_PART_FIELDS = {
    "input_text": ("text",),
    "output_text": ("text", "annotations"),
    "reasoning_text": ("text",),
    "refusal": ("refusal",),
    "encrypted_content": ("encrypted_content",),
}
_HAS_PARTS = ("content", "output")
_ROLES = {"system": "system", "developer": "system", "user": "user", "assistant": "assistant"}
# Codex sends it with the models whose tools it lists in the input.
_LITE_HEADER = "x-openai-internal-codex-responses-lite"
_DATA_URL = re.compile(r"data:([^;,]*);base64,")


def read(sent: JsonObject, headers: Mapping[str, str]) -> Call:
    body, images = _allowed(sent), Images()
    toolbox = Toolbox(tool for each in [body, *body["input"]] for tool in each.get("tools", []))
    instructions = text_at(body, "instructions")
    messages = [
        *([{"role": "system", "content": instructions}] if instructions else []),
        *_chat_messages(body["input"], toolbox, images),
        *schema_notes(at(body, "text", "format", "schema")),
    ]
    parts = [p for item in body["input"] for name in _HAS_PARTS for p in objects_at(item, name)]
    images.require_all(sum(each["type"] == "input_image" for each in parts))
    # Codex's own key is new in each session, which would keep each trial from the others' cache.
    opening = json.dumps([toolbox.chat_tools, messages[:1]])
    body["prompt_cache_key"] = sha256(opening.encode()).hexdigest()[:32]
    native = Native(
        format="responses",
        body=body,
        headers={_LITE_HEADER: "true"} if headers.get(_LITE_HEADER) == "true" else {},
        output_limit=count_at(sent, "max_output_tokens"),
        text_bytes=images.bytes_beside(body),
        images=images.urls,
    )
    return Call(messages, toolbox.chat_tools, native, toolbox.by_name)


def _allowed(sent: JsonObject) -> JsonObject:
    refuse_fields(sent, "previous_response_id", "conversation", "prompt", "background")
    body = only(sent, *_SETTINGS)
    narrow(body, "reasoning", "effort", "summary", "context")
    narrow(body, "text", "verbosity", "format")
    if (chosen := at(body, "tool_choice", "type")) not in (None, "function", "custom"):
        refuse_tool(chosen)
    if "tools" in sent:
        body["tools"] = allowed_tools(sent["tools"])
    items = sent.get("input")
    items = [{"role": "user", "content": items}] if isinstance(items, str) else objects_at(items)
    return body | {"input": _without_lone_reasoning([_item(item) for item in items])}


def _without_lone_reasoning(items: list[JsonObject]) -> list[JsonObject]:
    """Codex drops a reply's calls when a subagent interrupts it. OpenAI refuses what is left."""
    kept = []
    for _, run in groupby(items, key=_is_models):
        together = list(run)
        if any(item["type"] != "reasoning" for item in together):
            kept += together
    return kept


def _item(sent: JsonObject) -> JsonObject:
    kind = text_at(sent, "type") or "message"
    if kind not in _ITEM_FIELDS or sent.get("execution", "client") != "client":
        refuse_content(kind)
    if kind == "message" and text_at(sent, "role") not in _ROLES:
        raise Refused(f"The request had a message with the role {quoted(sent.get('role'))}.")
    item = {"type": kind} | only(sent, "id", "status", *_ITEM_FIELDS[kind])
    if kind == "reasoning" and not item.get("encrypted_content"):
        item.pop("id", None)  # By its id alone, it would be read from the provider's store.
    for name in _HAS_PARTS:
        if isinstance(item.get(name), list | dict):
            item[name] = [_part(each) for each in objects_at(item, name)]
    if "tools" in item:
        item["tools"] = allowed_tools(item["tools"])
    return item


def _part(sent: JsonObject) -> JsonObject:
    kind = text_at(sent, "type")
    if kind in _PART_FIELDS:
        return only(sent, "type", *_PART_FIELDS[kind])
    if kind not in ("input_image", "input_file", "input_audio"):
        refuse_content(kind)
    image = _DATA_URL.match(text_at(sent, "image_url"))
    if sent.get("file_id") or sent.get("file_url") or (kind == "input_image" and not image):
        refuse_link()
    if kind == "input_image" and image and is_image(image[1]):
        return only(sent, "type", "image_url", "detail")
    return {"type": "input_text", "text": NOT_PASSED_ON}


def _chat_messages(items: list[JsonObject], toolbox: Toolbox, images: Images) -> Iterator[Message]:
    for is_models, run in groupby(items, key=_is_models):
        if is_models:
            yield _reply(list(run), toolbox)
        else:
            yield from (_said(item, images) for item in run if item["type"] != "additional_tools")


def _is_models(item: JsonObject) -> bool:
    is_said = item["type"] == "message" and item["role"] == "assistant"
    return is_said or item["type"] in ("reasoning", *CALLS)


def _reply(items: list[JsonObject], toolbox: Toolbox) -> Message:
    answers = [i for i in items if i["type"] == "message" and i.get("phase") != "commentary"]
    text = "\n\n".join(filter(None, (_text(each.get("content")) for each in answers)))
    calls = []
    for item in items:
        if item["type"] in CALLS:
            call = call_of(item)
            function = call["function"]
            function["name"] = toolbox.name_of(function["name"], text_at(item, "namespace"))
            calls.append(call)
    return part(text or None, tool_calls=calls) if calls else part(text)


def _said(item: JsonObject, images: Images) -> Message:
    if item["type"] in ("message", "agent_message"):
        role = _ROLES[item.get("role", "user")]
        return {"role": role, "content": _chat_blocks(item.get("content"), images)}
    if item["type"] == "tool_search_output":
        names = ", ".join(Toolbox(item.get("tools", [])).by_name) or "none"
        content = [text_block(f"[These tools can now be called: {names}.]")]
    else:
        content = _chat_blocks(item.get("output"), images)
    return {"role": "tool", "tool_call_id": text_at(item, "call_id"), "content": content}


def _text(content: Any) -> str:
    return text_at(content) or "".join(text_at(each, "text") for each in objects_at(content))


def _chat_blocks(content: Any, images: Images) -> list[JsonObject]:
    if not isinstance(content, list):
        return [text_block(text_at(content))]
    blocks = []
    for each in content:
        if image := _DATA_URL.match(url := text_at(each, "image_url")):
            blocks.append(images.block(image[1], url[image.end() :]))
        else:
            # Codex takes a message to a subagent for encrypted, whichever model wrote it.
            blocks.append(text_block(text_at(each, "text") or text_at(each, "encrypted_content")))
    return blocks
