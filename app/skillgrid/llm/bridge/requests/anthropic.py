"""Anthropic's Messages, as Claude Code sends it."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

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
    size_of,
    text_block,
)
from skillgrid.llm.bridge.rules import Refused, quoted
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
    *("temperature", "top_p", "top_k", "stop_sequences"),
    *("tool_choice", "thinking", "output_config"),
)
_TOOL_FIELDS = (
    *("type", "name", "description", "input_schema", "input_examples"),
    *("strict", "defer_loading", "eager_input_streaming"),
)
_BLOCK_FIELDS = {
    "text": ("text",),
    "thinking": ("thinking", "signature"),
    "redacted_thinking": ("data",),
    "tool_use": ("id", "name", "input"),
    "tool_result": ("tool_use_id", "is_error"),
    "tool_reference": ("tool_name",),
}
_BETAS = re.compile(
    r"(claude-code|interleaved-thinking|context-management|per-turn-control|effort|redact-thinking"
    r"|advanced-tool-use|structured-outputs|fine-grained-tool-streaming|inline-tools"
    r"|(mid-conversation|thinking)-[a-z-]{1,40})-[0-9-]{8,10}"
)
# It differs from one prompt to the next, and comes before all that could be cached.
_BILLING_LINE = "x-anthropic-billing-header:"


def read(sent: JsonObject, headers: Mapping[str, str]) -> Call:
    body, images = _allowed(sent), Images()
    system = _chat_blocks(body.get("system", []), images)
    messages = [
        *([{"role": "system", "content": system}] if system else []),
        *schema_notes(at(body, "output_config", "format", "schema")),
        *(each for message in body["messages"] for each in _chat_messages(message, images)),
    ]
    contents = [body.get("system"), *(message["content"] for message in body["messages"])]
    blocks = [block for content in contents for block in _all_blocks(content)]
    images.require_all(sum(block["type"] == "image" for block in blocks))
    added = [block["tool"]["definition"] for block in blocks if at(block, "tool", "definition")]
    defined = {text_at(tool, "name"): tool for tool in [*body.get("tools", []), *added]}
    loaded = [name for block in blocks if (name := _loaded_tool(block)) in defined]
    shown = {name for name, tool in defined.items() if not tool.get("defer_loading")} | {*loaded}
    tools = [
        chat_tool(n, tool, tool.get("input_schema")) for n, tool in defined.items() if n in shown
    ]
    # The provider writes a tool's definition out in place of each reference to it.
    sizes = {name: size_of(defined[name]) for name in set(loaded)}
    native = Native(
        format="messages",
        body=body,
        headers=_allowed_headers(headers),
        output_limit=count_at(sent, "max_tokens"),
        text_bytes=images.bytes_beside(body) + sum(sizes[name] for name in loaded),
        images=images.urls,
    )
    return Call(messages, tools, native)


def _allowed_headers(headers: Mapping[str, str]) -> dict[str, str]:
    asked = (name.strip() for name in headers.get("anthropic-beta", "").split(","))
    betas = ",".join(name for name in asked if _BETAS.fullmatch(name))
    return {"anthropic-beta": betas} if betas else {}


def _allowed(sent: JsonObject) -> JsonObject:
    refuse_fields(sent, "mcp_servers", "container", "thread", "resumption")
    body = only(sent, *_SETTINGS) | _mark(sent)
    narrow(body, "thinking", "type", "budget_tokens", "display", "block_binding")
    narrow(body, "output_config", "effort", "format")
    # Any other edit, such as compaction, is a further call that is billed apart.
    edits = objects_at(sent, "context_management", "edits")
    if clearings := [edit for edit in edits if text_at(edit, "type").startswith("clear_")]:
        body["context_management"] = {"edits": clearings}
    system = _blocks(sent.get("system") or [])
    if system := [b for b in system if not text_at(b, "text").startswith(_BILLING_LINE)]:
        body["system"] = system
    if tools := objects_at(sent, "tools"):
        body["tools"] = [_tool(tool) for tool in tools]
    return body | {"messages": [_message(each) for each in objects_at(sent, "messages")]}


def _tool(tool: Any) -> JsonObject:
    if at(tool, "type") not in (None, "custom"):
        refuse_tool(tool["type"])
    return only(tool, *_TOOL_FIELDS) | _mark(tool)


def _mark(holder: Any) -> JsonObject:
    """Return the holder's cache mark, for the usual five minutes: an hour costs more."""
    return {"cache_control": {"type": "ephemeral"}} if at(holder, "cache_control") else {}


