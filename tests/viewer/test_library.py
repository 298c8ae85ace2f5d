"""The library, batches, and schedules with their drift."""

import re
from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from skillgrid.simulator.exchange import Completion
from tests.support.samples import CLAUDE, GPT, check, skill_md, task
from tests.support.scripts import is_model, script
from tests.viewer.pages import MARKUP, press, visit

STALLED = Completion("right", delay_seconds=600)


def stored(api, name, cases=1, **fields):
    skill = api.skill(skill_md(name, **fields))
    right = check("contains", text="right")
    tasks = [task(right, prompt=f"Question {n} for {name} {MARKUP}") for n in range(cases)]
    return skill | {"suite_id": api.suite(skill, tasks, "evals")["id"]} if tasks else skill


def row(page, name):
    return page.get_by_role("row").filter(has=page.get_by_role("link", name=name, exact=True))


def add_model(page, model):
    page.get_by_label("Model", exact=True).fill(model)
    page.keyboard.press("Enter")


def use_token(page, operator, scope):
    # Playwright has this thread's event loop.
    with ThreadPoolExecutor() as other_thread:
        made = other_thread.submit(
            operator, "token", "create", "--project", "default", "--scope", scope
        )
    page.evaluate("token => sessionStorage.setItem('skillgrid.token', token)", made.result())


def test_the_library_leads_to_a_batch_that_is_watched_cancelled_and_retried(
    page, look, api, simulator
):
    page.goto("/ui")
    expect(page.get_by_role("button", name="Try the simulated demo")).to_be_visible()
    expect(page.get_by_role("button", name="Pick a folder")).to_be_visible()
    look("library-empty")

    for name, cases in (("bare", 0), ("fine", 1), ("slow", 2), ("wrong", 1)):
        stored(api, name, cases, description=f"For {name} things {MARKUP}")
    answers = {"1 for slow": STALLED, "for wrong": Completion("no")}
    simulator.script = script(
        lambda call: next((a for k, a in answers.items() if k in call.prompt), Completion("right"))
    )
    page.reload()
    expect(row(page, "bare")).to_contain_text("No cases")
    page.get_by_label("Choose all shown").check()
    press(page, "Run as one batch")
    add_model(page, GPT)
    expect(page.get_by_label("Estimate")).to_contain_text(re.compile("3 runs.*bare: It has no"))
    look("batch-offer")
    streams = []
    page.on("request", lambda r: r.url.endswith("/events") and streams.append(r.url))
    press(page, "Start")

    expect(row(page, "slow")).to_contain_text("1 of 2 trials")
    page.route("**/events", lambda route: route.abort())
    page.reload()
    expect(page.get_by_text("The connection was lost")).to_be_visible()
    page.unroute("**/events")
    expect(row(page, "slow")).to_contain_text("1 of 2 trials")
    expect(row(page, "wrong").locator(".badge")).to_have_text("failed")
    expect(page.get_by_text("The connection was lost")).to_have_count(0)
    expect(page.get_by_text("Simulated: these figures")).to_be_visible()
    assert len(set(streams)) == 1
    expect(page.locator("tbody th a").first).to_have_text("slow")
    look("batch-live")

    press(page, "Cancel")
    press(page, "Stop it")
    expect(page.locator("h1 .badge")).to_have_text("cancelled")
    expect(row(page, "slow")).to_contain_text(re.compile("cancelled.*unconfirmed"))
    expect(page.get_by_label("Verdict")).to_contain_text("1 failed, 1 cancelled, 1 passed")
    expect(page.get_by_label("Verdict")).to_contain_text("shown reliably, in 1 run")
    expect(page.get_by_label("Verdict")).to_contain_text("unconfirmed")
    expect(page.locator("tbody th a")).to_have_text(["wrong", "slow", "fine"])
    look("batch-cancelled")
    press(page, "Export")
    with page.expect_download() as export:
        press(page, "The ranking in Markdown")
    assert export.value.path().read_text().startswith("## Skillgrid (simulated): cancelled")
    press(page, "Close")

    del answers["1 for slow"]
    press(page, "Retry")
    expect(page.get_by_label("Verdict")).to_contain_text("1 failed, 2 passed")
    expect(page.get_by_role("button", name="Retry")).to_have_count(0)
    visit(page, "an earlier batch")
    expect(page.get_by_role("link", name="Open the latest retry.")).to_be_visible()
    expect(page.get_by_role("button", name="Retry")).to_have_count(0)

    visit(page, "Activity")
    expect(page.locator("tbody .state")).to_have_text(["passed", "failed", "cancelled", "passed"])
    look("runs")
    visit(page, "Batches")
    expect(page.locator("tbody .state")).to_have_text(["failed", "cancelled"])
    look("batches")

    api.skill(skill_md("fine", description=MARKUP, body="Edited."))
    asked = []
    page.on("request", lambda r: "/v1/" in r.url and asked.append(r.url.split("?")[0]))
    visit(page, "Library")
    expect(page.locator("tbody th a")).to_have_text(["wrong", "fine", "bare", "slow"])
    assert [each.rsplit("/", 1)[1] for each in asked] == ["project", "status"]
    expect(row(page, "slow")).to_contain_text("2 of 2 cells passed (95% interval 16% to 100%)")
    expect(row(page, "wrong").get_by_role("link", name="Open the suggestions")).to_be_visible()
    page.get_by_label("Choose wrong").check()
    look("library")
    page.get_by_label("Filter by name").fill("FI")
    expect(page.locator("tbody tr:visible")).to_contain_text(["From before the skill changed"])
    expect(page.get_by_label("The chosen skills")).to_contain_text("1 not shown")

    visit(page, "fine")
    expect(page.locator(".skill-description")).to_have_text(MARKUP)
    expect(page.get_by_role("button", name="Download version 2")).to_be_visible()
    look("skill")
    press(page, "Run again")
    add_model(page, CLAUDE)
    page.get_by_label("Report what changes").check()
    press(page, "Start")
    expect(page.get_by_text(f"From {GPT} to {CLAUDE}")).to_be_visible()
    expect(page.get_by_label("On the new model")).to_contain_text("no change found")
    look("batch-new-model")
    assert page.locator("#hit").count() == 0


