"""Damaged replies, rate limits and malformed requests."""

import json
from dataclasses import replace

import httpx
import pytest

from skillgrid.simulator.exchange import Completion
from skillgrid.simulator.rate_limits import rate_limited
from tests.simulator.requests import FORMATS, chat, claude, closed, gemini, responses, user

WHOLE = Completion("Two minutes. " * 40, input_tokens=1000, output_tokens=200)
COUNTS = {
    chat: ("usage", "prompt_tokens", "completion_tokens"),
    responses: ("usage", "input_tokens", "output_tokens"),
    claude: ("usage", "input_tokens", "output_tokens"),
    gemini: ("usageMetadata", "promptTokenCount", "candidatesTokenCount"),
}


@pytest.fixture
def damaged(provider):
    """A function that damages the next reply, which must still be billed in full."""
    yield lambda damage: provider.will(replace(WHOLE, damage=damage))
    billed = {(each.input_tokens, each.output_tokens) for each in provider.simulator.ledger.entries}
    assert billed == {(1000, 200)}


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("ask", FORMATS)
def test_a_reply_breaks_off_after_a_good_start(provider, damaged, ask, stream):
    damaged("breaks_off")
    sent = ask(stream=stream)
    url = provider.simulator.url + sent.path

    with provider.http.stream("POST", url, json=sent.body, headers=sent.headers) as response:
        chunks = response.iter_bytes()
        assert response.status_code == 200
        assert next(chunks)
        with pytest.raises(httpx.RemoteProtocolError, match="without sending complete"):
            list(chunks)


def test_a_dropped_call_gets_no_reply_at_all(provider, damaged):
    damaged("dropped")

    with pytest.raises(httpx.RemoteProtocolError, match="without sending a response"):
        provider.post(chat())


@pytest.mark.parametrize(("damage", "status"), [("gateway_timeout", 504), ("garbled", 200)])
def test_a_reply_is_replaced_by_something_that_is_not_json(provider, damaged, damage, status):
    damaged(damage)

    response = provider.post(claude())

    assert response.status_code == status
    with pytest.raises(json.JSONDecodeError):
        json.loads(response.text)


@pytest.mark.parametrize("ask", FORMATS)
def test_usage_or_one_of_its_counts_is_missing(provider, damaged, ask):
    usage, *counts = COUNTS[ask]
    for damage, missing in zip(("no_input_count", "no_output_count"), counts, strict=True):
        damaged(damage)
        assert set(counts) - provider.reply(ask())[usage].keys() == {missing}

    damaged("no_usage")
    assert usage not in provider.reply(ask())


def test_a_rate_limit_slides_and_is_for_each_model(provider):
    now = [0]
    provider.simulator.script = rate_limited(lambda _call: WHOLE, 2, clock=lambda: now[0])

    def status_at(seconds, ask):
        now[0] = seconds
        return provider.post(ask).status_code

    assert [status_at(at, chat()) for at in (0, 30, 59, 60, 61)] == [200, 200, 429, 200, 429]
    assert status_at(61, claude()) == 200
    assert len(provider.simulator.ledger.entries) == 4


@pytest.mark.parametrize("retry_after", [True, False])
@pytest.mark.parametrize(
    ("ask", "kind", "wait"),
    [
        (responses, "rate_limit_exceeded", "'retry-after-ms': '7000'"),
        (claude, "rate_limit_error", "'retry-after': '7'"),
        (gemini, "PerMinute", '"retryDelay": "7s"'),
    ],
)
def test_each_provider_words_a_rate_limit_in_its_own_way(provider, ask, kind, wait, retry_after):
    provider.simulator.script = rate_limited(lambda _call: WHOLE, 1, 7, retry_after, lambda: 0)
    provider.reply(ask())

    refused = provider.post(ask())

    assert kind in refused.text
    assert (wait in f"{dict(refused.headers)} {refused.text}") == retry_after


@pytest.mark.parametrize("content", [b"", b"{", b"[]", b"{}", b"\xff", b'{"model": NaN}'])
@pytest.mark.parametrize("ask", FORMATS)
def test_a_body_that_is_no_request_is_a_400(provider, ask, content):
    url = provider.simulator.url + ask().path

    assert provider.http.post(url, content=content, headers=ask().headers).status_code == 400
    assert len(provider.simulator.violations) == 1


def spoiled(value):
    """Yield copies of a JSON value, each with one part of it replaced."""
    yield from (None, 7, "x", [], {})
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from ({**value, name: each} for each in spoiled(inner))
    if isinstance(value, list) and value:
        yield from ([each, *value[1:]] for each in spoiled(value[0]))


@pytest.mark.parametrize(
    "ask",
    [
        chat(tools=[{"type": "function", "function": {"name": "steep"}}], stream=True),
        responses(input=[user()], tools=[{"type": "function", "name": "steep"}], stream=True),
        claude(output_config={"format": {"type": "json_schema", "schema": closed()}}),
        gemini(tools=[{"functionDeclarations": [{"name": "steep"}]}]),
    ],
)
def test_no_spoiled_field_gives_a_500(provider, ask):
    statuses = {provider.post(replace(ask, body=body)).status_code for body in spoiled(ask.body)}

    assert statuses == {200, 400}
