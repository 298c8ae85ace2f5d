"""The pages, in a real browser."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from skillgrid.simulator.default_script import default_script
from skillgrid.simulator.exchange import Completion, Refusal
from tests.support.client import eventually
from tests.support.samples import CLAUDE, GPT, KEYS, check, probes, skill_md, task
from tests.support.scripts import (
    agent,
    diagnosis,
    dormant,
    fires,
    in_turn,
    says,
    script,
    theme,
    verdict,
    writes,
)

MARKUP = "<img src=x onerror=alert(1)><b id=hit>"


@pytest.fixture
def api_settings():
    return {"graduation_min_runs": 2}


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def visit(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def states(page):
    return [
        each.split()[-1]
        for each in page.locator(".grid .cell").evaluate_all("all => all.map(c => c.className)")
    ]


def fill_in(page, model=GPT):
    page.goto("/ui/new")
    page.get_by_label("Paste SKILL.md").fill(skill_md(name="Tea Timer"))
    press(page, "Add a probe")
    page.get_by_label("Prompt 1").fill("Steeping times for my tea?")
    page.get_by_label("Model", exact=True).fill(model)
    page.keyboard.press("Enter")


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


def test_a_first_run_from_a_pasted_skill(page, look, api, tmp_path):
    fill_in(page)
    expect(page.get_by_text("Line 2: The name should be")).to_be_visible()
    expect(page.get_by_text("1 trial, about")).to_be_visible()

    (tmp_path / "probes.csv").write_text("query;should_trigger\nOil a chain;no\n")
    for choice, prompts in (("Cancel", 1), ("Append", 2)):
        page.locator("section", has_text="2. Probes").locator("[type=file]").set_input_files(
            tmp_path / "probes.csv"
        )
        press(page, choice)
        expect(page.locator(".probe")).to_have_count(prompts)
    expect(page.get_by_text("2 trials, about")).to_be_visible()
    press(page, "Generate")
    press(page, "Replace")
    expect(page.get_by_text("9 trials, about")).to_be_visible()
    page.reload()
    expect(page.get_by_text("9 trials, about")).to_be_visible()
    look("new")

    press(page, "Start the run")
    expect(page.get_by_role("heading", name="Diagnosis")).to_be_visible()
    page.locator(".cell").first.focus()
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("dialog")).to_contain_text("The judge's reasoning")
    look("trial")
    page.get_by_label("Why").fill("Too slow")
    press(page, "Save review")
    expect(page.get_by_text("Reviewed as failed. Too slow")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator(".cell").nth(1)).to_be_focused()
    page.reload()
    expect(page.locator(".cell").nth(1)).to_contain_text("reviewed")
    [run] = api.items("/v1/runs")
    assert api.trials(run)[1]["review"]["outcome"] == "failed"

    press(page, "Edit and run again")
    page.get_by_label("Paste SKILL.md").fill(skill_md(name="Tea Timer", body="Edited."))
    press(page, "Start the run")
    expect(page.get_by_role("heading", name="Since version 1")).to_be_visible()


def test_nothing_stored_is_changed_unasked(page, api):
    suite = api.suite(skill := api.skill(skill_md()), probes(2))
    cases = f"/v1/suites/{suite['id']}/cases"
    run = api.run(skill=None, cases=None, suite_id=suite["id"], max_turns=2)
    page.goto(f"/ui/new?from={run['id']}")
    expect(page.get_by_text("As in the earlier run")).to_contain_text("max turns")
    api.ok("POST", cases, json={"prompt": "Added elsewhere", "should_trigger": False})

    press(page, "Start the run")
    expect(page.get_by_role("dialog")).to_contain_text("would remove 1 case")
    press(page, "Save as a new suite")
    expect(page.get_by_role("heading", name="Diagnosis")).to_be_visible()
    assert api.items("/v1/runs")[0]["max_turns"] == 2

    visit(page, "New run")
    page.get_by_label("Paste SKILL.md").fill(skill_md("another"))
    press(page, "Use the defaults")
    press(page, "Start the run")
    expect(page.get_by_role("heading", name="another v1")).to_be_visible()
    assert api.items("/v1/runs")[0]["max_turns"] == 6
    assert (len(api.items(cases)), api.text_of(skill)) == (3, skill_md())


def test_probes_that_are_being_written_outlast_a_reload(page, simulator):
    simulator.script = lambda call: replace(default_script(call), delay_seconds=2)
    fill_in(page)
    press(page, "Generate")
    press(page, "Append")
    expect(page.get_by_text("is writing")).to_be_visible()

    page.reload()

    expect(page.locator(".probe")).to_have_count(10)
    expect(page.get_by_label("Prompt 1", exact=True)).to_have_value("Steeping times for my tea?")


def test_a_skill_can_be_dropped_or_picked_as_a_folder(page, api, tmp_path):
    page.goto("/ui/new")
    dropped = page.evaluate_handle(
        "text => { const t = new DataTransfer();"
        " t.items.add(new File([text], 'SKILL.md')); return t }",
        skill_md("dropped"),
    )
    page.get_by_label("Paste SKILL.md").dispatch_event("drop", {"dataTransfer": dropped})
    expect(page.get_by_label("Paste SKILL.md")).to_have_value(skill_md("dropped"))

    (folder := tmp_path / "picked").mkdir()
    for name, text in {"SKILL.md": skill_md("picked"), "notes.md": "Thé", ".env": "KEY=1"}.items():
        (folder / name).write_text(text)
    with page.expect_request(lambda request: request.url.endswith("/v1/skills")) as sent:
        page.locator("[webkitdirectory]").set_input_files(folder)

    expect(page.get_by_text("It has 1 other file")).to_be_visible()
    assert sorted(sent.value.post_data_json["files"]) == ["SKILL.md", "notes.md"]


def test_at_the_gate_nothing_is_spent_until_run_anyway(page, look, api, simulator):
    dear = {
        "name": "dear",
        "price": {"input_usd_per_million_tokens": 0, "output_usd_per_million_tokens": 9000},
    }
    api.ok(
        "POST", "/v1/connections", json={"name": "lab", "base_url": simulator.url, "models": [dear]}
    )
    fill_in(page, "lab/dear")

    press(page, "Start the run")
    expect(page.get_by_role("dialog").get_by_role("row", name="lab/dear")).to_contain_text("$7.02")
    look("gate", "dark")
    press(page, "Cancel")
    assert (api.items("/v1/runs"), simulator.calls) == ([], [])
    [skill] = api.items("/v1/skills")
    assert [s["case_count"] for s in api.items(f"/v1/skills/{skill['id']}/suites")] == [0]

    press(page, "Start the run")
    press(page, "Run anyway")
    expect(page.locator(".cell.fired")).to_have_count(1)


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
        f"runs/{run['id']}/{view}" for view in ("fire-rates", "lift", "comparison", "suggestions")
    ]
    views += [
        "runs",
        "skills",
        f"suites/{suite['id']}",
        f"suites/{suite['id']}/graduation",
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
    expect(page.get_by_role("dialog")).to_contain_text("Transcript")
    stays_text(least=15)
    with page.expect_download() as file:
        press(page, MARKUP)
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
    expect(page.get_by_role("row", name="like espresso")).to_contain_text("Taken by coffee (3)")
    look("fire-rates")

    tasks = [
        {"key": word, "prompt": f"Tell me about {word}", "checks": [check("contains", text=word)]}
        for word in ("temperature", "minutes", "leaves")
    ]
    run = api.run(kind="lift", cases=tasks, arms=["baseline", "forced", "discover"])
    page.goto(f"/ui/runs/{run['id']}/lift")
    expect(page.locator(".score").first).to_contain_text("+67 points")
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
    visit(page, "Runs")
    press(page, "Show older runs")
    expect(page.locator("tbody tr")).to_have_count(4)
    look("runs")
    visit(page, "Skills")
    expect(page.get_by_role("link", name="contract")).to_be_visible()
    look("skills")

    page.context.set_offline(True)
    page.goto((tmp_path / "run.html").as_uri())
    expect(page.locator(".cell").first).to_have_css("border-radius", "7px")
    page.locator(".cell").first.click()
    expect(page.get_by_text("An answer with no skill.").first).to_be_visible()
    look("export")


def test_signing_in_and_managing_connections_and_webhooks(page, look, api, operator):
    with ThreadPoolExecutor() as other_thread:  # Playwright has this one's event loop.
        token = other_thread.submit(operator, "token", "create", "--scope", "admin").result()
    page.goto("/ui/settings")
    page.get_by_label("Token").fill("wrong")
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_be_visible()
    look("sign-in")
    page.get_by_label("Token").fill(token)
    press(page, "Sign in")

    page.get_by_label("Name").fill("mistral")
    page.get_by_label("API key").fill("a-canary-key")
    press(page, "Connect")
    expect(page.get_by_role("row", name="mistral")).to_contain_text("Has a key")
    page.get_by_label("URL", exact=True).fill("http://127.0.0.1:1/hook")
    press(page, "Add webhook")
    expect(page.get_by_role("dialog")).to_contain_text("SKILLGRID_WEBHOOK_ALLOW_PRIVATE")
    press(page, "OK")
    assert "a-canary-key" not in page.content()

    page.goto("/ui/runs/none")
    expect(page.get_by_role("alert")).to_contain_text("There is no run")
    visit(page, "Settings")
    press(page, "Sign out")
    expect(page.get_by_label("Token")).to_be_visible()


def test_a_webhook_can_be_added_pinged_and_removed(page, look, receiver):
    page.goto("/ui/settings")
    page.get_by_label("URL", exact=True).fill(receiver.url)
    press(page, "Add webhook")
    expect(page.get_by_role("dialog")).to_contain_text("whsec_")
    press(page, "Done")
    press(page, "Ping")
    expect(page.get_by_role("dialog")).to_contain_text("ping")
    receiver.wait_for(1)
    press(page, "Close")
    look("settings")

    press(page, f"Remove {receiver.url}")
    press(page, "Remove")
    expect(page.get_by_role("region", name="Webhooks")).to_have_count(0)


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


def test_a_new_judge_is_told_from_an_edit_and_can_grade_the_earlier_run(page, look, api, simulator):
    suite = api.suite(api.skill(skill_md()), [{"prompt": "Tea?", "checks": ["Gives a <b>time"]}])
    fields = {"kind": "regression", "cases": None, "suite_id": suite["id"]}
    simulator.script = script(judge=verdict(passed=[True]))
    api.run(**fields)
    simulator.script = script(judge=verdict(passed=[False]))
    head = api.run(**fields, skill={"content": skill_md(body="Edited.")}, judge=CLAUDE)

    page.goto(f"/ui/runs/{head['id']}")
    expect(page.locator(".headline")).to_contain_text("the judge changed since the reference")
    look("next-steps")
    visit(page, "History")
    expect(page.get_by_role("row").filter(has_text="the judge changed")).to_be_visible()
    expect(page.get_by_text("stopped passing")).to_have_count(0)
    visit(page, "Compare the runs")
    expect(page.get_by_role("row").filter(has_text="Gives a <b>time")).to_contain_text("1/1")
    look("checks-lost")
    press(page, "Regrade the earlier run")
    expect(page.locator(".headline")).to_contain_text("no new answer was measured")


@pytest.mark.usefixtures("bubblewrap")
def test_the_estimate_names_a_suites_packages_and_why_it_has_a_workspace(page, look, api):
    suite = api.suite(api.skill(skill_md()), [task("Gives a time")])
    run = api.run(kind="regression", skill=None, cases=None, suite_id=suite["id"])
    api.ok("PATCH", f"/v1/suites/{suite['id']}", json={"packages": ["kettle"]})

    page.goto(f"/ui/new?from={run['id']}")

    expect(page.get_by_text("Likely $")).to_contain_text("Prices as of 20")
    expect(page.get_by_text("With a workspace.")).to_contain_text("Packages are declared.")
    expect(page.get_by_role("definition").filter(has_text="kettle")).to_be_visible()
    look("packages")


def test_a_lift_shows_its_loads_and_a_trial_its_conversation(page, look, api, simulator):
    simulator.script = script(agent(fires, answer="Which tea?"), user=Completion("Sencha."))
    cases = [task(check("contains", text="2 minutes"), user="The tea is sencha.")]
    run = api.run(kind="lift", cases=cases, arms=["baseline", "discover"], max_user_turns=1)

    page.goto(f"/ui/runs/{run['id']}/lift")
    expect(page.get_by_text("The skill loaded in 3 of 3 discover trials.")).to_be_visible()
    page.goto(f"/ui/runs/{run['id']}")
    page.locator(".cell").last.click()

    trial = page.get_by_role("dialog")
    expect(trial.get_by_role("definition").filter(has_text="a question")).to_be_visible()
    expect(trial).to_contain_text("simulated userSencha.")
    look("conversation")
