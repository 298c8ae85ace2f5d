"""What a batch that did not run to its end is said to be, and to have cost."""

from skillgrid.simulator.exchange import Completion
from tests.support.client import eventually
from tests.support.samples import check, run_request, task
from tests.support.scripts import script


def test_a_cancelled_batch_is_never_called_failed_or_free(api, simulator, receiver):
    simulator.script = script(
        lambda call: Completion("No.", delay_seconds=60 if call.prompt == "slow" else 0)
    )
    cases = [task(check("contains", text="Yes"), prompt=prompt) for prompt in ("quick", "slow")]
    webhook = api.ok("POST", "/v1/webhooks", json={"url": receiver.url})
    batch = api.ok("POST", "/v1/batches", json={"runs": [run_request(cases=cases)]})
    path, [run_id] = f"/v1/batches/{batch['id']}", batch["run_ids"]
    eventually(lambda: len(simulator.calls) == 2 and api.now({"id": run_id})["progress"]["failed"])
    assert api.ok("GET", f"{path}/retries") == {"batch_ids": [], "can_retry": False}

    batch = api.wait(api.ok("POST", f"{path}/cancel"))

    [run] = batch["report"]["runs"]
    assert (batch["outcome"], run["outcome"], batch["result"]) == (
        "cancelled",
        "cancelled",
        "failed",
    )
    assert batch["headline"].startswith(
        "cancelled: of 1 run, 1 cancelled; failures in 1 run that ended early"
    )
    assert "A gate counts it as failed" in batch["early_end"]
    assert run["shown_cost"].endswith("unconfirmed")
    [ended] = (event for event in api.follow(batch) if event["type"] == "batch.run_finished")
    assert (ended["outcome"], ended["headline"]) == ("cancelled", run["headline"])
    assert receiver.wait_for(1).verified(webhook["secret"])["data"]["headline"] == batch["headline"]
    report = api.get(f"{path}/export").text
    assert report.count(": cancelled: ") == report.count("| cancelled: ") == 1
    assert "failed:" not in report
    assert "unconfirmed" in report
    assert api.ok("GET", f"{path}/retries")["can_retry"]
