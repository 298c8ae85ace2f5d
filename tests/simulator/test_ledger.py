"""What the simulator bills, and how it counts."""

import json
from dataclasses import replace

import httpx
import pytest

from skillgrid.simulator.exchange import Completion, Refusal, ToolUse
from skillgrid.simulator.ledger import Rates
from skillgrid.simulator.server import Simulator
from tests.simulator.requests import (
    FORMATS,
    GPT,
    HAIKU,
    MARK,
    OPUS_4,
    SONNET,
    Provider,
    chat,
    claude,
    gemini,
    responses,
    text,
    user,
)

COUNTED = Completion(
    "Two minutes.", input_tokens=1000, cached_tokens=600, output_tokens=50, thinking_tokens=30
)
LONG = "Steep it well. " * 1400  # About 5,000 tokens.


@pytest.mark.parametrize(
    ("ask", "millionths"),
    [
        (chat(), 400 * 2.5 + 600 * 1.25 + 50 * 10),
        (responses(), 400 * 5 + 600 * 0.5 + 50 * 30),
        (claude(), 400 * 2 + 600 * 0.2 + 50 * 10),
        (gemini("gemini-2.5-flash"), 400 * 0.3 + 600 * 0.03 + 50 * 2.5),
    ],
)
def test_a_call_is_billed_at_its_models_rates(provider, ask, millionths):
    provider.will(COUNTED)

    entry = provider.billed(ask)

    assert entry.cost_usd == provider.simulator.ledger.total_usd == pytest.approx(millionths / 1e6)
    assert (entry.api_key, entry.thinking_tokens) == ("key", 30)


@pytest.mark.parametrize("ask", FORMATS)
def test_a_raw_reply_is_billed_by_its_usage(provider, ask):
    provider.will(replace(COUNTED, cache_write_tokens=None if ask is gemini else 100))
    provider.will(Refusal(200, raw_body=json.dumps(provider.reply(ask()))))
    provider.reply(ask())

    written, raw = provider.simulator.ledger.entries
    assert raw == written


@pytest.mark.parametrize("refusal", [Refusal(500), Refusal(200, raw_body='{"usage": []}')])
def test_a_refusal_with_no_usage_is_not_billed(provider, refusal):
    provider.will(refusal)

    assert provider.post(chat()).status_code == refusal.status
    assert provider.simulator.ledger.entries == []


def test_a_long_context_costs_more_throughout(provider):
    provider.will(Completion(input_tokens=300_000, output_tokens=1000))

    assert provider.billed(responses()).cost_usd == pytest.approx(3 + 0.045)


def test_an_unknown_model_has_no_cost_until_it_is_given_rates(provider):
    provider.will(COUNTED)
    unpriced = provider.billed(chat("kettle"))
    provider.simulator.ledger.rates["kettle"] = Rates(input=1, output=20)

    assert (unpriced.input_tokens, unpriced.cost_usd) == (1000, None)
    assert provider.billed(chat("kettle")).cost_usd == pytest.approx(0.002)


def test_a_caller_that_leaves_is_billed_and_only_the_total_need_be_kept(provider):
    slow = replace(COUNTED, delay_seconds=60)
    with Simulator(lambda _call: slow, keep_calls=False).running() as simulator:
        with pytest.raises(httpx.ReadTimeout):
            Provider(simulator, provider.http).post(chat(), timeout=httpx.Timeout(9, read=0.05))
        simulator.script = lambda _call: Refusal(500)
        Provider(simulator, provider.http).post(chat())

    assert simulator.ledger.total_usd == pytest.approx(0.00225)
    assert simulator.ledger.entries == simulator.calls == []


def test_newer_claude_counts_more_tokens_for_the_same_text(provider):
    older, newer = (provider.billed(claude(model, LONG)) for model in (HAIKU, OPUS_4))

    assert older.input_tokens == pytest.approx(len(LONG) / 4, abs=5)
    assert newer.input_tokens == pytest.approx(1.3 * older.input_tokens, abs=5)


def test_an_image_is_not_counted_by_its_length(provider):
    source = {"type": "base64", "media_type": "image/png", "data": "AAAA" * 100_000}
    ask = claude(HAIKU, messages=[user({"type": "image", "source": source})])

    assert provider.billed(ask).input_tokens == 1100


def test_a_tool_calls_arguments_are_output(provider):
    provider.will(Completion(tool_uses=[ToolUse("write", {"content": LONG})]))

    assert provider.billed(chat()).output_tokens == pytest.approx(len(LONG) / 4, abs=10)


