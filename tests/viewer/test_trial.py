"""A trial, read as a conversation."""

from playwright.sync_api import expect

from skillgrid.simulator.exchange import Completion, Refusal, ToolUse
from tests.support.documents import png
from tests.support.samples import GPT, binary, check, task
from tests.support.scripts import agent, fires, in_turn, script, uses, writes_under
from tests.viewer.pages import MARKUP, press
from tests.viewer.reading import reload_as_reader

DRAWING = "<svg xmlns='http://www.w3.org/2000/svg' id='hit'><script>alert(1)</script></svg>"


def test_a_lift_shows_its_loads_and_a_trial_its_conversation_and_review(page, api, simulator):
    simulator.script = script(agent(fires, answer="Which tea?"), user=Completion("Sencha."))
    cases = [task(check("contains", text="2 minutes"), user="The tea is sencha.")]
    run = api.run(kind="lift", cases=cases, arms=["baseline", "discover"], max_user_turns=1)

    page.goto(f"/ui/runs/{run['id']}/lift")
    expect(page.get_by_text("The skill loaded in 3 of 3 discover trials.")).to_be_visible()
    page.goto(f"/ui/runs/{run['id']}")
    page.locator(".cell").last.click()

    trial = page.get_by_role("dialog")
    expect(trial.get_by_role("definition").filter(has_text="a question")).to_be_visible()
    expect(trial).to_contain_text("The model was shown the whole description.")
    expect(trial).to_contain_text("Reached the limit onthe user's turns")
    expect(trial.locator(".speech")).to_have_text(
        ["UserHow long for sencha?", "ModelWhich tea?", "Simulated userSencha.", "ModelWhich tea?"]
    )
    expect(trial.locator(".tool-call")).to_contain_text("activate_skillnametea-timerResult")

    press(page, "2: failed")
    expect(trial.get_by_role("button", pressed=True)).to_contain_text("2: failed")
    expect(trial.locator("[inert]")).to_have_count(0)
    trial.get_by_label("Why").fill(MARKUP)
    press(page, "Save review")
    expect(trial.get_by_role("button", pressed=True)).to_contain_text("reviewed")

    reload_as_reader(page)
    page.locator(".cell").last.click()
    trial.get_by_role("button").filter(has_text="reviewed").click()
    expect(trial).to_contain_text(f"Reviewed as passed. {MARKUP}")
    expect(trial.get_by_role("button", name="Save review")).to_have_count(0)


def test_tool_calls_have_their_results_and_files_their_previews(
    page, look, api, simulator, bubblewrap
):
    reads = [ToolUse("Read", {"file_path": name}) for name in ("long.txt", "short.txt")]
    moves = in_turn(
        Completion("I will read both.", tool_uses=reads),
        uses("Skill", skill="tea-timer"),
        uses("Agent", prompt="Check the times."),
        Completion("They are right."),
        writes_under("claude-code", "a.svg", DRAWING),
        uses("Bash", command="cp photo.png copy.png"),
        Completion(f"Done. {MARKUP}"),
    )
    simulator.script = script(moves, judge=Refusal(400, "No."))
    files = {
        "long.txt": "Steep.\n" * 40 + "The end",
        "short.txt": "Brief",
        "photo.png": binary(png()),
    }
    case = {
        "prompt": "Draw it.",
        "files": files,
        "checks": ["It is a cup", check("file_exists", "a.svg")],
    }
    run = api.run(
        kind="artifact",
        arms=["discover"],
        cases=[case],
        models=[{"model": GPT, "client": "claude-code"}],
    )

    page.goto(f"/ui/runs/{run['id']}")
    page.locator(".cell").last.click()

    trial = page.get_by_role("dialog")
    long, short = trial.locator(".tool-call").nth(0), trial.locator(".tool-call").nth(1)
    expect(short).to_contain_text("Brief")
    expect(trial).to_contain_text("the judge: the provider refused the request")
    expect(trial).not_to_contain_text("request_refused")
    expect(long).not_to_contain_text("The end")
    long.get_by_role("button", name="Show all").click()
    expect(long).to_contain_text("The end")
    long.get_by_role("button", name="Show less").click()
    # The program sends the skill's body in the user's name.
    expect(trial.locator(".by-user")).to_have_text("UserDraw it.")
    expect(trial.get_by_text("Added by the program")).to_be_visible()
    expect(trial.locator(".trial-subtask .by-model")).to_have_text("ModelThey are right.")

    expect(trial.locator(".trial-file pre")).to_have_text(DRAWING)
    trial.locator(".trial-file summary").filter(has_text="copy.png").click()
    expect(trial.get_by_role("img", name="copy.png")).to_have_js_property("naturalWidth", 40)
    expect(page.locator("#hit")).to_have_count(0)
    look("conversation")