def test_a_schedule_shows_its_drift_until_it_is_accepted(page, look, api, simulator, operator):
    def fire(reply_to, reported_model):
        simulator.script = script(reply_to, reported_model=reported_model)
        press(page, "Fire now")
        press(page, "Fire")
        expect(page.get_by_label("Verdict")).to_be_visible()
        visit(page, "a schedule")

    stored(api, "tea-timer", 4)
    page.goto("/ui")
    page.get_by_label("Choose tea-timer").check()
    press(page, "Schedule")
    page.get_by_label("Name", exact=True).fill("nightly <b id=hit>")
    page.get_by_label("Repeat").select_option("Monday to Friday")
    page.get_by_label("At", exact=True).fill("04:30")
    page.get_by_label("Time zone").fill("Europe/Atlantis")
    add_model(page, GPT)
    add_model(page, CLAUDE)
    page.get_by_label("Most dollars").fill("0")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("There is no time zone")
    page.get_by_label("Time zone").fill("Europe/Berlin")
    look("schedule-form")
    press(page, "Save")
    page.get_by_role("button", name="Save with a budget of").click()
    expect(page.get_by_text("At 04:30 on Monday through Friday, Europe/Berlin")).to_be_visible()

    press(page, "Edit")
    expect(page.get_by_label("At", exact=True)).to_have_value("04:30")
    expect(page.get_by_label("tea-timer")).to_be_checked()
    page.get_by_label("Most dollars").fill("20")
    press(page, "Save")
    expect(page.get_by_label("What it runs")).to_contain_text("$20.00")

    fire(Completion("right"), "april")
    expect(page.locator("h1 .badge")).to_have_text("baseline set")
    fire(lambda call: Completion("no" if is_model(call, GPT) else "right"), "may")
    expect(page.locator("h1 .badge")).to_have_text("drifted")
    expect(page.locator(".drift summary")).to_contain_text(re.compile("since .*for 1 firing"))
    expect(page.locator(".drift")).to_contain_text("changed from april to may")
    falls = page.get_by_label("What fell").locator("tbody tr")
    expect(falls).to_contain_text([re.compile(f"Question.*{GPT}.*100% over 1 trial.*0%")] * 4)
    expect(page.get_by_role("img", name=GPT)).to_have_accessible_name(
        re.compile(r"v1: 100% \(40% to 100%, n = 4\).*drifted: 0%")
    )
    expect(page.get_by_role("img", name=CLAUDE)).not_to_have_accessible_name(re.compile("drifted"))
    look("schedule-drifted")
    visit(page, "Schedules")
    press(page, "Pause")
    expect(page.get_by_role("row", name="nightly")).to_contain_text(re.compile("drifted.*paused"))
    look("schedules")

    page.get_by_role("link", name="nightly").click()
    press(page, "Accept as the new normal")
    press(page, "Accept")
    expect(page.locator("h1 .badge")).to_have_text("baseline set")
    expect(page.locator(".drift summary")).to_contain_text("accepted as the new normal")
    # Consent to one unknown cost is not consent to the next.
    for unpriced in ("openai/house-blend", "openai/other-blend"):
        press(page, "Edit")
        add_model(page, unpriced)
        press(page, "Save")
        page.get_by_role("button", name="Save with a budget of").click()
        expect(page.get_by_label("What it runs")).to_contain_text(unpriced)
    press(page, "Fire now")
    expect(page.get_by_role("dialog")).to_contain_text("$20.00 cannot cap that part")
    press(page, "Cancel")
    press(page, "Resume")
    expect(page.get_by_role("button", name="Pause")).to_be_visible()
    assert page.locator("#hit").count() == 0

    here, buttons = page.url, page.locator("main").get_by_role("button")
    use_token(page, operator, "read")
    for address, heading, offered in (
        (here, "Firings", []),
        ("/ui/schedules", "Schedules", []),
        ("/ui", "Library", ["All 1", "Fails 1"]),
    ):
        page.goto(address)
        expect(page.get_by_role("heading", name=heading)).to_be_visible()
        expect(buttons).to_have_text(offered)
    expect(page.get_by_role("checkbox")).to_have_count(0)
    visit(page, "tea-timer")
    expect(buttons).to_have_text(["Download version 1"])

    use_token(page, operator, "admin")
    page.goto(here)
    press(page, "Delete")
    press(page, "Delete it")
    expect(page.get_by_text("There are no schedules yet.")).to_be_visible()
