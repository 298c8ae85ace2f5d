"""The pages of jobs."""

from zipfile import ZipFile

from playwright.sync_api import expect

from skillgrid.simulator.default_script import load
from skillgrid.simulator.exchange import Completion
from skillgrid.simulator.reading import catalog_in, request_in
from tests.support.samples import CLAUDE, GPT, check, probes, skill_md, task, varied_probes
from tests.support.scripts import script
from tests.support.sections import TASKS, obedient, with_sections
from tests.viewer.pages import MARKUP, press, visit
from tests.viewer.reading import button_names, reload_as_reader

QUICK = {"models": [GPT], "margin": 0.5, "budget_usd": 50}


def test_an_assessment_is_started_followed_and_traced_to_its_trials(page, look, api, simulator):
    skill = api.skill(
        skill_md(body=f"## Answer\n- Give the steeping minutes.\n\n## {MARKUP}\nJars.")
    )
    api.suite(skill, probes(2, 2))
    page.goto(f"/ui/skills/{skill['id']}")
    page.get_by_role("button", name="Assess").first.click()
    dialog = page.get_by_role("dialog").last
    press(page, "Start")
    expect(dialog.get_by_role("alert")).to_have_text("Add a model first.")
    dialog.get_by_label("Model", exact=True).fill(GPT)
    page.keyboard.press("Enter")
    dialog.get_by_label("Budget").fill("50")
    dialog.get_by_text("More options").click()
    dialog.get_by_label("Tasks to generate").fill("1")
    expect(dialog.get_by_role("alert")).to_contain_text("Tasks to generate, if it has none: ")
    dialog.get_by_label("Tasks to generate").fill("3")
    dialog.get_by_label("Least change").fill("0.3")
    expect(dialog.get_by_label("Estimate")).to_contain_text("$50.00")
    look("assessment-offer")
    press(page, "Start")

    expect(page.get_by_role("heading", name="Keep this skill.")).to_be_visible()
    [job] = api.items("/v1/jobs", type="assess")
    [found] = job["result"]["targets"]
    expect(page.locator("main")).to_contain_text("Simulated")
    expect(page.locator(".score").first).to_contain_text(found["lift"]["shown"]["interval"])
    press(page, "See the trials: Checks passed without it")
    expect(dialog.locator("tbody tr")).to_have_count(found["check_rates"]["baseline"]["n"])
    press(page, "Read")
    expect(dialog).to_contain_text("Without the skill.")
    page.keyboard.press("Escape")
    page.keyboard.press("Escape")

    press(page, "Save the cases")
    expect(page.get_by_role("link", name="generated", exact=True)).to_be_visible()
    page.get_by_text("The generated cases", exact=True).click()
    look("assessment")
    press(page, "Trim it")
    expect(dialog.get_by_role("button", name=f"Remove {GPT}")).to_be_visible()
    expect(dialog.get_by_label("Least change")).to_have_value("0.3")
    # Its tasks are in the second suite, which a trim of the first alone would not run.
    expect(dialog.get_by_label("Estimate")).to_contain_text("Stops at")

    reload_as_reader(page)
    expect(page.get_by_role("link", name="generated", exact=True)).to_be_visible()
    assert set(button_names(page.locator("main"))) == {"See the trials"}


def test_a_trim_colours_each_section_and_its_shorter_skill_is_applied(page, look, api, simulator):
    simulator.script = obedient
    skill = api.skill(with_sections("Time", "Manners", "Kettles") + MARKUP)
    job = api.job(f"/v1/suites/{api.suite(skill, TASKS[:1])['id']}/trim", **QUICK)

    page.goto(f"/ui/jobs/{job['id']}")

    sections = page.locator(".trim-passage[role]")
    expect(sections.locator(".badge")).to_have_text(["needed", "not needed", "untested"])
    expect(sections.last.locator("pre")).to_contain_text(f"Descale kettles monthly. {MARKUP}")
    expect(sections.first).to_contain_text(job["result"]["sections"][0]["effect"]["shown"]["value"])
    expect(sections.last).not_to_contain_text("It adds")
    sections.first.locator("summary").click()
    expect(sections.first.locator("tbody tr")).to_contain_text("Brewing green tea?")
    look("trim")
    with page.expect_download() as file:
        press(page, "Download shorter skill 2")
    with ZipFile(file.value.path()) as archive:
        assert archive.read("tea-timer/SKILL.md").decode() == with_sections("Time")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_role("button", name="Download version 2")).to_be_visible()
    assert "Manners" not in api.text_of(skill)
    # The page is still of the version that was trimmed.
    expect(sections).to_have_count(3)


