"""Putting a run together."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from skillgrid.simulator.default_script import default_script
from tests.support.samples import probes, skill_md, task
from tests.viewer.pages import fill_in, press, visit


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
