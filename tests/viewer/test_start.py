"""Putting a run together."""

import json
import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from skillgrid.cases.checks import CHECK_CLASSES
from skillgrid.simulator.default_script import default_script
from tests.support.samples import check, probes, skill_md, task
from tests.viewer.pages import MARKUP, fill_in, press, visit


def give(page, section, path):
    page.locator("section", has_text=section).locator("[type=file]").first.set_input_files(path)


def test_a_first_run_from_a_pasted_skill(page, look, api, tmp_path):
    fill_in(page)
    expect(page.get_by_text("Line 2: The name should be")).to_be_visible()
    expect(page.get_by_text("1 trial, about")).to_be_visible()

    (tmp_path / "probes.csv").write_text("wish;should_trigger\nOil a chain;no\n")
    give(page, "2. Cases", tmp_path / "probes.csv")
    expect(page.get_by_role("alert")).to_contain_text("such as wish=prompt")
    page.get_by_text("their own names for fields").click()
    page.get_by_label("Each of your names").fill("wish=prompt")
    for choice, prompts in (("Cancel", 1), ("Append", 2)):
        give(page, "2. Cases", tmp_path / "probes.csv")
        press(page, choice)
        expect(page.locator(".draft-case")).to_have_count(prompts)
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
    expect(page.locator(".more-options > summary")).to_contain_text("most turns")
    api.ok("POST", cases, json={"prompt": "Added elsewhere", "should_trigger": False})

    press(page, "Start the run")
    expect(page.get_by_role("dialog")).to_contain_text("would remove 1 case")
    press(page, "Save as a new suite")
    expect(page.get_by_role("heading", name="Diagnosis")).to_be_visible()
    assert api.items("/v1/runs")[0]["max_turns"] == 2

    visit(page, "New run")
    page.get_by_label("Paste SKILL.md").fill(skill_md("another"))
    expect(page.get_by_text("The cases below were written for tea-timer.")).to_be_visible()
    page.get_by_text("More options").click()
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

    expect(page.locator(".draft-case")).to_have_count(10)
    expect(page.get_by_label("Prompt 1", exact=True)).to_have_value("Steeping times for my tea?")


def test_at_the_gate_nothing_is_spent_until_run_anyway(page, look, api, simulator):
    dear = {
        "name": "dear",
        "price": {"input_usd_per_million_tokens": 0, "output_usd_per_million_tokens": 9000},
    }
    api.ok(
        "POST", "/v1/connections", json={"name": "lab", "base_url": simulator.url, "models": [dear]}
    )
    fill_in(page, "lab/daer")
    expect(page.locator(".start-steps .notice")).to_contain_text("No model named 'daer' is listed")
    press(page, "Use lab/dear")
    expect(page.locator(".value")).to_contain_text("$7.0")
    cap = page.locator("dt:text('Stops at') + dd").inner_text()

    press(page, "Start the run")
    expect(page.get_by_role("dialog")).to_contain_text(f"it will stop at {cap}.")
    expect(page.get_by_role("dialog").get_by_role("row", name="lab/dear")).to_contain_text("$7.02")
    look("gate", "dark")
    press(page, "Cancel")
    assert (api.items("/v1/runs"), simulator.calls) == ([], [])
    [skill] = api.items("/v1/skills")
    assert [s["case_count"] for s in api.items(f"/v1/skills/{skill['id']}/suites")] == [0]

    press(page, "Start the run")
    press(page, "Run anyway")
    expect(page.locator(".cell.fired")).to_have_count(1)
    assert f"${api.items('/v1/runs')[0]['budget_usd']:.2f}" == cap


def test_every_option_is_set_in_the_page_and_a_lost_reply_buys_one_run(page, look, api):
    rival = api.skill(skill_md("coffee", "Brews coffee. Use for questions about espresso."))
    fill_in(page, "opnai/gpt-5.4-mini")
    expect(page.locator(".start-steps .error")).to_contain_text("names no provider")
    press(page, "Use openai/gpt-5.4-mini")
    page.get_by_text("More options").click()
    page.get_by_label("Add a competitor").select_option(label="coffee")
    page.get_by_label("Budget in dollars").fill("3")
    page.get_by_label("Pass rate").fill("0.9")
    page.get_by_label("discover: the skill is listed").check()
    press(page, "Add a probe")  # Left blank, it is not sent, and the others keep their numbers.
    press(page, "Add a probe")
    page.get_by_label("Prompt 3").fill(f"Pull an espresso {MARKUP}")
    page.get_by_label("Label 3").select_option(label="Should go to coffee")

    press(page, "Add a task")
    page.get_by_label("Prompt 4").fill("How long for sencha?")
    case = page.get_by_role("group", name="Case 4")
    offered = case.get_by_label("Type of check").locator("option")
    assert offered.evaluate_all("all => all.map(each => each.value)") == list(CHECK_CLASSES)
    for check_type in CHECK_CLASSES:
        case.get_by_label("Type of check").select_option(check_type)
    case.get_by_label("Type of check").select_option("regex")
    expect(page.get_by_text("Case 4, check 1, pattern: fill this in.")).to_be_visible()
    case.get_by_label("Pattern").fill("minutes?")
    case.get_by_text(re.compile("^Weight, .*negate")).click()
    case.get_by_label("Weight").fill("2")
    press(page, "Add a check")
    rules = case.get_by_role("group", name="Check 2")
    rules.get_by_label("Type of check").select_option("tool_calls")
    press(page, "Add one")
    rules.get_by_label("Tools").fill("Read")
    case.get_by_text("Simulated user, follow-ups").click()
    case.get_by_label("What the user knows").fill("It is green tea.")
    case.get_by_label("Advisory").select_option(label="Yes")
    expect(page.locator(".start-aside")).to_contain_text("Regression: does each answer")
    look("new-options")

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    sent = []
    page.on("request", lambda r: r.url.endswith("/v1/runs") and sent.append(r.post_data))
    page.route("**/v1/runs", lose_the_reply, times=2)
    for _ in range(2):
        press(page, "Start the run")
        press(page, "OK")
    page.reload()
    expect(page.get_by_text("The last Start got no answer")).to_be_visible()
    press(page, "Start the run")
    page.wait_for_url("**/ui/runs/*")

    [run] = api.items("/v1/runs")
    assert (len(sent), len(set(sent))) == (3, 1)
    [suite] = api.items(f"/v1/skills/{run['skill_id']}/suites")
    assert (run["version"], run["kind"], run["arms"]) == (1, "regression", ["discover"])
    assert (run["budget_usd"], run["thresholds"]["pass_rate"]) == (3, 0.9)
    assert [each["skill_id"] for each in run["competitors"]] == [rival["id"]]
    _, routed, graded = api.items(f"/v1/suites/{suite['id']}/cases")
    assert routed["expected_skill"] == "coffee"
    assert (graded["user"], graded["advisory"]) == ("It is green tea.", True)
    pattern, calls = graded["checks"]
    assert (pattern["pattern"], pattern["weight"]) == ("minutes?", 2)
    assert [rule["tools"] for rule in calls["rules"]] == [["Read"]]


