from datetime import datetime

import pytest
from standardwebhooks import WebhookVerificationError

from tests.support.client import eventually, problem
from tests.support.receiver import Receiver
from tests.support.samples import probes
from tests.support.scripts import script


def subscribe(api, receiver, **fields):
    return api.ok("POST", "/v1/webhooks", json={"url": receiver.url, **fields})


def ping(api, webhook):
    return api.ok("POST", f"/v1/webhooks/{webhook['id']}/ping")


def log_after(api, webhook, tries):
    """The latest delivery, once it has been tried this often."""

    def look():
        latest = api.items(f"/v1/webhooks/{webhook['id']}/deliveries")[0]
        return len(latest["tries"]) >= tries and latest

    return eventually(look)


def test_each_way_a_run_ends_has_its_signed_event(api, simulator, receiver, monkeypatch):
    webhook = subscribe(api, receiver)
    completed = api.run(metadata={"pr": 7, "note": "thé"})
    exhausted = api.run(budget_usd=0.1)
    simulator.script = script(delay_seconds=0.5)
    cancelled = api.wait(api.ok("POST", f"/v1/runs/{api.start()['id']}/cancel"))
    monkeypatch.setattr("skillgrid.grading.grade.Grader.grade", lambda *_: 1 / 0)
    failed = api.run(cases=probes(0, 1))

    receiver.wait_for(4)

    messages = [each.verified(webhook["secret"]) for each in receiver.received]
    assert {message["type"]: message["data"]["id"] for message in messages} == {
        "run.completed": completed["id"],
        "run.budget_exhausted": exhausted["id"],
        "run.cancelled": cancelled["id"],
        "run.failed": failed["id"],
    }
    data = next(message["data"] for message in messages if message["type"] == "run.completed")
    assert (data["scores"], data["result"]) == (completed["report"]["scores"], "passed")
    assert (data["cost_usd"], data["metadata"]) == (completed["cost_usd"], {"pr": 7, "note": "thé"})
    assert len(api.items(f"/v1/webhooks/{webhook['id']}/deliveries")) == 4
    assert webhook["secret"] not in str(api.items("/v1/webhooks"))


def test_a_webhook_gets_only_the_events_that_it_asks_for(api, receiver):
    webhook = subscribe(api, receiver, events=["run.failed"])

    api.run()

    assert api.items(f"/v1/webhooks/{webhook['id']}/deliveries") == []


@pytest.mark.both_databases
def test_the_first_retry_is_due_after_five_seconds(api, receiver):
    receiver.statuses = [500]
    webhook = subscribe(api, receiver)
    ping(api, webhook)

    delivery = log_after(api, webhook, tries=1)

    due, tried = map(datetime.fromisoformat, (delivery["next_try_at"], delivery["tries"][0]["at"]))
    assert 5 <= (due - tried).total_seconds() < 60


@pytest.mark.both_databases
def test_retries_keep_their_id_and_honour_retry_after(serve, receiver):
    api = serve(webhook_retry_seconds=[0.05, 0.05])
    receiver.statuses, receiver.reply_headers = [500, 429, 200], {"Retry-After": "0.5"}
    webhook = subscribe(api, receiver)
    sent = ping(api, webhook)

    delivery = log_after(api, webhook, tries=3)

    assert delivery["status"] == "delivered"
    assert [each["status_code"] for each in delivery["tries"]] == [500, 429, 200]
    assert {each.headers["webhook-id"] for each in receiver.received} == {sent["message_id"]}
    assert receiver.received[2].at - receiver.received[1].at >= 0.5


@pytest.mark.both_databases
def test_a_delivery_that_was_given_up_can_be_redelivered(serve, receiver):
    api = serve(webhook_retry_seconds=[0.05], webhook_timeout_seconds=1)
    receiver.delay_seconds = 3
    webhook = subscribe(api, receiver)
    ping(api, webhook)
    given_up = log_after(api, webhook, tries=2)
    receiver.delay_seconds = 0

    api.ok("POST", f"/v1/webhooks/{webhook['id']}/deliveries/{given_up['id']}/redeliver")

    assert (given_up["status"], given_up["tries"][0]["error"]) == (
        "failed",
        "No answer within 1 s.",
    )
    assert log_after(api, webhook, tries=1)["status"] == "delivered"
    first, again = receiver.received[0], receiver.received[-1]
    assert (again.body, again.headers["webhook-id"]) == (first.body, first.headers["webhook-id"])


@pytest.mark.both_databases
def test_410_disables_the_endpoint_until_it_is_turned_on_again(api, receiver):
    receiver.statuses = [410, 200]
    webhook = subscribe(api, receiver)
    path = f"/v1/webhooks/{webhook['id']}"
    ping(api, webhook)

    assert log_after(api, webhook, tries=1)["status"] == "failed"
    api.run()
    assert (api.ok("GET", path)["enabled"], len(api.items(f"{path}/deliveries"))) == (False, 1)
    problem(api.post(f"{path}/ping"), 409, "webhook_disabled")
    api.ok("PATCH", path, json={"enabled": True})
    ping(api, webhook)
    assert log_after(api, webhook, tries=1)["status"] == "delivered"