@pytest.mark.parametrize(
    ("ask", "thinks"),
    [
        (claude(SONNET), True),
        (claude(SONNET, thinking={"type": "disabled"}), False),
        (claude(OPUS_4), False),
        (chat(GPT), True),
        (chat("gpt-5.4"), False),
        (gemini(), True),
        (gemini("gemini-2.5-flash", config={"thinkingConfig": {"thinkingBudget": 0}}), False),
    ],
)
def test_some_models_think_by_default(provider, ask, thinks):
    assert bool(provider.billed(ask).thinking_tokens) == thinks


@pytest.fixture
def clock(provider, monkeypatch):
    now = [0]
    monkeypatch.setattr(provider.simulator.cache, "clock", lambda: now[0])
    return now


def cached(provider, ask):
    entry = provider.billed(ask)
    return entry.cache_write_tokens, entry.cache_read_tokens


def marked(words=LONG, model=HAIKU, prompt="Tea?", mark=MARK):
    return claude(model, prompt, system=[text(words, cache_control=mark)])


def test_claude_caches_only_up_to_a_mark(provider):
    unmarked = claude(HAIKU, system=LONG)
    assert [cached(provider, unmarked), cached(provider, unmarked)] == [(0, 0), (0, 0)]

    written, _ = cached(provider, marked())

    assert written == pytest.approx(len(LONG) / 4, abs=5)
    assert cached(provider, marked(prompt="Coffee?")) == (0, written)
    assert cached(provider, unmarked) == (0, 0)


def test_claude_caches_nothing_under_the_models_minimum(provider):
    assert cached(provider, marked(LONG[:8000], HAIKU)) == (0, 0)
    assert cached(provider, marked(LONG[:8000], SONNET))[0] > 2000


def test_other_tools_or_another_key_miss_the_cache(provider):
    provider.reply(marked())
    tools = [{"name": "steep", "input_schema": {"type": "object"}}]

    assert cached(provider, replace(marked(), body=marked().body | {"tools": tools}))[1] == 0
    other_key = marked().headers | {"x-api-key": "other"}
    assert cached(provider, replace(marked(), headers=other_key))[1] == 0


@pytest.mark.parametrize(("blocks", "is_read"), [(19, True), (20, False)])
def test_a_top_level_mark_looks_back_twenty_blocks(provider, blocks, is_read):
    written, _ = cached(provider, claude(HAIKU, LONG, cache_control=MARK))
    grown = [user(text(LONG), *[text("And?")] * blocks)]

    entry = provider.billed(claude(HAIKU, messages=grown, cache_control=MARK))

    assert entry.cache_read_tokens == (written if is_read else 0)
    assert entry.uncached_tokens == 0


def test_an_entry_lasts_five_minutes_from_its_last_use(provider, clock):
    was_read = []
    for clock[0] in (0, 299, 598, 899):
        was_read.append(cached(provider, marked())[1] > 0)

    assert was_read == [False, True, True, False]


def test_an_hours_entry_costs_double_and_lasts(provider, clock):
    ask = marked(mark={**MARK, "ttl": "1h"})
    first = provider.billed(ask)
    clock[0] = 3000

    assert first.cost_usd == pytest.approx(2 * first.input_tokens / 1e6, rel=0.01)
    assert cached(provider, ask) == (0, first.cache_write_tokens)


def test_an_entry_cannot_be_read_before_its_reply_has_begun(provider, clock):
    provider.will(Completion("Two minutes.", delay_seconds=0.01))
    written, _ = cached(provider, marked())

    assert cached(provider, marked()) == (written, 0)
    clock[0] = 0.01
    assert cached(provider, marked()) == (0, written)


@pytest.mark.parametrize(
    ("ask", "characters", "read"),
    [
        (chat, 4000, 0),
        (chat, 4200, 1024),
        (responses, 5200, 1280),
        (gemini, 16_000, 0),
        (gemini, 16_500, 4096),
    ],
)
def test_openai_and_gemini_cache_a_long_shared_opening(provider, ask, characters, read):
    first, second = (ask(prompt=LONG[:characters] + ending * 500) for ending in "?!")

    assert [cached(provider, first), cached(provider, second)] == [(0, 0), (0, read)]


def test_newer_gpt_bills_its_cache_writes(provider):
    ask = responses("gpt-5.6", LONG[:4200])

    assert [cached(provider, ask), cached(provider, ask)] == [(1024, 0), (0, 1024)]
