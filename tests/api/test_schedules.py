"""Schedules: making and changing them, and firing them on request."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from tests.support.client import problem
from tests.support.samples import run_request
from tests.support.scripts import script


def schedule(run=None, **fields):
    batch = {"runs": [run_request(**run or {})]}
    body = {"cron": "0 3 * * *", "budget_usd": 5, "batch": batch} | fields
    return {name: value for name, value in body.items() if value is not None}


@pytest.mark.both_databases
def test_a_schedule_is_priced_found_changed_paused_and_deleted(api, simulator):
    made = api.ok("POST", "/v1/schedules", json=schedule(name="night", timezone="Asia/Tokyo"))
    in_batch = schedule(budget_usd=None, batch={"runs": [run_request()], "budget_usd": 2})
    other = api.ok("POST", "/v1/schedules", json=in_batch)
    path = f"/v1/schedules/{made['id']}"

    assert datetime.fromisoformat(made["next_at"]).astimezone(ZoneInfo("Asia/Tokyo")).hour == 3
    assert (made["estimate"]["trials"], made["firings_per_month"]) == (1, 31)
    assert (other["budget_usd"], other["timezone"]) == (2, "UTC")
    assert (simulator.calls, api.items("/v1/skills")) == ([], [])
    assert api.items("/v1/schedules", name="night") == [made]
    problem(api.patch(f"/v1/schedules/{other['id']}", json={"name": "night"}), 409, "name_taken")
    problem(api.patch(path, json={"budget_usd": 0}), 402, "cost_confirmation_required")

    assert api.ok("POST", f"{path}/pause")["next_at"] is None
    changed = api.ok("PATCH", path, json={"cron": "30 4 * * *", "batch": made["batch"]})
    assert (changed["paused"], changed["budget_usd"], changed["name"]) == (True, 5, "night")
    assert datetime.fromisoformat(api.ok("POST", f"{path}/resume")["next_at"]).minute == 30

    api.ok("DELETE", path)
    problem(api.post(f"{path}/fire"), 404, "schedule_not_found")
    assert api.items("/v1/schedules") == [other]


def test_a_schedule_that_could_not_work_is_refused_with_the_cause(api):
    for fields, code, words in [
        ({"cron": "nightly"}, "invalid_cron", "5 fields"),
        ({"cron": "* * * * * *"}, "invalid_cron", "5 fields"),
        ({"cron": "0 25 * * *"}, "invalid_cron", "Bad hour"),
        ({"cron": "0 0 30 2 *"}, "invalid_cron", "Bad day-of-month"),
        ({"timezone": "../Mars"}, "invalid_timezone", "no time zone '../Mars'"),
        ({"budget_usd": None}, "invalid_request", "give budget_usd"),
        ({"batch": {"runs": [run_request()], "budget_usd": 1}}, "invalid_request", "differ"),
        ({"run": {"until_decided": True}}, "invalid_request", "cannot have until_decided"),
        ({"run": {"models": ["nobody/model"]}}, "unknown_model", "nobody"),
    ]:
        assert words in problem(api.post("/v1/schedules", json=schedule(**fields)), 422, code)


def test_firing_on_request_is_idempotent_and_does_not_overlap(api, simulator):
    simulator.script = script(delay_seconds=60)
    made = api.ok("POST", "/v1/schedules", json=schedule())
    path, key = f"/v1/schedules/{made['id']}", {"Idempotency-Key": "once"}

    batch = api.ok("POST", f"{path}/fire", headers=key)

    assert (batch["schedule_id"], batch["budget_usd"]) == (made["id"], 5)
    assert api.ok("POST", f"{path}/fire", headers=key)["id"] == batch["id"]
    assert batch["id"] in problem(api.post(f"{path}/fire"), 409, "still_running")
    problem(api.post(f"{path}/accept"), 409, "still_running")
    api.ok("POST", f"/v1/batches/{batch['id']}/cancel")
    list(api.follow(batch))
    now = api.ok("GET", path)
    assert (now["next_at"], now["last_firing"]["result"]) == (made["next_at"], "inconclusive")
    assert api.items(f"{path}/firings") == [now["last_firing"]]


def test_another_project_can_neither_see_nor_fire_it(api, sign_in):
    made = api.ok("POST", "/v1/schedules", json=schedule())
    other = sign_in(api, "other")

    assert other.items("/v1/schedules") == []
    for method, ending in [("GET", "firings"), *(("POST", e) for e in ("fire", "pause", "accept"))]:
        response = other.request(method, f"/v1/schedules/{made['id']}/{ending}")
        problem(response, 404, "schedule_not_found")
