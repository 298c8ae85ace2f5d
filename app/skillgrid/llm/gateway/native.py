"""A program's request, sent as it was to a provider that speaks its format.

LiteLLM makes a request with next to nothing in it, which has the address, the credentials, the
output limit and the target's parameters. The program's body then takes the place of that one's.
So nothing that came from a sandbox is ever an argument of LiteLLM's.
"""

import json
from dataclasses import replace

import httpx

from skillgrid.llm.gateway.parameters import LEAST_THINKING_BUDGET
from skillgrid.llm.gateway.routes import Route
from skillgrid.llm.messages import Request, user
from skillgrid.llm.readers.reading import JsonObject, at, count_at, objects_at, text_at

_FORMATS = {"anthropic": "messages", "gemini": "generate_content"}
_EFFORT = "reasoning_effort"
_LEAST_GEMINI_BUDGET = 512


def is_native(request: Request, route: Route) -> bool:
    spoken = "responses" if route.responses else _FORMATS.get(route.provider)
    return request.native is not None and request.native.format == spoken


def carrier_for(request: Request) -> Request:
    """Return the request that LiteLLM is to make."""
    assert request.native is not None
    limit = min(request.max_output_tokens, request.native.output_limit or request.max_output_tokens)
    return replace(request, messages=[user(".")], tools=(), max_output_tokens=limit, native=None)


def with_native_body(request: Request, carrier: httpx.Request) -> httpx.Request:
    assert request.native is not None
    native, ours = request.native, json.loads(carrier.content)
    merge = {"messages": _for_messages, "responses": _for_responses}.get(native.format, _for_gemini)
    body = merge(dict(native.body), ours, request)
    headers = httpx.Headers(carrier.headers)
    headers.pop("content-length", None)
    for name, value in native.headers.items():
        values = [*headers.get_list(name, split_commas=True), *value.split(",")]
        headers[name] = ",".join(dict.fromkeys(values))
    content = json.dumps(body, ensure_ascii=False).encode()
    return httpx.Request("POST", carrier.url, headers=headers, content=content)


def _for_messages(body: JsonObject, ours: JsonObject, request: Request) -> JsonObject:
    if request.parameters.keys() & {"temperature", "top_p"}:
        body = _without(body, "temperature", "top_p", "top_k")
    if _sets_thinking(request):
        body = _without(body, "thinking")
    if _EFFORT in request.parameters:
        body["messages"] = [
            _without(each, "output_config") for each in body["messages"] if each["content"]
        ]
        config = _without(body.get("output_config") or {}, "effort") | ours.get("output_config", {})
        body = _without(body, "output_config") | ({"output_config": config} if config else {})
    body |= _without(ours, "messages", "output_config")
    if budget := count_at(body, "thinking", "budget_tokens"):
        fitted = min(budget, body["max_tokens"] - 1)
        body["thinking"] = body["thinking"] | {"budget_tokens": fitted}
        if fitted < LEAST_THINKING_BUDGET:
            del body["thinking"]
    if at(body, "thinking", "type") not in ("enabled", "adaptive"):
        # Anthropic refuses to clear thinking where there is none.
        edits = objects_at(body.pop("context_management", None), "edits")
        if edits := [edit for edit in edits if "thinking" not in text_at(edit, "type")]:
            body["context_management"] = {"edits": edits}
    return body


def _for_responses(body: JsonObject, ours: JsonObject, request: Request) -> JsonObject:
    if _sets_thinking(request):
        reasoning = _without(body.get("reasoning") or {}, "effort") | ours.get("reasoning", {})
        body["reasoning"] = reasoning
    return body | _without(ours, "input", "reasoning")


def _for_gemini(body: JsonObject, ours: JsonObject, request: Request) -> JsonObject:
    config = ours["generationConfig"]
    names = {"temperature": "temperature", "top_p": "topP", "seed": "seed"}
    chosen = {names[name]: value for name, value in request.parameters.items() if name in names}
    if _EFFORT in request.parameters:
        chosen["thinkingConfig"] = config.get("thinkingConfig")
    limit = config.get("max_output_tokens") or config["maxOutputTokens"]
    fitted = body["generationConfig"] | chosen | {"maxOutputTokens": limit}
    if (count_at(fitted, "thinkingConfig", "thinkingBudget") or 0) >= limit:
        budget = max(_LEAST_GEMINI_BUDGET, limit * 3 // 4)
        fitted["thinkingConfig"] = fitted["thinkingConfig"] | {"thinkingBudget": budget}
    return body | {"generationConfig": fitted}


def _sets_thinking(request: Request) -> bool:
    """Say whether the target sets how the model thinks, or samples as a thinking one cannot."""
    parameters = request.parameters
    sampling = (parameters.get(name, 1) for name in ("temperature", "top_p"))
    return _EFFORT in parameters or any(value != 1 for value in sampling)


def _without(holder: JsonObject, *names: str) -> JsonObject:
    return {name: value for name, value in holder.items() if name not in names}
