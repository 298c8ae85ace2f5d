"""Whole tasks, across the pages."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.samples import CLAUDE, GPT, KEYS, check, skill_md
from tests.support.scripts import (
    agent,
    diagnosis,
    in_turn,
    says,
    script,
    theme,
    writes,
)
from tests.viewer.pages import MARKUP, press, states, visit


@pytest.fixture
def api_settings():
    return {"graduation_min_runs": 2}


def test_with_no_key_the_demo_leads_through_improving_to_a_history(page, look, monkeypatch):
    for provider in KEYS:
        monkeypatch.delenv(f"{provider.upper()}_API_KEY")
    page.goto("/")
    expect(page.get_by_text("No model is connected")).to_be_visible()
    look("first")

    press(page, "Try the simulated demo")
    expect(page.get_by_role("heading", name="Diagnosis")).to_be_visible()
    expect(page.get_by_text("Simulated: these figures")).to_be_visible()
    assert {"fired", "dormant", "missed", "false_fire"} == set(states(page))
    look("run")
    look("run-dark", "dark")

    press(page, "Improve from this eval")
    expect(page.locator(".diff .added").first).to_be_visible()
    look("suggestions")
    with page.expect_response("**/accepted"):
        page.get_by_role("checkbox").first.uncheck()
    page.reload()
    expect(page.get_by_role("checkbox").first).not_to_be_checked()
    page.get_by_role("checkbox").first.check()
    press(page, "Apply and re-run")
    expect(page.get_by_role("heading", name="Since version 1")).to_be_visible()
    expect(page.get_by_role("heading", name="Diagnosis")).to_be_visible()
    expect(
        page.get_by_role("listitem").filter(has_text="Wording the description lacks").first
    ).to_contain_text("resolved")
    expect(page.get_by_text(re.compile(r"skillgrid pull \w+ FOLDER --version 2"))).to_be_visible()

    visit(page, "Comparison")
    expect(page.locator(".diff .removed").first).to_contain_text("description:")
    look("comparison")
    visit(page, "History")
    expect(page.locator(".chart").first).to_have_attribute("aria-label", re.compile("v1: .*v2: "))
    look("history")
    page.get_by_role("combobox", name="Version").select_option("1")
    with page.expect_download() as saved:
        press(page, "Download version 1")
    assert saved.value.suggested_filename.endswith("-v1.zip")


def test_markup_in_every_field_stays_text(page, look, api, simulator, tmp_path):
    verdict = {"index": 0, "quote": MARKUP, "evidence": MARKUP, "passed": False, "weak": MARKUP}
    edit = {"theme": 1, "reason": MARKUP, "action": "add", "new": MARKUP}
    simulator.script = script(
        agent(writes(MARKUP, MARKUP), answer=MARKUP),
        says(reasoning=MARKUP, checks=[verdict]),
        in_turn(*[diagnosis(theme(MARKUP) | {"edit": MARKUP})] * 2, says(suggestions=[edit])),
    )
    case = {
        "key": MARKUP,
        "prompt": MARKUP,
        "checks": [MARKUP],
        "should_trigger": True,
        "tags": [f"shape:{MARKUP}"],
        "advisory": True,
    }
    suite = api.suite(api.skill(skill_md(MARKUP, MARKUP, MARKUP)), [case], MARKUP)
    request = {
        "kind": "lift",
        "arms": ["baseline", "discover"],
        "workspace": {"shell": False},
        "cases": None,
        "suite_id": suite["id"],
        "models": [{"model": GPT, "label": MARKUP}],
    }
    api.run(**request, skill=None)
    run = api.run(**request, skill={"content": skill_md(MARKUP, MARKUP, MARKUP * 2)})
    api.job(f"/v1/runs/{run['id']}/improve")
    (tmp_path / "run.html").write_bytes(api.get(f"/v1/runs/{run['id']}/export?format=html").content)
    views = [
        f"runs/{run['id']}/{view}"
        for view in ("checks", "fire-rates", "lift", "comparison", "suggestions")
    ]
    views += [
        "runs",
        "skills",
        f"suites/{suite['id']}",
        f"suites/{suite['id']}/checks",
        f"suites/{suite['id']}/graduation",
        f"skills/{run['skill_id']}",
        "jobs",
        f"new?from={run['id']}",
    ]

    def stays_text(least=1):
        expect(page.locator("main")).to_contain_text(MARKUP)
        assert page.locator("#hit, img[src=x]").count() == 0
        assert page.locator("body").text_content().count(MARKUP) >= least

    for address in (
        *(f"/ui/{view}" for view in views),
        (tmp_path / "run.html").as_uri(),
        f"/ui/runs/{run['id']}",
    ):
        page.goto(address)
        stays_text()
    page.locator(".cell").last.click()
    expect(page.get_by_role("dialog")).to_contain_text("Conversation")
    stays_text(least=15)
    with page.expect_download() as file:
        press(page, f"Download {MARKUP}")
    assert file.value.path().read_text() == MARKUP
    assert "script-src 'self';" in api.get("/ui").headers["content-security-policy"]


def test_the_views_of_routing_lift_and_graduation(page, look, api, simulator, tmp_path):
    rival = api.skill(skill_md("coffee", "Grinding and brewing coffee beans, and espresso."))
    routed = [
        {"prompt": "What are good steeping times for green tea?", "expected_skill": "tea-timer"},
        {"prompt": "Can I try brewing tea like espresso beans?", "expected_skill": "tea-timer"},
        {"prompt": "How fine should I be grinding coffee?", "expected_skill": "coffee"},
        {"prompt": "How do I descale a kettle?", "should_trigger": False},
    ]
    run = api.run(kind="trigger", cases=routed, competitors=[rival["id"]], models=[CLAUDE, GPT])
    page.goto(f"/ui/runs/{run['id']}/fire-rates")
    expect(page.get_by_role("row", name="like espresso")).to_contain_text(
        "Taken by coffee (3 trials)"
    )
    look("fire-rates")

    tasks = [
        {"key": word, "prompt": f"Tell me about {word}", "checks": [check("contains", text=word)]}
        for word in ("temperature", "minutes", "leaves")
    ]
    run = api.run(kind="lift", cases=tasks, arms=["baseline", "forced", "discover"])
    page.goto(f"/ui/runs/{run['id']}/lift")
    expect(page.locator(".score", has_text="Change in check rate")).to_contain_text("+67 points")
    look("lift")
    press(page, "Export")
    with page.expect_download() as file:
        press(page, "A page that opens offline")
    file.value.save_as(tmp_path / "run.html")

    suite = api.suite({"id": run["skill_id"]}, tasks, "contract")
    git = {"commit": "abc1234", "on_default_branch": True}
    for _ in range(2):
        api.run(kind="conformance", suite_id=suite["id"], cases=None, git=git)
    page.goto(f"/ui/suites/{suite['id']}/graduation")
    press(page, "Graduate minutes")
    page.get_by_label("Approver").fill("maintainers")
    page.keyboard.press("Enter")
    expect(page.get_by_role("region", name="Audit log")).to_contain_text("maintainers")
    expect(page.get_by_role("row", name="leaves")).to_contain_text("2 unreviewed failures")
    look("graduation")
    # Three runs to a page, so that these four make two.
    page.route(
        re.compile(r"/v1/runs\?limit=30"),
        lambda route: route.continue_(url=route.request.url.replace("limit=30", "limit=3")),
    )
    visit(page, "Activity")
    press(page, "Show older runs")
    expect(page.locator("tbody tr")).to_have_count(4)
    look("runs")
    visit(page, "Library")
    visit(page, "tea-timer")
    expect(page.get_by_role("link", name="contract")).to_be_visible()
    look("skill")

    page.context.set_offline(True)
    page.goto((tmp_path / "run.html").as_uri())
    expect(page.locator(".cell").first).to_have_css("border-radius", "7px")
    page.locator(".cell").first.click()
    expect(page.get_by_text("An answer with no skill.").first).to_be_visible()
    look("export")
