"""A run's pages."""

import json
import re

from playwright.sync_api import expect

from skillgrid.kit.text import dollars, percent, points
from skillgrid.simulator.exchange import Completion, Refusal
from tests.support.client import eventually
from tests.support.samples import BODY, GPT, check, probes, run_request, task
from tests.support.scripts import dormant, fires, in_turn, script, verdict
from tests.viewer.pages import MARKUP, press, states, visit

_NUMBERS_IN_WORDS = """async (numbers) => {
    const { dollars, percent, points } = await import("/ui/static/lib/format.js");
    return numbers.map((n) => [percent(n), points(n), points(-n), dollars(n), dollars(n * 2000)]);
}"""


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
    expect(page.locator(".headline")).to_contain_text("cancelled: ")
    expect(page.get_by_text("unconfirmed")).to_be_visible()
    expect(page.locator(".verdict")).to_contain_text("the provider refused the request")
    look("cancelled")
    simulator.script = script()
    press(page, "Redo what is missing")
    expect(page.locator(".cell.fired")).to_have_count(4)
    visit(page, "The run that this retries")
    expect(page.get_by_role("link", name="Done: open that run")).to_be_visible()
    expect(page.get_by_role("button", name=re.compile("Retry|Redo"))).to_have_count(0)


def test_a_run_opens_with_its_verdict_and_says_what_each_figure_counts(page, look, api, simulator):
    flaky = in_turn(Refusal(400), Refusal(400), fires)

    def target(call):
        if "flaky" in call.prompt:
            return flaky(call)
        return dormant(call) if "shy" in call.prompt else fires(call)

    simulator.script = script(target, judge=verdict(adherence=0.7))
    cases = [
        {"prompt": f"A bike {MARKUP}", "should_trigger": False, "key": "near-miss"},
        {"prompt": "A shy tea", "should_trigger": True},
        {"prompt": "A flaky tea", "should_trigger": True},
    ]
    batch = api.batch(runs=[run_request(cases=cases, repeats=3, concurrency=1)])
    run = api.now({"id": batch["run_ids"][0]})
    api.ok("POST", f"/v1/trials/{api.trials(run)[0]['id']}/review", json={"outcome": "passed"})

    page.goto(f"/ui/runs/{run['id']}")

    expect(page.locator(".headline")).to_have_text(run["headline"])
    assert run["headline"].startswith("failed: low discovery fidelity; low instruction adherence;")
    assert [step["code"] for step in run["report"]["next_steps"]] == ["improve", "retry"]
    expect(page.locator(".verdict")).to_contain_text("Discovery fidelity is 1.43, under 8.")
    expect(page.get_by_role("button", name="Improve from this eval")).to_be_in_viewport()
    expect(page.get_by_role("link", name="Its batch")).to_have_attribute(
        "href", f"/ui/batches/{batch['id']}"
    )
    expect(page.locator(".score").first).to_contain_text("1.43 of 10")
    expect(page.locator(".score").first).to_contain_text("n = 7, 2 ungraded")
    expect(page.locator(".grid .cell")).to_have_text(
        [
            "false fire fired in 3 of 3 reviewed 0.70",
            "missed fired in 0 of 3",
            "fired, low adherence fired in 1 of 1, 2 ungraded 0.70",
        ]
    )
    expect(page.locator(".cell.low_adherence")).not_to_have_css("color", "rgb(16, 97, 58)")
    expect(page.locator(".grid tbody small")).to_contain_text(["near-miss · should stay dormant"])
    assert "request_refused" not in page.locator("main").inner_text()
    look("run")
    page.locator(".cell.low_adherence").click()
    expect(page.locator("dialog .notice")).to_contain_text("Adherence here is 0.70 of 10, under 8.")
    press(page, "Close")
    visit(page, "Fire rates")
    expect(page.locator(".fire-rate p")).to_have_text(
        ["fired in 3 of 3 (100%)", "fired in 0 of 3 (0%)", "fired in 1 of 1 (100%), 2 ungraded"]
    )
    look("fire-rates")

    numbers = [0, 0.00125, 0.004, 0.125, 0.285, 0.625, 0.996, 1]
    expected = [[percent(n), points(n), points(-n), dollars(n), dollars(n * 2000)] for n in numbers]
    assert page.evaluate(_NUMBERS_IN_WORDS, numbers) == expected

    page.route(
        "**/v1/project", lambda route: route.fulfill(json=route.fetch().json() | {"scope": "read"})
    )
    visit(page, "Overview")
    expect(page.locator(".next-steps")).to_be_visible()
    expect(page.locator("main button:not(.cell)")).to_have_text(["Export"])


def test_a_lift_shows_both_arms_and_its_checks(page, look, api, simulator):
    simulator.script = script(
        lambda call: fires(call) if BODY in call.system + call.prompt else dormant(call)
    )
    checks = [check("regex", pattern="^80"), check("contains", text=MARKUP, negate=True)]
    cases = [task(*checks), task(*checks, prompt="And for oolong?", key="oolong", advisory=True)]
    run = api.run(kind="lift", cases=cases, repeats=3)

    page.goto(f"/ui/runs/{run['id']}/lift")

    expect(page.locator(".cards").first.locator(".value")).to_have_text(
        ["50%", "100%", "+50 points"]
    )
    expect(page.get_by_role("region", name="By task").get_by_role("row").last).to_contain_text(
        "advisory, so not in the lift"
    )
    exported = api.get(f"/v1/runs/{run['id']}/export?format=table").text
    assert "| 0/3 | 3/3 | +100 | +50 |" in exported
    look("lift")
    visit(page, "Checks")
    first = page.get_by_role("row", name="The answer starts with “80”").first
    expect(first.get_by_role("button")).to_have_text(["0 of 3 passed", "3 of 3 passed"])
    look("checks")
    first.get_by_role("button").first.click()
    expect(page.get_by_role("dialog")).to_contain_text("Oil the chain.")


def test_a_miss_by_name_alone_offers_a_preview(page, api, simulator):
    simulator.script = script(dormant)
    run = api.run(models=[{"model": GPT, "client": "codex"}])
    page.goto(f"/ui/runs/{run['id']}")

    expect(page.locator(".grid .cell")).to_have_text("missed name only")
    press(page, "Preview the catalog")

    expect(page.get_by_role("dialog").get_by_role("heading", name="codex")).to_contain_text(
        "name only"
    )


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
