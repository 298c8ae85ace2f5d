"""The bridge by itself, with a stand-in for the model: what it takes, refuses and answers."""

import asyncio
import json
import socket
from contextlib import ExitStack
from dataclasses import replace
from urllib.parse import urlsplit

import anthropic
import httpx
import openai
import pytest
from google import genai

from skillgrid.llm.bridge import response as waiting
from skillgrid.llm.bridge.bodies import LARGEST_BODY_BYTES
from skillgrid.llm.bridge.server import MOST_REFUSALS, MOST_WAITING
from skillgrid.llm.digest import digest_of
from skillgrid.llm.faults import CallFailed, FaultCode
from skillgrid.llm.messages import texts_of
from skillgrid.llm.readers.reading import tool_call
from tests.support.bridges import (
    FORMATS,
    KEY,
    MODEL,
    QUESTION,
    SCHEMA,
    gemini,
    messages,
    reply,
    responses,
    served,
    streamed,
    with_fields,
    with_file,
    with_results,
)
from tests.support.client import eventually

STEEP = tool_call("call_1", "steep", {"tea": "sencha"})
each_format = pytest.mark.parametrize("make", FORMATS)


@pytest.fixture(scope="module")
def http():
    with httpx.Client(trust_env=False, verify=False, timeout=30) as client:
        yield client


@pytest.fixture
def start(http):
    with ExitStack() as stack:
        yield lambda answer=None: stack.enter_context(served(answer or reply(), http))


@pytest.fixture
def bridge(start):
    return start()


async def never(_request):
    await asyncio.Future()


def send_raw(bridge, data):
    url = urlsplit(bridge.url)
    connection = socket.create_connection((url.hostname, url.port), timeout=30)
    connection.sendall(data)
    return connection


def head_of(length):
    lines = ["POST /v1/messages HTTP/1.1", "Host: bridge", f"x-api-key: {KEY}"]
    return "\r\n".join([*lines, f"Content-Length: {length}", "", ""]).encode()


def send_call(bridge):
    body = json.dumps(streamed(messages()).body).encode()
    return send_raw(bridge, head_of(len(body)) + body)


def by_anthropic(url, streams):
    fields = {"model": MODEL, "max_tokens": 99, "messages": messages().body["messages"]}
    with anthropic.Anthropic(base_url=url, api_key=KEY, max_retries=0) as client:
        if streams:
            with client.messages.stream(**fields) as stream:
                text, use = stream.get_final_message().content
        else:
            text, use = client.messages.create(**fields).content
    return text.text, use.id, use.name, use.input


def by_openai(url, streams):
    with openai.OpenAI(base_url=f"{url}/v1", api_key=KEY, max_retries=0) as client:
        if streams:
            with client.responses.stream(model=MODEL, input=QUESTION) as stream:
                whole = stream.get_final_response()
        else:
            whole = client.responses.create(model=MODEL, input=QUESTION)
    call = whole.output[-1]
    return whole.output_text, call.call_id, call.name, json.loads(call.arguments)


def by_google(url, streams):
    with genai.Client(api_key=KEY, vertexai=False, http_options={"base_url": url}) as client:
        if streams:
            [whole] = client.models.generate_content_stream(model=MODEL, contents=QUESTION)
        else:
            whole = client.models.generate_content(model=MODEL, contents=QUESTION)
    text, call = whole.parts[0].text, whole.parts[1].function_call
    return text, call.id, call.name, call.args


