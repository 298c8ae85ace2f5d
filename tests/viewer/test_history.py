"""Comparisons, history, graduation and suggestions."""

from playwright.sync_api import expect

from tests.support.samples import CLAUDE, skill_md
from tests.support.scripts import (
    script,
    verdict,
)
from tests.viewer.pages import press, visit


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
