"""A run's pages."""

import json

from playwright.sync_api import expect

from skillgrid.simulator.exchange import Completion, Refusal
from tests.support.client import eventually
from tests.support.samples import GPT, check, probes
from tests.support.scripts import (
    dormant,
    fires,
    script,
)
from tests.viewer.pages import press, states


def test_a_reload_or_a_dropped_connection_mid_run_loses_nothing(page, look, api, simulator):
    def target(call):
        moves = [
            fires,
            dormant,
            lambda _: Refusal(400),
            lambda _: Completion("Hm", delay_seconds=600),
        ]
        return moves[min(3, int(call.prompt[-1]))](call)

    simulator.script = script(target)
    run = api.start(cases=probes(5), concurrency=1)
    page.goto(f"/ui/runs/{run['id']}")
    expect(page.locator(".cell.running")).to_have_count(1)
    eventually(lambda: states(page) == ["fired", "missed", "ungraded", "running", "waiting"])
    look("live")

    # The first stream after the reload breaks off partway, in the middle of an event.
    resumed_after, told = (
        [],
        [f"data: {json.dumps(e)}\n\n" for e, _ in zip(api.follow(run), range(4), strict=False)],
    )

    def break_off(route):
        resumed_after.append(route.request.headers["last-event-id"])
        if len(resumed_after) == 1:
            route.fulfill(body="".join(told) + 'data: {"ty', content_type="text/event-stream")
        else:
            route.abort() if len(resumed_after) == 2 else route.continue_()

    page.route("**/events", break_off)
    page.reload()
    expect(page.get_by_text("3 of 5 trials")).to_be_visible()
    eventually(lambda: states(page) == ["fired", "missed", "ungraded", "running", "waiting"])
    assert resumed_after == ["0", "4", "4"]

    press(page, "Cancel")
    press(page, "Stop it")
    expect(page.get_by_role("heading", level=1)).to_contain_text("cancelled")
    simulator.script = script()
    press(page, "Retry")
    expect(page.locator(".cell.fired")).to_have_count(4)


def test_a_run_of_2000_trials_stays_usable(page, api):
    # These checks call no model, so the trials come as fast as the server can make them.
    cases = [{"prompt": f"Case {n}", "checks": [check("valid-refs")]} for n in range(400)]
    run = api.start(
        kind="conformance",
        cases=cases,
        models=[{"model": GPT, "label": label} for label in "abcde"],
    )

    page.goto(f"/ui/runs/{run['id']}")

    expect(page.locator(".cell.passed")).to_have_count(2000, timeout=120_000)
    page.locator(".cell").last.click()
    expect(page.get_by_role("dialog")).to_contain_text("No reference is dead")
