"""Comparisons, history, graduation and suggestions."""

import re
from threading import Event
from zipfile import ZipFile

from playwright.sync_api import expect

from skillgrid.simulator.exchange import Completion, Refusal
from tests.support.samples import CLAUDE, GPT, check, skill_md
from tests.support.scripts import dormant, is_model, says, script, verdict
from tests.viewer.pages import MARKUP, press, visit


def test_a_new_judge_is_told_from_an_edit_and_can_grade_the_earlier_run(page, look, api, simulator):
    suite = api.suite(api.skill(skill_md()), [{"prompt": "Tea?", "checks": ["Gives a <b>time"]}])
    fields = {"kind": "regression", "cases": None, "suite_id": suite["id"]}
    simulator.script = script(judge=verdict(passed=[True]))
    api.run(**fields)
    simulator.script = script(judge=verdict(passed=[False]))
    head = api.run(**fields, skill={"content": skill_md(body="Edited.")}, judge=CLAUDE)

    page.goto(f"/ui/runs/{head['id']}")
    expect(page.locator(".headline")).to_contain_text("the judge changed since the reference")
    visit(page, "History")
    # Beside the case, and beside the version's scores.
    expect(page.get_by_role("row").filter(has_text="the judge changed")).to_have_count(2)
    expect(page.get_by_text("stopped passing")).to_have_count(0)
    visit(page, "Compare the runs")
    expect(page.get_by_role("row").filter(has_text="Gives a <b>time")).to_contain_text("1/1")
    press(page, "Regrade the earlier run")
    expect(page.locator(".headline")).to_contain_text("no new answer was measured")


def as_reader(page):
    """Have the page take its token for one that can only read."""
    project = page.request.get("/v1/project").json() | {"scope": "read"}
    page.route("**/v1/project", lambda route: route.fulfill(json=project))
    page.reload()


def button(page, name):
    return page.get_by_role("button", name=name)


def test_a_case_is_broken_and_mended_and_its_resampling_outlasts_a_reload(
    page, look, api, simulator
):
    cases = [
        {
            "prompt": f"Sencha? {MARKUP}",
            "checks": [check("contains", text=w) for w in ("80", "min")],
        },
        {"key": "oolong", "prompt": "Oolong?", "checks": [check("contains", text="min")]},
    ]
    suite = api.suite(api.skill(skill_md(body="80 min")), cases)
    simulator.script = script(lambda call: Completion(call.system.split("\n\n")[-1]))
    fields = {"kind": "regression", "cases": None, "suite_id": suite["id"], "diagnose": False}

    def run(body, **more):
        return api.run(
            **fields, skill={"content": skill_md(body=body)}, models=[GPT, CLAUDE], **more
        )

    run("80 min")
    broken = run("Some min")
    run("Some min", case_keys=["oolong"])
    mended = run("80 or so min")

    page.goto(f"/ui/runs/{mended['id']}")
    changed = page.get_by_role("region", name="Cases that changed since the previous run")
    expect(changed.get_by_role("row").filter(has_text="fixed")).to_contain_text([GPT, CLAUDE])
    visit(page, "Comparison")
    expect(page.get_by_text("of version 2: 0 cases regressed, and 1 fixed")).to_be_visible()
    page.get_by_label("Compare with").select_option(broken["id"])
    expect(page.get_by_role("heading", level=3).filter(has_text="fixed")).to_contain_text(
        [GPT, CLAUDE]
    )

    answering, may_answer = simulator.script, Event()
    simulator.script = lambda call: may_answer.wait(30) and answering(call)
    stale = page.context.new_page()
    stale.goto(page.url)
    expect(button(stale, "Re-sample the flips")).to_be_visible()
    for tab in (page, stale):
        press(tab, "Re-sample the flips")
        expect(tab.get_by_text("Re-sampling…")).to_be_visible()
    stale.close()
    assert len(api.items("/v1/jobs", type="confirm")) == 1
    page.reload()
    expect(page.get_by_text("Re-sampling…")).to_be_visible()
    expect(button(page, "Re-sample")).to_have_count(0)
    may_answer.set()
    expect(page.get_by_text("Confirmed", exact=True)).to_have_count(2)
    page.reload()
    expect(page.get_by_text("Confirmed", exact=True)).to_have_count(2)
    look("comparison-resampled")

    visit(page, "History")
    expect(page.locator(".chart").first).to_have_attribute("aria-label", re.compile("v2: 50%"))
    expect(page.get_by_text(f"failed on {GPT}, {CLAUDE}")).to_be_visible()
    expect(button(page, "Trim the skill")).to_be_visible()
    look("suite-history")
    visit(page, "Checks")
    of_80 = page.get_by_role("row").filter(has_text="80").get_by_role("link")
    expect(of_80).to_have_text(["2/2 passed", "0/2 passed", "2/2 passed"])
    look("suite-checks")
    page.get_by_role("combobox", name="Target").select_option(GPT)
    expect(of_80).to_have_text(["1/1 passed", "0/1 passed", "1/1 passed"])
    visit(page, "Graduation")
    expect(page.locator("tbody .badge")).to_have_text(["binding", "binding"])
    assert page.locator("#hit").count() == 0
    as_reader(page)
    expect(page.locator("tbody .badge")).to_have_count(2)
    expect(page.locator("main button")).to_have_count(0)


