"""A batch whose worker dies, freezes or is told to stop."""

import signal
from collections import Counter
from itertools import count

import pytest

from skillgrid.simulator.exchange import Completion
from tests.support.client import eventually
from tests.support.freezing import freeze
from tests.support.samples import check, run_request, task
from tests.support.scripts import script

QUICK = {"heartbeat_timeout_seconds": 2}
ONE_CALL = run_request(
    cases=[task(check("contains", text="minutes"))], diagnose=False, max_output_tokens=8192
)


def answering(**changes):
    return script(Completion("2 minutes."), **changes)


def stalling_after(calls, reply_to):
    numbers, stalled = count(), answering(delay_seconds=120)
    return lambda call: reply_to(call) if next(numbers) < calls else stalled(call)


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM], ids=["kill", "sigterm"])
def test_a_batch_goes_on_where_it_was_within_its_budget(spawn, serve, simulator, ending):
    dear = answering(output_tokens=8192)
    simulator.script = stalling_after(2, dear)
    doomed = spawn("serve", "--port", "0", drain_seconds="0")
    with doomed.client() as api:
        body = {"runs": [ONE_CALL] * 8, "budget_usd": 1.7, "concurrency": 2}
        batch = api.ok("POST", "/v1/batches", json=body)
        eventually(lambda: len(simulator.calls) == 4 and api.now(batch)["progress"]["passed"] == 2)

    doomed.popen.send_signal(ending)
    doomed.popen.wait()
    simulator.script = dear

    api = serve()
    batch = api.wait(batch)
    # Six calls fit, and the two that were in flight may have been billed.
    assert (batch["status"], batch["progress"]["passed"]) == ("budget_exhausted", 4)
    assert len(simulator.calls) == 6
    assert batch["cost_usd"] + batch["spend"]["unconfirmed_cost_usd"] <= 1.7
    ends = Counter(each.get("finished_run_id") for each in api.follow(batch))
    assert [ends[run_id] for run_id in batch["run_ids"]] == [1] * 8


def test_a_frozen_worker_that_wakes_spends_no_more_of_a_batch(
    migrated_postgres_url, spawn, serve, simulator
):
    settings = {"database_url": migrated_postgres_url, **QUICK}
    simulator.script = answering(delay_seconds=1.5)
    frozen, api = spawn("worker", **settings), serve(worker=False, **settings)
    batch = api.ok("POST", "/v1/batches", json={"runs": [ONE_CALL] * 6, "concurrency": 2})
    eventually(lambda: len(simulator.calls) == 2, 90)
    freeze(frozen, migrated_postgres_url)
    simulator.script = answering(delay_seconds=1.5)
    serve(**settings)
    eventually(lambda: len(simulator.calls) == 4, 90)
    simulator.script = answering()

    frozen.popen.send_signal(signal.SIGCONT)

    batch = api.wait(batch)
    assert (batch["result"], batch["spend"]["calls"], len(simulator.calls)) == ("passed", 6, 8)