@pytest.mark.parametrize("streams", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("read", [by_anthropic, by_openai, by_google])
def test_the_makers_client_reads_a_reply_that_it_waited_for(start, monkeypatch, read, streams):
    monkeypatch.setattr(waiting, "KEEP_ALIVE_SECONDS", 0.005)

    async def slowly(_request):
        await asyncio.sleep(0.03)
        return reply("At 80 °C.", STEEP)

    assert read(start(slowly).url, streams) == ("At 80 °C.", "call_1", "steep", {"tea": "sencha"})


@each_format
def test_a_conversation_is_given_in_the_chat_format(start, make):
    bridge = start(answer := reply("Steeping.", STEEP))

    bridge.ok(with_results(make(), bridge.ok(make())))

    system, user, assistant, result = (request := bridge.requests[1]).messages
    assert (system["role"], texts_of(system)) == ("system", ["Be brief."])
    assert (user["role"], texts_of(user)) == ("user", [QUESTION])
    assert assistant == answer.message
    assert (result["role"], result["tool_call_id"]) == ("tool", "call_1")
    assert "sencha" in texts_of(result)[0]
    assert request.tools == [{"name": "steep", "description": "Steeps.", "parameters": SCHEMA}]
    assert request.max_output_tokens == 4096


@each_format
@pytest.mark.parametrize("call_id", ["", "call_0", "functions.steep:0"])
def test_a_server_that_repeats_or_garbles_ids_gets_its_own_back(start, make, call_id):
    bridge = start(reply(None, STEEP | {"id": call_id}))

    second = with_results(make(), first_answer := bridge.ok(make()))
    bridge.ok(with_results(second, second_answer := bridge.ok(second)))

    assert with_results(make(), first_answer) != with_results(make(), second_answer)
    assert [m.get("tool_call_id") for m in bridge.requests[2].messages[3::2]] == [call_id] * 2


def test_free_form_tools_and_namespaces_become_functions_and_come_back(start):
    function = responses().body["tools"][0]
    tools = [
        function,
        {"type": "custom", "name": "exec"},
        {"type": "namespace", "name": "pot", "description": "", "tools": [function]},
        {"type": "tool_search", "execution": "client", "parameters": SCHEMA},
    ]
    calls = [
        tool_call("a", "exec", {"input": "1 + 1"}),
        tool_call("b", "pot__steep", {}),
        tool_call("c", "tool_search", {"tea": "assam"}),
    ]
    bridge = start(reply(None, *calls))

    script, steep, search = bridge.ok(responses(tools=tools))["output"]

    names = [tool["name"] for tool in bridge.requests[0].tools]
    assert names == ["steep", "exec", "pot__steep", "tool_search"]
    assert (script["type"], script["input"]) == ("custom_tool_call", "1 + 1")
    assert (steep["namespace"], steep["name"]) == ("pot", "steep")
    assert (search["type"], search["arguments"]) == ("tool_search_call", {"tea": "assam"})


def test_a_deferred_tool_is_offered_once_it_is_loaded_and_priced_each_time(bridge):
    tools = [{"name": "pour", "description": "p" * 5000, "input_schema": {}, "defer_loading": True}]
    references = [{"type": "tool_reference", "tool_name": "pour"}] * 10

    bridge.ok(messages(tools=tools))
    bridge.ok(
        messages({"type": "tool_result", "tool_use_id": "a", "content": references}, tools=tools)
    )

    before, after = bridge.requests
    assert (before.tools, after.tools[0]["name"]) == ([], "pour")
    assert after.most_input_tokens > 10 * 5000


@each_format
def test_an_image_is_priced_as_one_and_a_pdf_becomes_a_note(bridge, make):
    data = "A" * 1_000_000
    for ask in (
        make(),
        with_file(make, "image/png", data),
        with_file(make, "application/pdf", data),
    ):
        bridge.ok(ask)

    plain, image, pdf = bridge.requests
    assert 1000 < image.likely_input_tokens - plain.likely_input_tokens < 2000
    assert 48_000 < image.most_input_tokens - plain.most_input_tokens < 60_000
    assert "left out" in texts_of(pdf.messages[1])[1]
    assert data not in json.dumps(pdf.native.body)


URL = "https://example.com/a.png"
PNG = {"inlineData": {"mimeType": "image/png", "data": "AAAA"}}
ADDED = {"type": "tool_definition", "definition": {"type": "web_fetch_20250910"}}
REFUSED = {
    "trial's key": [replace(make(), headers={"x-api-key": "sk-other"}) for make in FORMATS],
    "model 'urn'": [messages(model="urn"), responses(model="urn"), gemini(model="urn")],
    "tool of type": [
        messages(tools=[{"type": "web_search_20250305", "name": "web_search"}]),
        messages({"type": "tool_addition", "tool": ADDED}),
        responses(tools=[{"type": "mcp", "server_url": URL}]),
        responses(tools=[{"type": "tool_search"}]),
        responses(tools=[{"type": "namespace", "name": "a", "tools": [{"type": "web_search"}]}]),
        responses(input=[{"type": "additional_tools", "tools": [{"type": "code_interpreter"}]}]),
        responses(tool_choice={"type": "image_generation"}),
        gemini(tools=[{"functionDeclarations": [], "googleSearch": {}}]),
        gemini(tools=[{"url_context": {}}]),
    ],
    "URL or id": [
        messages({"type": "image", "source": {"type": "url", "url": URL}}),
        messages(
            {"type": "tool_result", "content": [{"type": "document", "source": {"type": "file"}}]}
        ),
        responses({"type": "input_image", "image_url": URL}),
        responses({"type": "input_file", "file_url": URL}),
        gemini({"file_data": {"file_uri": URL}}),
        gemini({"functionResponse": {"parts": [{"fileData": {"fileUri": URL}}]}}),
    ],
    "keeps or runs": [
        messages(mcp_servers=[{"url": URL}]),
        messages(container="container_1"),
        responses(previous_response_id="resp_1"),
        responses(conversation="conv_1"),
        gemini(cached_content="cachedContents/1"),
    ],
    "content of type": [
        messages({"type": "container_upload", "file_id": "file_1"}),
        responses(input=[{"type": "item_reference", "id": "msg_1"}]),
        gemini({"executableCode": {"code": "1"}}),
    ],
    "neither the user's": [gemini(contents=[{"role": "model", "parts": [PNG]}])],
    "no messages": [responses(input=[])],
    "levels deep": [messages(metadata=json.loads("[" * 100 + "]" * 100))],
    "commas and brackets": [messages(metadata=[0] * 600_000)],
    "not a JSON object": [replace(messages(), body=[])],
    "not a model call": [replace(messages(), path="/v1/messages/batches")],
    "compressed": [replace(messages(), headers={"x-api-key": KEY, "content-encoding": "gzip"})],
}


@pytest.mark.parametrize(("why", "asks"), REFUSED.items(), ids=list(REFUSED))
def test_what_is_refused(bridge, why, asks):
    for ask in asks:
        response = bridge.post(ask)

        assert response.is_client_error, ask
        assert why in response.json()["error"]["message"] == bridge.bridge.refusals[-1]
    assert bridge.requests == []


def test_a_programs_own_name_for_the_model_passes(bridge):
    bridge.ok(messages(model=f"{MODEL}[1m]"))
    bridge.ok(gemini(model=f"{MODEL}-customtools"))

    assert len(bridge.requests) == 2


def test_refusals_are_few_and_short_and_have_no_key(bridge):
    for number in range(MOST_REFUSALS + 5):
        bridge.post(messages(model=f"{number} {KEY} {'x' * 5000}"))

    refusals = bridge.bridge.refusals
    assert len(refusals) == MOST_REFUSALS
    assert all(len(each) <= 300 and KEY not in each for each in refusals)


def test_an_oversize_body_is_refused_before_it_is_sent(bridge):
    with send_raw(bridge, head_of(LARGEST_BODY_BYTES + 1)) as connection:
        assert b" 413 " in connection.recv(100)


def variants(value):
    """Yield the JSON with each of its values in turn replaced by one of another type."""
    yield from (None, 7, "\ud800", [[]], {"type": []})
    if isinstance(value, dict):
        for key, each in value.items():
            yield from (value | {key: other} for other in variants(each))
    elif isinstance(value, list):
        for at, each in enumerate(value):
            yield from ([*value[:at], other, *value[at + 1 :]] for other in variants(each))


@each_format
def test_a_malformed_body_is_refused_or_read_but_breaks_nothing(start, make):
    bridge = start(reply("Steeping.", STEEP))
    ask = with_results(with_file(make, "image/png"), bridge.ok(make()))

    statuses = {
        bridge.http.post(
            bridge.url + ask.path, content=json.dumps(b), headers=ask.headers
        ).status_code
        for b in variants(ask.body)
    }

    assert statuses <= {200, 400, 403}
    for request in bridge.requests:
        assert request.most_input_tokens > 0
        assert all(isinstance(text, str) for m in request.messages for text in texts_of(m))


def test_counting_tokens_and_checking_the_connection_cost_nothing(bridge):
    counted = bridge.ok(replace(messages(), path="/v1/messages/count_tokens"))

    assert counted["input_tokens"] == bridge.ok(gemini(action="countTokens"))["totalTokens"] > 0
    assert bridge.http.head(bridge.url).status_code == 200
    assert (bridge.requests, bridge.bridge.refusals) == ([], [])


@each_format
@pytest.mark.parametrize(
    "error", [CallFailed(FaultCode.KEY_REFUSED, "sk-real"), OSError("sk-real")]
)
def test_a_failed_call_ends_as_an_error_that_tells_nothing(start, make, error, caplog):
    async def fail(_request):
        raise error

    bridge, ask, received = start(fail), streamed(make()), []
    sending = bridge.http.stream("POST", bridge.url + ask.path, json=ask.body, headers=ask.headers)

    with pytest.raises(httpx.RemoteProtocolError), sending as response:
        received.extend(response.iter_text())

    assert "The model call" in "".join(received)
    assert "sk-real" not in "".join(received) + caplog.text
    assert not [record for record in caplog.records if record.exc_info]


def test_calls_wait_in_a_bounded_line_and_end_with_the_bridge(http):
    cancelled = []

    async def until_cancelled(request):
        try:
            await never(request)
        finally:
            await asyncio.sleep(0.01)
            cancelled.append(request)

    with ExitStack() as stack:
        with served(until_cancelled, http) as bridge:
            connections = [stack.enter_context(send_call(bridge)) for _ in range(MOST_WAITING)]
            assert all(b" 200 " in each.recv(4096) for each in connections)
            assert bridge.post(messages()).status_code == 429

        assert len(cancelled) == len(bridge.requests) == 1
        assert [each.recv(4096) for each in connections] == [b""] * MOST_WAITING


def test_a_call_outlives_its_client_but_none_is_begun_for_one_that_has_gone(start):
    may_end, ended = [], []

    async def when_told(request):
        while not may_end:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        ended.append(request)
        return reply()

    bridge = start(when_told)
    with send_call(bridge) as first, send_call(bridge) as second:
        assert first.recv(4096)
        assert second.recv(4096)
        eventually(lambda: bridge.requests)
    bridge.http.head(bridge.url)  # By its answer, the bridge has seen them go.
    may_end.append(True)
    bridge.ok(messages())

    assert len(ended) == len(bridge.requests) == 2


def test_a_digest_ignores_a_sessions_ids_and_timings_but_not_a_result(bridge):
    def digest(session, output):
        result = {"type": "function_call_output", "call_id": "a", "output": output}
        ask = responses(prompt_cache_key=session)
        bridge.ok(with_fields(ask, input=[*ask.body["input"], result | {"id": session}]))
        return digest_of(bridge.requests[-1])

    first = digest("one", "Chunk ID: 1a\nWall time: 0.1 seconds\ngreen")

    assert digest("two", "Chunk ID: 2b\nWall time: 0.2 seconds\ngreen") == first
    assert digest("one", "Chunk ID: 1a\nWall time: 0.1 seconds\nblack") != first