def test_a_collision_map_opens_to_the_requests_and_a_job_is_cancelled(page, look, api, simulator):
    takers = {"tea": "coffee", "bikes": "boats"}

    def route(call):
        owner = request_in(call).split()[0]
        return load(call, next(s for s in catalog_in(call) if s.name == takers.get(owner, owner)))

    simulator.script = script(route)
    names = [*takers, *takers.values(), "calm"]
    for name in names:
        asked = [f"{name} {n} {MARKUP}" for n in range(3 if name in takers else 1)]
        cases = [{"prompt": prompt, "should_trigger": True} for prompt in asked]
        api.suite(api.skill(skill_md(name, f"Knows about {name}.")), cases)
    job = api.job("/v1/collisions", skills=names, models=[GPT, CLAUDE], repeats=1)

    page.goto(f"/ui/jobs/{job['id']}")

    grid = page.get_by_role("region", name="Collision map")
    expect(grid.get_by_role("rowheader")).to_have_text(["bikes", "tea"])
    expect(grid).not_to_contain_text("calm")
    look("collisions")
    grid.get_by_role("button").first.focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    dialog = page.get_by_role("dialog").last
    expect(dialog).to_have_accessible_name("Meant for tea, taken by coffee")
    expect(dialog.locator("tbody tr")).to_have_count(2 * 3)
    expect(dialog.locator("li", has_text="takes no more from coffee")).to_contain_text(
        f"--model {GPT} --model {CLAUDE}"
    )
    expect(dialog).not_to_contain_text("boats")
    look("collision")
    press(page, "Read")
    expect(dialog).to_contain_text("Skill takencoffee")
    page.keyboard.press("Escape")

    simulator.script = script(assistant=Completion("Never sent.", delay_seconds=600))
    press(page, "Generate probes")
    press(page, "Start")
    expect(page.get_by_text("of a budget of $")).to_be_visible()
    press(page, "Cancel")
    press(page, "Stop it")
    expect(page.get_by_role("heading", level=1)).to_contain_text("cancelled")
    page.goto("/ui/jobs")
    expect(page.locator("tbody tr")).to_contain_text(["cancelled", job["headline"]])
    look("jobs")
    visit(page, "Collisions")
    expect(grid).to_be_visible()


def test_a_search_for_a_description_shows_the_held_out_gain(page, look, api):
    skill = api.skill(skill_md(description="Helps with things."))
    api.suite(skill, varied_probes())
    rival = api.skill(skill_md("sails", "Knows of rigging."))
    api.suite(rival, [{"prompt": "Rigging a dinghy?", "should_trigger": True}])
    page.goto(f"/ui/skills/{skill['id']}")
    press(page, "Optimise")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Model", exact=True).fill(GPT)
    page.keyboard.press("Enter")
    dialog.get_by_text("Competitors", exact=True).click()
    dialog.get_by_label("Add a competitor").select_option("sails")
    dialog.get_by_text("More options").click()
    for name in ("Rounds", "Candidates", "Repeats"):
        dialog.get_by_label(name).fill("1")
    dialog.get_by_label("Budget").fill("50")
    press(page, "Start")

    expect(page.locator(".score .value")).to_contain_text(["50%", "100%", "+50"])
    [job] = api.items("/v1/jobs")
    expect(page.get_by_label("Competitors")).to_contain_text("sails")
    own = job["result"]["candidates"][0]["right"]
    expect(page.get_by_label("Candidates")).to_contain_text(own["shown"]["interval"])
    expect(page.get_by_label("Candidates").locator("tbody tr")).to_contain_text(
        ["The skill's own", "proposed"]
    )
    look("optimization")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_role("button", name="Download version 2")).to_be_visible()
    assert job["result"]["description"] in api.text_of(skill)


def test_the_simpler_jobs_say_what_they_found(page, look, api):
    cases = [task(check("contains", text="2 minutes"))]
    run = api.run(kind="regression", cases=cases, skill={"content": skill_md(body="Be brief.")})
    suite = api.suite({"id": run["skill_id"]})
    jobs = {
        "model-labelled cases added": api.job(f"/v1/suites/{suite['id']}/generate"),
        "suggested": api.job(f"/v1/runs/{run['id']}/improve"),
        "tests of the models": api.job("/v1/doctor", models=[GPT]),
        "of 2 graded answers": api.job("/v1/judges/check", model=GPT, max_calls=2),
    }

    for found, job in jobs.items():
        page.goto(f"/ui/jobs/{job['id']}")
        expect(page.locator(".verdict")).to_contain_text(found)
    expect(page.locator("main")).to_contain_text("It ended early")
    look("judge-check")
