"""A trial, read as a conversation."""

from playwright.sync_api import expect

from skillgrid.simulator.exchange import Completion
from tests.support.samples import check, task
from tests.support.scripts import (
    agent,
    fires,
    script,
)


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
