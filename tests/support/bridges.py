"""A bridge on the test's own loopback, and requests for it in each format."""

from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import httpx

from skillgrid.kit.hosting import in_thread, listen, url_of
from skillgrid.llm.bridge import Bridge, BridgeRules, open_bridge
from skillgrid.llm.messages import Reply
from tests.simulator.requests import Ask

KEY = "made-up-key"
MODEL = "kettle"
QUESTION = "How long does green tea steep?"
SCHEMA = {"type": "object", "properties": {"tea": {"type": "string"}}}
MARK = {"cache_control": {"type": "ephemeral"}}


def reply(text="None.", *calls, **fields):
    message = {"role": "assistant", "content": text}
    return Reply(
        message=message | {"tool_calls": list(calls)} if calls else message,
        **{"finish": "complete"} | fields,
    )


@dataclass
class Served:
    url: str
    http: httpx.Client
    bridge: Bridge | None = None
    requests: list = field(default_factory=list)

    def post(self, ask):
        return self.http.post(self.url + ask.path, json=ask.body, headers=ask.headers)

    def ok(self, ask):
        response = self.post(ask)
        assert response.status_code == 200, response.text
        return response.json()


@contextmanager
def served(answer, http, parameters=(), most_tokens=4096, on_close=None):
    """`answer` is a reply, or an async function from the request to one."""

    async def ask(request):
        running.requests.append(request)
        return await answer(request) if callable(answer) else answer

    async def main(stop, on_ready):
        rules = BridgeRules(MODEL, KEY, most_tokens, dict(parameters))
        async with open_bridge(listener, rules, ask) as running.bridge:
            on_ready()
            await stop.wait()
        if on_close:
            await on_close()

    with listen("127.0.0.1", 0) as listener:
        running = Served(url_of(listener), http)
        with in_thread(main):
            yield running


def with_fields(ask, **fields):
    return replace(ask, body=ask.body | fields)


def messages(*blocks, system="Be brief.", **fields):
    body = {
        "model": MODEL,
        "max_tokens": 32_000,
        "system": [{"type": "text", "text": system, **MARK}],
        "tools": [{"name": "steep", "description": "Steeps.", "input_schema": SCHEMA}],
        "messages": [{"role": "user", "content": [{"type": "text", "text": QUESTION}, *blocks]}],
    }
    return Ask("/v1/messages?beta=true", body | fields, {"x-api-key": KEY})


def responses(*parts, system="Be brief.", **fields):
    said = [{"type": "input_text", "text": QUESTION}, *parts]
    body = {
        "model": MODEL,
        "input": [
            {"type": "message", "role": "developer", "content": system},
            {"type": "message", "role": "user", "content": said},
        ],
        "tools": [
            {"type": "function", "name": "steep", "description": "Steeps.", "parameters": SCHEMA}
        ],
    }
    return Ask("/v1/responses", body | fields, {"authorization": f"Bearer {KEY}"})


def gemini(*parts, system="Be brief.", model=MODEL, action="generateContent", **fields):
    function = {"name": "steep", "description": "Steeps.", "parametersJsonSchema": SCHEMA}
    body = {
        "systemInstruction": {"parts": [{"text": system}]},
        "contents": [{"role": "user", "parts": [{"text": QUESTION}, *parts]}],
        "tools": [{"functionDeclarations": [function]}],
    }
    return Ask(f"/v1beta/models/{model}:{action}", body | fields, {"x-goog-api-key": KEY})


FORMATS = [messages, responses, gemini]


def streamed(ask):
    if "contents" in ask.body:
        return replace(ask, path=ask.path.replace(":generate", ":streamGenerate") + "?alt=sse")
    return with_fields(ask, stream=True)


def with_file(make, media_type, data="AAAA", **fields):
    source = {"type": "base64", "media_type": media_type, "data": data}
    url, is_image = f"data:{media_type};base64,{data}", media_type.startswith("image")
    parts = {
        messages: {"type": "image" if is_image else "document", "source": source},
        responses: {"type": "input_image", "image_url": url}
        if is_image
        else {"type": "input_file", "file_data": url},
        gemini: {"inlineData": {"mimeType": media_type, "data": data}},
    }
    return make(parts[make], **fields)


def with_results(ask, answer):
    """Return the next request of a conversation, with the calls' results last to first."""
    if "messages" in ask.body:
        results = [
            {"type": "tool_result", "tool_use_id": use["id"], "content": use["input"]["tea"]}
            for use in reversed(answer["content"])
            if use["type"] == "tool_use"
        ]
        more = [{"role": "assistant", "content": answer["content"]}]
        more.append({"role": "user", "content": results})
        return with_fields(ask, messages=ask.body["messages"] + more)
    if "input" in ask.body:
        results = [
            {
                "type": "function_call_output",
                "call_id": call["call_id"],
                "output": call["arguments"],
            }
            for call in reversed(answer["output"])
            if call["type"] == "function_call"
        ]
        return with_fields(ask, input=ask.body["input"] + answer["output"] + results)
    said = answer["candidates"][0]["content"]
    results = [
        {"functionResponse": {"id": call["id"], "name": call["name"], "response": call["args"]}}
        for part in said["parts"]
        if (call := part.get("functionCall"))
    ]
    more = [said, {"role": "user", "parts": results}]
    return with_fields(ask, contents=ask.body["contents"] + more)
