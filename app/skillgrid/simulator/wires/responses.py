"""The wire format of OpenAI's Responses."""

import time
from collections.abc import Iterator
from uuid import uuid4

from skillgrid.simulator.exchange import Call, Completion, JsonObject, ToolUse
from skillgrid.simulator.signatures import sealed_id, sign
from skillgrid.simulator.tokens import Block, Usage, as_text
from skillgrid.simulator.wires.openai_common import api_key_of, error_body, reasons
from skillgrid.simulator.wires.responses_stream import events_of
from skillgrid.simulator.wires.wire import Posted, UsageFields, parts_of, text_of

USAGE_FIELDS = UsageFields("usage", "input_tokens", "output_tokens")
CALLS = ("function_call", "custom_tool_call", "tool_search_call")
RESULTS = ("function_call_output", "custom_tool_call_output", "tool_search_output")
AFTER_REASONING = "_sim"
"""Follows the kind in the id of an item that may come back only after its reasoning."""
_REASONS = {"complete": None, "cut_off": "max_output_tokens", "filtered": "content_filter"}
_STATUSES = ("completed", "failed", "cancelled", "in_progress", "queued", "incomplete")

refuse = error_body


def read(posted: Posted) -> Call:
    body = posted.body
    items = items_in(body)

    def said_by(*roles: str) -> list[str]:
        messages = [item for item in items if "content" in item]
        return [text_of(each["content"]) for each in messages if each.get("role") in roles]

    parts = [part for item in items for part in _parts(item)]
    images = [part.get("image_url") or "" for part in parts if part["type"] == "input_image"]
    instructions = [body["instructions"]] if body.get("instructions") else []
    tools = tools_in(body)
    schema = body.get("text", {}).get("format", {}).get("schema")
    prompt, *later_prompts = said_by("user") or [""]
    return Call(
        wire="openai",
        api="responses",
        model=body["model"],
        api_key=api_key_of(posted),
        system="\n".join([*instructions, *said_by("system", "developer")]),
        prompt=prompt,
        later_prompts=later_prompts,
        tools=[tool.get("name") or tool["type"] for tool in tools],
        tool_results=[text_of(_parts(item)) for item in items if item.get("type") in RESULTS],
        max_output_tokens=body.get("max_output_tokens"),
        reply_schema=schema,
        body=body,
        images=[url.partition(",")[2] for url in images],
        streams=bool(body.get("stream")),
        cache_key=body.get("prompt_cache_key"),
        thinks=reasons(body["model"], (body.get("reasoning") or {}).get("effort")),
        blocks=[
            *(Block.of("tool", each) for each in [*tools_in(body, searched=False), schema] if each),
            *(Block.of("system", text) for text in instructions),
            *(block for item in items for block in _blocks(item)),
        ],
    )


def write(call: Call, answer: Completion, usage: Usage) -> JsonObject:
    status, reason = _ending(answer)
    output = _items(call, answer)
    if output and status == "incomplete":
        output[-1]["status"] = "incomplete"
    if usage.thinking_tokens or answer.signature:
        reasoning = _reasoning(answer, usage)
        if output:
            kind = output[0]["id"].partition("_")[0]
            output[0]["id"] = sealed_id(kind + AFTER_REASONING, reasoning["id"])
        output.insert(0, reasoning)
    failure = {"code": "server_error", "message": "Simulated fault."}
    return {
        # LiteLLM does not always pass on the header that says so.
        "id": f"resp_simulated_{uuid4().hex}",
        "object": "response",
        "created_at": int(time.time()),
        "model": answer.reported_model or call.model,
        "status": status,
        "error": failure if status == "failed" else None,
        "incomplete_details": {"reason": reason} if reason else None,
        "output": output,
        "parallel_tool_calls": call.body.get("parallel_tool_calls") is not False,
        "tool_choice": call.body.get("tool_choice", "auto"),
        "tools": call.body.get("tools", []),
        "usage": {
            "input_tokens": usage.input_tokens,
            "input_tokens_details": {
                "cached_tokens": usage.cache_read_tokens,
                "cache_write_tokens": usage.cache_write_tokens,
            },
            "output_tokens": usage.output_tokens,
            "output_tokens_details": {"reasoning_tokens": usage.thinking_tokens},
            "total_tokens": usage.input_tokens + usage.output_tokens,
        },
    }


def stream(call: Call, reply: JsonObject) -> Iterator[JsonObject | str]:
    for number, event in enumerate(events_of(reply)):
        yield {**event, "sequence_number": number}