def _message(sent: JsonObject) -> JsonObject:
    if (role := sent.get("role")) not in ("user", "assistant", "system"):
        raise Refused(f"The request had a message with the role {quoted(role)}.")
    message = only(sent, "role", "output_config", "clear_at")
    narrow(message, "output_config", "effort")
    return message | {"content": _blocks(sent.get("content") or [])}


def _blocks(content: Any) -> list[JsonObject]:
    if isinstance(content, str):
        return [text_block(content)]
    return [_block(block) | _mark(block) for block in objects_at(content)]


def _block(sent: JsonObject) -> JsonObject:
    kind = text_at(sent, "type")
    if kind in ("image", "document"):
        return _file(kind, sent.get("source"))
    if kind in ("tool_addition", "tool_removal"):
        return {"type": kind, "tool": _changed_tool(sent.get("tool"))}
    if kind not in _BLOCK_FIELDS:
        refuse_content(kind)
    block = only(sent, "type", *_BLOCK_FIELDS[kind])
    if kind == "tool_result" and "content" in sent:
        content = sent["content"]
        block["content"] = content if isinstance(content, str) else _blocks(content)
    return block


def _file(kind: str, source: Any) -> JsonObject:
    if at(source, "type") in ("url", "file"):
        refuse_link()
    if at(source, "type") == "text":
        return text_block(text_at(source, "data"))
    media_type, data = text_at(source, "media_type"), text_at(source, "data")
    if kind != "image" or not is_image(media_type):
        return text_block(NOT_PASSED_ON)
    return {"type": "image", "source": {"type": "base64", "media_type": media_type, "data": data}}


def _changed_tool(tool: Any) -> JsonObject:
    match at(tool, "type"):
        case "tool_reference":
            return only(tool, "type", "name")
        case "tool_definition":
            return {"type": "tool_definition", "definition": _tool(tool.get("definition"))}
    return refuse_tool(at(tool, "type"))


def _all_blocks(content: Any) -> Iterator[JsonObject]:
    for block in objects_at(content):
        yield block
        yield from _all_blocks(block.get("content"))


def _loaded_tool(block: JsonObject) -> str | None:
    if block["type"] == "tool_addition":
        return text_at(block, "tool", "name") or text_at(block, "tool", "definition", "name")
    return text_at(block, "tool_name") if block["type"] == "tool_reference" else None


def _chat_messages(message: JsonObject, images: Images) -> Iterator[Message]:
    role, blocks = message["role"], message["content"]
    if role == "assistant":
        text = "".join(text_at(block, "text") for block in blocks)
        calls = [
            tool_call(text_at(block, "id"), text_at(block, "name"), block.get("input"))
            for block in blocks
            if block["type"] == "tool_use"
        ]
        yield part(text or None, tool_calls=calls) if calls else part(text)
        return
    for block in blocks:
        if block["type"] == "tool_result":
            content = _chat_blocks(block.get("content", ""), images)
            yield {
                "role": "tool",
                "tool_call_id": text_at(block, "tool_use_id"),
                "content": content,
            }
    if content := _chat_blocks(blocks, images):
        yield {"role": role, "content": content}


def _chat_blocks(content: str | list[JsonObject], images: Images) -> list[JsonObject]:
    if isinstance(content, str):
        return [text_block(content)]
    blocks = []
    for block in content:
        if block["type"] == "text":
            blocks.append(text_block(text_at(block, "text")))
        elif block["type"] == "image":
            blocks.append(images.block(block["source"]["media_type"], block["source"]["data"]))
        elif name := _loaded_tool(block):
            blocks.append(text_block(f"[The tool {name} can now be called.]"))
    return blocks
