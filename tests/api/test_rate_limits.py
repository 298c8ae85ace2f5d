"""A rate limit slows a run and loses nothing."""

import pytest

from skillgrid.simulator.exchange import Refusal
from skillgrid.simulator.rate_limits import rate_limited
from tests.support.samples import CLAUDE, GEMINI, GPT, JUDGE, probes
from tests.support.scripts import approves, calls_to, script


@pytest.mark.parametrize(
    ("model", "retry_after"), [(CLAUDE, True), (GPT, True), (GEMINI, True), (GPT, False)]
)
def test_no_trial_is_lost_to_a_steady_limit_and_the_wait_is_shown(
    serve, simulator, model, retry_after
):
    simulator.script = rate_limited(script(), requests=12, seconds=1.5, retry_after=retry_after)
    api = serve(max_retries=1, retry_base_seconds=0.05)

    run = api.run(kind="trigger", cases=probes(8, 8), repeats=3, models=[model])

    assert (run["progress"]["passed"], run["progress"]["ungraded"]) == (48, 0)
    assert len(simulator.calls) > len(simulator.ledger.entries) == run["spend"]["calls"] == 48
    assert run["spend"]["unconfirmed_cost_usd"] == 0
    waits = [event for event in api.follow(run) if event["type"] == "run.waiting"]
    assert {(wait["reason"], wait["model"]) for wait in waits} == {("rate_limited", model)}
    assert 0 < waits[-1]["progress"]["waited_seconds"] == run["progress"]["waited_seconds"]


def test_a_limited_judge_loses_no_verdict(serve, simulator):
    simulator.script = script(judge=rate_limited(approves, requests=4, seconds=1))

    run = serve(max_retries=1).run(cases=probes(10), judge=JUDGE)

    assert (run["progress"]["passed"], run["progress"]["ungraded"]) == (10, 0)
    assert len(calls_to(simulator, "judge")) > 10


def test_a_limit_that_never_lifts_ends_the_calls_to_that_model(serve, simulator):
    simulator.script = script(Refusal(429))

    run = serve(max_retry_wait_seconds=0.5).run(
        kind="trigger", cases=probes(10), repeats=3, concurrency=1
    )

    assert run["report"]["faults"] == {"rate_limited": 30}
    assert len(simulator.calls) < 30
