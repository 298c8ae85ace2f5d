"""LiteLLM's arguments for a request."""

import os
import re
from typing import Any

from skillgrid.kit.text import map_strings
from skillgrid.llm.caching import cache_marks
from skillgrid.llm.gateway.native import carrier_for, is_native
from skillgrid.llm.gateway.parameters import fitted_parameters
from skillgrid.llm.gateway.providers import server_key
from skillgrid.llm.gateway.routes import Route, is_openai_reasoner
from skillgrid.llm.gateway.translation import translated
from skillgrid.llm.messages import JsonSchema, Message, Request, blocks_of, text_of, texts_of
from skillgrid.llm.models import Model
from skillgrid.llm.replay import replayed_items, replayed_parts
from skillgrid.llm.reply_schemas import fitted_schema

_LONGEST_TOOL_NAME = 64
_ACCOUNT_HEADERS = {
    "OPENAI_ORG_ID": "OpenAI-Organization",
    "OPENAI_ORGANIZATION": "OpenAI-Organization",
    "OPENAI_PROJECT_ID": "OpenAI-Project",
}


def arguments_for(model: Model, request: Request, route: Route) -> dict[str, Any]:
    """Return those of `aresponses` or of `acompletion`. Raise ParameterRefused."""
    if is_native(request, route):
        request = carrier_for(request)
    elif request.native:
        request = translated(request, model)
    limit = model.output_limit(request.max_output_tokens)
    parameters = fitted_parameters(route, dict(request.parameters), limit)
    arguments: dict[str, Any] = {
        "model": f"{route.provider}/{route.name}",
        "api_base": model.endpoint.base_url,
        "api_key": model.endpoint.api_key or server_key(route.provider),
        # Retries are ours, so that they are throttled and counted.
        "num_retries": 0,
        "max_retries": 0,
    }
    # The server's organization and project go with the server's key alone.
    if route.provider == "openai" and arguments["api_key"] == server_key("openai"):
        arguments["extra_headers"] = {
            header: value for name, header in _ACCOUNT_HEADERS.items() if (value := os.getenv(name))
        }
    if not route.responses:
        return arguments | parameters | _for_chat(model, request, limit)
    if effort := parameters.pop("reasoning_effort", None):
        parameters["reasoning"] = {"effort": effort}
    return arguments | parameters | _for_responses(model, request, limit)


def _for_chat(model: Model, request: Request, limit: int) -> dict[str, Any]:
    # OpenAI's newer models refuse the older name, which is the only one that some servers know.
    is_openai = model.endpoint.connection in ("openai", "azure")
    newer_name = is_openai or is_openai_reasoner(model.remote_name)
    arguments: dict[str, Any] = {
        "messages": _chat_messages(model, request),
        "max_completion_tokens" if newer_name else "max_tokens": limit,
    }
    if request.tools:
        # Copies, because LiteLLM edits them in place.
        arguments["tools"] = [
            {"type": "function", "function": map_strings(tool, str)} for tool in request.tools
        ]
    if request.reply_schema:
        schema = _strict(model, request.reply_schema)
        arguments["response_format"] = {"type": "json_schema", "json_schema": schema}
    return arguments


def _chat_messages(model: Model, request: Request) -> list[Message]:
    runs = [replayed_parts(message) for message in request.messages]
    if request.images:
        last = runs[-1][-1]
        images = [{"type": "image_url", "image_url": {"url": url}} for url in request.images]
        last["content"] = images + [{"type": "text", "text": text} for text in texts_of(last)]
    if model.provider == "openai":
        for [message, *_] in runs:
            _fit_for_openai(message, model)
    for position in cache_marks(model, request):
        _mark_for_caching(runs[position][-1])
    return [message for run in runs for message in run]


def _fit_for_openai(message: Message, model: Model) -> None:
    # For o3 and o4-mini, LiteLLM would make the system prompt a message of the user's.
    if message["role"] == "system" and re.match(r"o\d", model.remote_name):
        message["role"] = "developer"
    for call in message.get("tool_calls") or []:
        call["function"]["name"] = _fitted_name(call["function"].get("name"))


def _fitted_name(name: str | None) -> str:
    """Return a tool's name as OpenAI takes it back. A model may make up one that it refuses."""
    return re.sub(r"[^a-zA-Z0-9_-]", "_", name or "_")[:_LONGEST_TOOL_NAME]


def _mark_for_caching(message: Message) -> None:
    mark = {"cache_control": {"type": "ephemeral"}}
    if message["role"] == "tool" and not message["content"]:
        message |= mark  # Anthropic refuses a mark on empty text, but not on the result itself.
    elif content := message.get("content"):
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        message["content"] = [*blocks[:-1], blocks[-1] | mark]


def _for_responses(model: Model, request: Request, limit: int) -> dict[str, Any]:
    items = [item for message in request.messages for item in _items(message)]
    for item in items:
        if item.get("type") == "function_call":
            item["name"] = _fitted_name(item.get("name"))
    if request.images:
        items[-1]["content"] = [*map(_input_image, request.images), *items[-1]["content"]]
    arguments: dict[str, Any] = {
        "input": items,
        "max_output_tokens": limit,
        # OpenAI then keeps nothing, so the reasoning must travel with the conversation.
        "store": False,
        "include": ["reasoning.encrypted_content"],
    }
    if request.tools:
        # As on Chat Completions. Responses would make them strict.
        arguments["tools"] = [
            {"type": "function", "strict": False, **map_strings(tool, str)}
            for tool in request.tools
        ]
    if request.reply_schema:
        schema = _strict(model, request.reply_schema)
        arguments["text"] = {"format": {"type": "json_schema", **schema}}
    return arguments


def _items(message: Message) -> list[dict[str, Any]]:
    role = message["role"]
    if role not in ("tool", "assistant"):
        return [{"type": "message", "role": role, "content": _input_parts(message)}]
    text = text_of(message)
    if role == "tool":
        return [
            {"type": "function_call_output", "call_id": message["tool_call_id"], "output": text}
        ]
    said = [{"type": "message", "role": role, "content": text}] if text else []
    calls = [
        {"type": "function_call", "call_id": call["id"], **call["function"]}
        for call in message.get("tool_calls") or []
    ]
    return replayed_items(message) or said + calls


def _input_parts(message: Message) -> list[dict[str, Any]]:
    return [
        {"type": "input_text", "text": block["text"]}
        if "text" in block
        else _input_image(block["image_url"]["url"])
        for block in blocks_of(message)
    ]


def _input_image(url: str) -> dict[str, Any]:
    return {"type": "input_image", "image_url": url, "detail": "auto"}


def _strict(model: Model, schema: JsonSchema) -> JsonSchema:
    fitted = fitted_schema(map_strings(schema, str), bounds_lists=model.provider != "anthropic")
    return {"name": "reply", "strict": True, "schema": fitted}
