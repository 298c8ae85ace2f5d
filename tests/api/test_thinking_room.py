"""Providers count thinking inside the output limit, so the limit leaves room for it."""

import pytest

from skillgrid.simulator.exchange import Completion, Refusal
from tests.support.samples import GEMINI, GPT, probes
from tests.support.scripts import approves, calls_to, script

SONNET = "anthropic/claude-sonnet-5"


def thinks_for(tokens):
    return script(Completion("Oil the chain.", thinking_tokens=tokens))


def limits(simulator):
    return [call.max_output_tokens for call in simulator.calls]


@pytest.mark.parametrize("model", [SONNET, GPT, GEMINI])
@pytest.mark.parametrize("concurrency", [1, 16])
def test_long_thinking_is_not_cut_off_by_default(api, simulator, model, concurrency):
    simulator.script = thinks_for(20_000)

    run = api.run(cases=probes(0, 4), models=[model], concurrency=concurrency)

    assert (run["progress"]["passed"], run["spend"]["thinking_tokens"] >= 80_000) == (4, True)
    assert run["cost_usd"] == pytest.approx(simulator.ledger.total_usd)


def test_a_judge_has_room_too(api, simulator):
    def slow_judge(call):
        return Completion(approves(call).text, thinking_tokens=10_000)

    simulator.script = script(judge=slow_judge)

    assert api.only_trial(judge="gemini/gemini-3.8-flash")["outcome"] == "passed"
    assert len(calls_to(simulator, "judge")) == 1


def test_a_reply_that_lacked_room_is_asked_for_once_more_with_all_of_it(api, simulator):
    def reply_to(call):
        return Completion("Oil it.", thinking_tokens=12_000 if "question 0" in call.prompt else 0)

    simulator.script = script(reply_to)

    run = api.run(kind="trigger", cases=probes(0, 16), repeats=1)

    first, second = [call for call in simulator.calls if "question 0" in call.prompt]
    assert first.max_output_tokens < 12_000 < second.max_output_tokens == 8192 + 25_000
    assert run["progress"]["passed"] == 16
    assert run["cost_usd"] == pytest.approx(simulator.ledger.total_usd)


def test_room_is_not_staked_again_and_again_on_replies_that_break(api, simulator):
    simulator.script = script(Completion("Oil it.", damage="breaks_off"))

    api.run(cases=probes(0, 1), concurrency=1)

    assert (limits(simulator)[0], limits(simulator)[-1]) == (8192 + 25_000, 8192)


def test_the_room_gives_way_to_a_small_budget(api, simulator):
    run = api.run(cases=probes(0, 2), budget_usd=0.35)

    assert run["report"]["result"] == "passed"
    assert all(8192 <= limit < 12_000 for limit in limits(simulator))


@pytest.mark.parametrize(
    ("most", "refusal"),
    [
        (30_000, Refusal(429, "Request too large for it on tokens per min (TPM): Limit 30000.")),
        (32_000, Refusal(400, "This model's maximum context length is 32768 tokens.")),
        (16_384, Refusal(400, "max_tokens is too large. It supports at most 16384.")),
    ],
    ids=["a minute's tokens", "context", "output"],
)
def test_room_that_a_provider_refuses_is_given_up_for_the_run(api, simulator, most, refusal):
    simulator.script = script(
        lambda call: refusal if call.max_output_tokens > most else Completion("Oil it.")
    )

    run = api.run(cases=probes(0, 4), concurrency=1)

    assert run["progress"]["passed"] == 4
    assert limits(simulator)[0] == 8192 + 25_000
    assert limits(simulator)[-4:] == [8192 + 12_500 if most > 20_000 else 8192] * 4


def test_a_limit_that_the_request_names_is_exact(api, simulator):
    simulator.script = thinks_for(2000)

    run = api.run(cases=probes(0, 1), max_output_tokens=1000)

    assert (limits(simulator), run["report"]["faults"]) == ([1000], {"cut_off": 1})


def test_a_model_that_does_not_think_gets_no_room(api, simulator):
    api.run(cases=probes(0, 1), models=["openai/gpt-4o"])

    assert limits(simulator) == [8192]