def test_another_skill_replaces_nothing_unasked_and_brings_its_own_cases(page, look, api, tmp_path):
    coffee = api.skill(skill_md("coffee"))
    api.suite(coffee, probes(2))
    tasks = api.suite(coffee, [task("Gives a time")], name="tasks")
    text, cases = page.get_by_label("Paste SKILL.md"), page.locator(".draft-case")
    (picked := tmp_path / "SKILL.md").write_text(skill_md("cocoa"), "utf-16")
    fill_in(page)

    give(page, "1. The skill", picked)
    expect(page.get_by_role("dialog")).to_contain_text("the text of the skill and to 1 case")
    press(page, "Cancel")
    page.goto(f"/ui/new?skill={coffee['id']}")
    press(page, "Cancel")
    expect(text).to_have_value(skill_md("Tea Timer"))
    page.get_by_label("Stored skill").first.select_option(coffee["id"])
    press(page, "Replace")
    expect(text).to_have_value(skill_md("coffee"))
    expect(cases).to_have_count(2)
    give(page, "1. The skill", picked)
    expect(text).to_have_value(skill_md("cocoa"))
    expect(cases).to_have_count(0)
    assert len(api.items("/v1/skills")) == 1

    evals = [
        {"prompt": "Cocoa?", "expectations": ["Is warm"], "tags": ["skill:cocoa"]},
        {
            "prompt": "Sum it",
            "expectations": ["Adds up"],
            "tags": ["skill:cocoa"],
            "files": ["a.csv"],
        },
        {"prompt": "Coffee?", "expectations": ["Is black"], "tags": ["skill:coffee"]},
    ]
    (tmp_path / "evals.json").write_text(json.dumps({"runs": 5, "evals": evals}))
    give(page, "2. Cases", tmp_path / "evals.json")
    expect(cases).to_have_count(2)
    expect(page.get_by_role("button", name="Pick the whole folder")).to_be_visible()
    expect(page.get_by_text("10 trials, about")).to_be_visible()
    look("new-import")
    page.get_by_label("Kind of run").select_option("trigger")
    press(page, "Use the kind that suits the cases")
    press(page, "Save without running")
    press(page, "Optimise")
    expect(page.get_by_role("dialog")).to_contain_text("Optimise the description")
    [saved] = api.items(f"/v1/skills/{api.items('/v1/skills')[0]['id']}/suites")
    assert api.ok("GET", f"/v1/suites/{saved['id']}")["repeats"] == 5

    reader = api.ok("GET", "/v1/project") | {"scope": "read"}
    page.route("**/v1/project", lambda route: route.fulfill(json=reader))
    page.goto(f"/ui/new?suite={tasks['id']}")
    expect(page.get_by_text("it cannot start runs")).to_be_visible()
    expect(page.get_by_text("1 trial, about")).to_be_visible()
    edits_alone = ["Pick a file", "Import", "✕", "Add a probe", "Add a task", "Add model", "✕"]
    expect(page.locator("main").get_by_role("button")).to_have_text(edits_alone)


def test_more_cases_than_one_run_takes_start_as_a_batch(page, api):
    cases = [task(check("valid-refs"), prompt=f"Task {n}") for n in range(30)]
    suite = api.suite(api.skill(skill_md()), cases)
    page.goto(f"/ui/new?suite={suite['id']}")
    page.get_by_label("Model", exact=True).fill("sim-a/eager")
    page.keyboard.press("Enter")
    expect(page.get_by_text("too many cases for one run")).to_be_visible()

    press(page, "Start the run")

    page.wait_for_url("**/ui/batches/*")
    [batch] = api.items("/v1/batches")
    assert (len(batch["run_ids"]), batch["estimate"]["trials"]) == (2, 30)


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
