"""Nothing that starts by itself may use a subscription."""

from tests.support.client import problem
from tests.support.samples import probes, run_request
from tests.support.subscriber import on


def test_a_schedule_on_a_subscription_is_refused(user, serve):
    user.replace("true")
    run = run_request(kind="trigger", cases=probes(0, 1), diagnose=False, **on("claude-code"))
    body = {"cron": "0 3 * * *", "budget_usd": 1, "batch": {"runs": [run]}}

    response = serve(subscription=True).post("/v1/schedules", json=body)

    assert "start yourself" in problem(response, 422, "subscription_in_schedule")
