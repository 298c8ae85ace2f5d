"""Starting and reading a run in a real program, in a real browser."""

import pytest
from playwright.sync_api import expect

from skillgrid.attempts.programs.codex import Codex
from tests.support.samples import CLAUDE, skill_md


@pytest.fixture
def api_settings(pinned_programs):
    return {"programs": {name: str(path) for name, path in pinned_programs.items()}}


def test_a_program_is_picked_shown_and_kept_for_the_next_run(page, look):
    page.goto("/ui/new")
    page.get_by_label("Paste SKILL.md").fill(skill_md())
    page.get_by_role("button", name="Add a probe").click()
    page.get_by_label("Prompt 1").fill("How long does sencha steep?")
    page.get_by_label("Client or program").select_option(label="real codex (ready)")
    page.get_by_label("Model", exact=True).fill(CLAUDE)
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Start the run").click()

    expect(page.locator(".headline")).to_contain_text("only the skill's name was shown")
    expect(page.locator(".grid thead")).to_contain_text(
        f"in codex {Codex.tested_version} (unsupported pair)"
    )
    expect(page.locator(".grid .cell")).to_contain_text("name only")
    look("program")
    page.locator(".grid .cell").click()
    expect(page.locator("dialog")).to_contain_text(f"codex {Codex.tested_version}")
    page.keyboard.press("Escape")

    with page.expect_response("**/v1/batches/estimate") as estimated:
        page.get_by_role("button", name="Edit and run again").click()
    expect(page.locator(".chip")).to_contain_text(f"{CLAUDE} (real codex)")
    assert estimated.value.ok
