"""Skillgrid's requests pass the simulator's rules, and its accounts agree with the ledger."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest
import time_machine

from skillgrid.simulator.rates import RATES
from tests.support.samples import probes
from tests.support.scripts import script

PROVIDERS = {"claude": "anthropic", "gpt": "openai", "gemini": "gemini"}


def run_on(api, simulator, name):
    """Run one probe, with the model as its own judge, and every kind of token in each call."""
    model = f"{PROVIDERS[name.partition('-')[0]]}/{name}"
    counts = {"input_tokens": 300, "cached_tokens": 100, "output_tokens": 90, "thinking_tokens": 30}
    if RATES[name].cache_write:
        counts["cache_write_tokens"] = 50
    reply_to = script()
    simulator.script = lambda call: replace(reply_to(call), **counts)
    run = api.run(cases=probes(1), models=[model], judge=model)
    assert run["spend"]["calls"] == len(simulator.ledger.entries) > 2
    return run


@pytest.mark.parametrize("name", RATES)
def test_a_run_costs_what_the_ledger_says(api, simulator, name):
    run = run_on(api, simulator, name)

    assert 0 < run["cost_usd"] == pytest.approx(simulator.ledger.total_usd)


@pytest.mark.parametrize(
    "day", [datetime(2026, 12, 30, tzinfo=UTC), datetime(2027, 1, 2, tzinfo=UTC)]
)
def test_both_follow_a_change_of_rate(serve, simulator, day):
    with time_machine.travel(day):
        run = run_on(serve(), simulator, "gemini-3.8-flash")

    assert 0 < run["cost_usd"] == pytest.approx(simulator.ledger.total_usd)