def read_usage(usage: JsonObject) -> Usage:
    cache = usage.get("input_tokens_details") or {}
    return Usage(
        input_tokens=usage.get("input_tokens") or 0,
        cache_read_tokens=cache.get("cached_tokens") or 0,
        cache_write_tokens=cache.get("cache_write_tokens") or 0,
        output_tokens=usage.get("output_tokens") or 0,
        thinking_tokens=(usage.get("output_tokens_details") or {}).get("reasoning_tokens") or 0,
    )


def items_in(body: JsonObject) -> list[JsonObject]:
    items = body.get("input", [])
    if isinstance(items, str):
        return [{"role": "user", "content": items}]
    return [_as_said(item) if item.get("type") == "agent_message" else item for item in items]


def tools_in(body: JsonObject, *, searched: bool = True) -> list[JsonObject]:
    """Return every tool on offer. One that is in a namespace carries that name too."""
    kinds = ("additional_tools", "tool_search_output") if searched else ("additional_tools",)
    holders = [body, *(item for item in items_in(body) if item.get("type") in kinds)]
    tools = []
    for tool in (each for holder in holders for each in holder.get("tools", [])):
        if tool["type"] == "namespace":
            tools += [{**inner, "namespace": tool["name"]} for inner in tool["tools"]]
        else:
            tools.append(tool)
    return tools


def _as_said(item: JsonObject) -> JsonObject:
    """Return what one of Codex's agents tells another, as a user's message."""
    texts = [part.get("text") or part["encrypted_content"] for part in item["content"]]
    return {"role": "user", "content": [{"type": "input_text", "text": text} for text in texts]}


def _parts(item: JsonObject) -> list[JsonObject]:
    if item.get("type") == "tool_search_output":
        return parts_of(as_text(item["tools"]))
    return parts_of(item["output"] if item.get("type") in RESULTS else item.get("content"))


def _blocks(item: JsonObject) -> Iterator[Block]:
    if item.get("type") in CALLS:
        name = item.get("name", "tool_search")
        yield Block.of("call", f"{name} {item.get('arguments', item.get('input'))}")
    if item.get("encrypted_content"):
        yield Block.of("thinking", item["encrypted_content"])
    for part in _parts(item):
        text = part.get("text", part.get("refusal"))
        yield Block.of_image(part) if text is None else Block.of(item.get("role", "tool"), text)


def _ending(answer: Completion) -> tuple[str, str | None]:
    """Return the status, and the reason if it is incomplete."""
    if answer.native_finish in _STATUSES:
        return answer.native_finish, None
    reason = answer.native_finish or _REASONS[answer.finish]
    return "incomplete" if reason else "completed", reason


def _reasoning(answer: Completion, usage: Usage) -> JsonObject:
    item_id = f"rs_{uuid4().hex}"
    encrypted = answer.signature or sign("reasoning", usage.thinking_tokens)
    return {"type": "reasoning", "id": item_id, "summary": [], "encrypted_content": encrypted}


def _items(call: Call, answer: Completion) -> list[JsonObject]:
    items = []
    if answer.commentary:
        items.append(_message("commentary", _text_part(answer.commentary)))
    if answer.text:
        phase = "commentary" if answer.tool_uses else "final_answer"
        items.append(_message(phase, _text_part(answer.text)))
    if answer.refusal:
        items.append(_message("final_answer", {"type": "refusal", "refusal": answer.refusal}))
    tools = {tool.get("name") or tool["type"]: tool for tool in tools_in(call.body)}
    return items + [_tool_call(use, tools.get(use.name, {})) for use in answer.tool_uses]


def _text_part(text: str) -> JsonObject:
    return {"type": "output_text", "text": text, "annotations": []}


def _message(phase: str, part: JsonObject) -> JsonObject:
    return {
        "type": "message",
        "id": f"msg_{uuid4().hex}",
        "role": "assistant",
        "status": "completed",
        "phase": phase,
        "content": [part],
    }


def _tool_call(use: ToolUse, tool: JsonObject) -> JsonObject:
    unique, arguments = uuid4().hex, as_text(use.arguments)
    item = {"call_id": f"call_{unique[:24]}", "name": use.name, "status": "completed"}
    if tool.get("type") == "tool_search":
        del item["name"]
        search = {"execution": "client", "arguments": use.arguments}
        return {"type": "tool_search_call", "id": f"tsc_{unique}", **item, **search}
    if "namespace" in tool:
        item["namespace"] = tool["namespace"]
    if tool.get("type") == "custom":
        # A script may give it as it would to a function, so that one serves every format.
        text = (
            use.arguments.get("input", arguments) if isinstance(use.arguments, dict) else arguments
        )
        return {"type": "custom_tool_call", "id": f"ctc_{unique}", **item, "input": text}
    return {"type": "function_call", "id": f"fc_{unique}", **item, "arguments": arguments}