@pytest.mark.both_databases
def test_both_secrets_verify_while_a_rotation_overlaps(api, receiver):
    first = subscribe(api, receiver)
    rotate = f"/v1/webhooks/{first['id']}/rotate-secret"

    second = api.ok("POST", rotate)
    ping(api, first)
    during = receiver.wait_for(1)
    third = api.ok("POST", rotate, json={"overlap_seconds": 0})
    ping(api, first)
    after = receiver.wait_for(2)

    assert during.verified(first["secret"]) == during.verified(second["secret"])
    assert after.verified(third["secret"])["type"] == "ping"
    with pytest.raises(WebhookVerificationError):
        after.verified(second["secret"])


def test_redirects_are_not_followed(api, receiver):
    receiver.statuses, receiver.reply_headers = [307], {"Location": f"{receiver.url}/elsewhere"}
    webhook = subscribe(api, receiver)
    api.ok("POST", "/v1/connections", json={"name": "lab", "base_url": receiver.url})
    api.ok("POST", "/v1/connections", json={"name": "anthropic", "base_url": receiver.url})
    api.ok("POST", "/v1/connections", json={"name": "gemini", "base_url": receiver.url})
    ping(api, webhook)

    assert log_after(api, webhook, tries=1)["status"] == "pending"
    run = api.run(models=["lab/m", "anthropic/m", "gemini/m"], allow_unpriced=True)
    assert run["progress"]["ungraded"] == 3
    receiver.wait_for(5)  # The last is the webhook, which is sent after the run has ended.
    assert len(receiver.received) >= 5
    assert not any("elsewhere" in each.path for each in receiver.received)


@pytest.mark.both_databases
def test_waiting_runs_do_not_hold_up_webhooks(serve, simulator, receiver):
    api = serve(worker_runs=2)
    simulator.script = script(delay_seconds=60)
    runs = [api.start() for _ in range(4)]
    eventually(lambda: len(simulator.calls) == 2)

    ping(api, subscribe(api, receiver))

    receiver.wait_for(1)
    assert [api.now(run)["status"] for run in runs] == ["running"] * 2 + ["queued"] * 2


def test_loopback_is_refused_outside_local_mode_unless_the_operator_allows_it(
    serve, sign_in, receiver
):
    team = sign_in(serve())

    for path, body in [
        ("/v1/webhooks", {"url": receiver.url}),
        ("/v1/webhooks", {"url": f"http://localhost:{receiver.port}"}),
        ("/v1/connections", {"name": "lab", "base_url": receiver.url}),
    ]:
        detail = problem(team.post(path, json=body), 422, "address_refused")
        assert "SKILLGRID_WEBHOOK_ALLOW_PRIVATE" in detail
    assert receiver.received == []


def test_the_operator_can_allow_private_addresses(serve, sign_in, receiver):
    team = sign_in(serve(webhook_allow_private=True))

    ping(team, subscribe(team, receiver))

    assert receiver.wait_for(1).path == "/hook"


@pytest.mark.parametrize("name", ["lab", "anthropic", "gemini", "openai"])
def test_the_address_that_is_connected_to_is_the_one_that_is_checked(
    serve, sign_in, receiver, dns, monkeypatch, name
):
    team = sign_in(serve(max_retries=0))
    url = f"http://moves.test:{receiver.port}"
    webhook = team.ok("POST", "/v1/webhooks", json={"url": url})
    team.ok("POST", "/v1/connections", json={"name": name, "base_url": url})

    async def as_if_not_yet_moved(_url):
        return []

    dns["moves.test"] = ["127.0.0.1"]
    monkeypatch.setattr("skillgrid.outbound.addresses._resolve", as_if_not_yet_moved)
    trial = team.only_trial(models=[f"{name}/m"], judge=f"{name}/m", allow_unpriced=True)

    assert "loopback" in trial["error"]["detail"]
    assert "loopback" in log_after(team, webhook, tries=1)["tries"][0]["error"]
    assert receiver.received == []


@pytest.mark.both_databases
def test_an_endpoint_that_hangs_does_not_hold_up_the_others(api, receiver):
    receiver.delay_seconds = 3
    slow = subscribe(api, receiver)
    for _ in range(8):
        ping(api, slow)

    with Receiver().running() as healthy:
        ping(api, subscribe(api, healthy))
        arrived = healthy.wait_for(1).at

    assert (
        sum(each.at < min(arrived, receiver.received[0].at + 3) for each in receiver.received) <= 4
    )
