"""Providers' prompt caches: what is marked, what is warmed, and what it costs."""

import json
from dataclasses import replace
from itertools import pairwise

import pytest

from skillgrid.simulator.exchange import Completion
from tests.support.samples import CLAUDE, GEMINI, GPT, check, price, probes, skill_md, task
from tests.support.scripts import agent, script, writes


def skill_of(words):
    return {"content": skill_md(body="Mind the water. " * (words // 3))}


def answers(api, count, words):
    cases = [task(check("contains", text="Oil"), prompt=f"Tea {n}") for n in range(count)]
    return api.run(kind="regression", cases=cases, models=[CLAUDE], skill=skill_of(words))


def uncached_usd(ledger):
    entries = (
        replace(entry, cache_read_tokens=0, cache_write_tokens=0) for entry in ledger.entries
    )
    return sum(ledger.rates[entry.model].cost_usd(entry) for entry in entries)


def test_a_growing_conversation_is_read_from_claudes_cache(api, simulator):
    notes = [writes(f"notes-{n}.md", f"Note {n}. " + "Warm the pot. " * 200) for n in range(19)]
    simulator.script = script(agent(*notes))

    trial = api.work(check("file_exists", "notes-18.md"), models=[CLAUDE], max_turns=20)

    entries = simulator.ledger.entries
    assert (trial["outcome"], len(entries)) == ("passed", 20)
    for earlier, later in pairwise(entries[2:]):  # The first two are too short to be cached.
        assert later.cache_read_tokens == earlier.input_tokens
    assert trial["cost_usd"] == pytest.approx(simulator.ledger.total_usd)
    assert trial["cost_usd"] < 0.55 * uncached_usd(simulator.ledger)


def test_one_call_warms_a_long_shared_prefix_for_the_rest(api, simulator):
    simulator.script = script(Completion("Oil it."), delay_seconds=0.4)

    run = answers(api, 8, words=4000)

    first, *others = simulator.ledger.entries
    assert first.cache_write_tokens > 4000
    assert [entry.cache_read_tokens for entry in others] == [first.cache_write_tokens] * 7
    assert simulator.most_in_flight == 7
    assert run["cost_usd"] == pytest.approx(simulator.ledger.total_usd)


def test_no_call_waits_for_a_prefix_that_saves_nothing(api, simulator):
    simulator.script = script(Completion("Oil it."), delay_seconds=1)

    answers(api, 4, words=30)

    assert simulator.most_in_flight == 4


def test_a_long_shared_prefix_is_marked_for_claude_alone(api, simulator):
    api.run(models=[CLAUDE])
    api.run(
        kind="regression",
        cases=[task("Says 2")],
        models=[CLAUDE, GPT],
        skill=skill_of(1200),
    )

    marked = [call for call in simulator.calls if "cache_control" in json.dumps(call.body)]

    assert [(call.model, "Mind the water" in call.system) for call in marked] == [
        ("claude-opus-4-7", True)
    ]


@pytest.mark.parametrize(
    ("model", "full", "cached", "output"),
    [(CLAUDE, 5, 0.5, 25), (GPT, 5, 0.5, 30), (GEMINI, 2, 0.2, 12), ("lab/m", 4, 1, 8)],
)
def test_cached_tokens_are_priced_as_cached(api, simulator, model, full, cached, output):
    own = {**price(4, 8), "cached_input_usd_per_million_tokens": 1}
    api.ok(
        "POST",
        "/v1/connections",
        json={"name": "lab", "base_url": simulator.url, "models": [{"name": "m", "price": own}]},
    )
    simulator.script = script(input_tokens=1000, cached_tokens=800, output_tokens=10)

    run = api.run(cases=probes(0, 1), models=[model])

    assert run["cost_usd"] == pytest.approx((200 * full + 800 * cached + 10 * output) / 1e6)
    assert (run["spend"]["input_tokens"], run["spend"]["cached_input_tokens"]) == (1000, 800)