def test_paid_suggestions_and_retries_are_neither_lost_nor_bought_twice(page, look, api, simulator):
    edits = [{"theme": 1, "reason": MARKUP, "action": "add", "new": new} for new in ("A.", "B.")]
    edits[1] |= {"action": "describe", "new": "Steeping times for any tea."}
    simulator.script = script(lambda call: Refusal(400) if is_model(call, GPT) else dormant(call))
    run = api.run(models=[GPT, CLAUDE])
    page.goto(f"/ui/runs/{run['id']}/suggestions")
    simulator.script = script(dormant, assistant=says(suggestions=edits))
    press(page, "Improve from this eval")
    ticks = page.get_by_role("checkbox")
    with page.expect_response(lambda reply: reply.request.method == "PUT"):
        ticks.first.uncheck()

    simulator.script = script(dormant, assistant=Refusal(400))
    press(page, "Ask again")
    expect(page.get_by_role("alert")).to_contain_text("The last request gave no suggestion")
    page.reload()
    expect(ticks.first).not_to_be_checked()
    expect(ticks.last).to_be_checked()
    look("suggestions-kept")
    visit(page, "Overview")
    press(page, "Improve from this eval")
    expect(ticks.last).to_be_checked()
    improvements = api.items("/v1/jobs", type="improve")
    assert len(improvements) == 2
    press(page, "Apply only")
    with page.expect_download() as saved:
        press(page, "Download version 2")
    text = ZipFile(saved.value.path()).read("tea-timer/SKILL.md").decode()
    assert ("for any tea" in text, "A." in text) == (True, False)

    expect(button(page, "Retry")).to_be_visible()
    elsewhere = api.wait(api.ok("POST", f"/v1/runs/{run['id']}/retry"))
    press(page, "Retry")
    expect(page).to_have_url(re.compile(elsewhere["id"]))
    visit(page, "The run that this retries")
    expect(page.get_by_role("link", name="Retried: open the retry")).to_be_visible()
    expect(page.locator(".relatives button")).to_have_count(0)
    visit(page, "Suggestions")
    expect(button(page, "Re-run")).to_be_visible()
    as_reader(page)
    expect(page.get_by_text("Saved as version 2.")).to_be_visible()
    expect(button(page, "Re-run")).to_have_count(0)

    page.unroute("**/v1/project")
    page.reload()
    expect(button(page, "Re-run")).to_be_visible()
    elsewhere = api.wait(api.ok("POST", f"/v1/jobs/{improvements[-1]['id']}/verify"))
    press(page, "Re-run")
    expect(page).to_have_url(re.compile(elsewhere["id"]))


def test_each_models_failure_is_reviewed_from_the_standings(page, look, api):
    case = {"prompt": f"Tea? {MARKUP}", "checks": [check("contains", text="nowhere")]}
    suite = api.suite(api.skill(skill_md()), [case])
    git = {"commit": "abc1234", "on_default_branch": True}
    api.run(kind="conformance", suite_id=suite["id"], cases=None, git=git, models=[GPT, CLAUDE])

    page.goto(f"/ui/suites/{suite['id']}/graduation")
    press(page, f"Review the failure on {CLAUDE}")
    press(page, "Save review")
    expect(page.get_by_text("Your review is saved.")).to_be_visible()
    press(page, "Close")

    expect(button(page, "Review the failure")).to_have_text([f"Review the failure on {GPT}"])
    expect(page.get_by_text("It has 1 unreviewed failure")).to_be_visible()
    look("graduation-unreviewed")
