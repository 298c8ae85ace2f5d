"""No copy of the skill under test is within any arm's reach."""

import pytest

from skillgrid.formats.archive import pack
from tests.support.client import codes
from tests.support.samples import BODY, binary, skill_md, task
from tests.support.scripts import agent, calls_to, script, uses

RENAMED = skill_md("brew", "Other words.", f"# Brewing\n\n{BODY.upper()}")
PLUGIN = "plugins/kitchen/skills/tea-timer"


@pytest.mark.parametrize(
    ("where", "files"),
    [
        ("suite", {f"{PLUGIN}/SKILL.md": skill_md(body="Old."), f"{PLUGIN}/more/a.md": "Old."}),
        ("suite", {"vendor/brew/SKILL.md": RENAMED}),
        ("setup", {"docs/notes.txt": f"Notes\r\n\r\n{BODY}"}),
        ("files", {"dist/x.skill": binary(pack("x", {"SKILL.md": skill_md().encode()}))}),
    ],
)
def test_a_copy_is_found_whatever_its_path_and_removed_from_all_arms(api, simulator, where, files):
    simulator.script = script(agent(uses("list_files", path=".")))
    given = files | {"menu.md": "Sencha"}
    fields = {"setup": given} if where == "suite" else {}
    case = task("Ok", **({} if where == "suite" else {where: given}))

    run = api.run(kind="lift", cases=[case], **fields)

    listings = [call.tool_results[0] for call in calls_to(simulator, "target") if call.tool_results]
    assert ["menu.md" in each for each in listings] == [True] * 6
    assert not any(path in each for each in listings for path in files)
    assert [copy["paths"] for copy in run["removed_copies"]] == [list(files)]
    [note] = [each for each in run["report"]["notes"] if each["code"] == "copies_removed"]
    assert next(iter(files)) in note["detail"]
    assert note["detail"] in run["estimate"]["warnings"]


def test_a_retry_has_no_copy_either_and_the_stored_case_is_whole(api, simulator):
    simulator.script = script(agent(uses("read_file", path="old.md")))
    files = {"old.md": skill_md(), "menu.md": "Sencha"}
    run = api.run(kind="lift", cases=[task("Ok", files=files)], max_calls=3)

    retried = api.wait(api.ok("POST", f"/v1/runs/{run['id']}/retry", json={}))

    assert [trial["outcome"] for trial in api.trials(retried)] == ["passed"] * 6
    results = [each for call in calls_to(simulator, "target") for each in call.tool_results]
    assert {result.startswith("Error") for result in results} == {True}
    assert api.items(f"/v1/runs/{retried['id']}/cases")[0]["files"] == files


def test_a_competitor_with_the_same_content_is_left_out_of_a_lift(api, simulator):
    competitors = [api.skill(text)["id"] for text in (RENAMED, skill_md("coffee", "C.", "Grind."))]

    run = api.run(kind="lift", cases=[task("Ok")], competitors=competitors)

    assert [each["name"] for each in run["competitors"]] == ["coffee"]
    assert "the competitor brew" in run["estimate"]["warnings"][0]
    assert not any("Other words." in call.system for call in calls_to(simulator, "target"))


def test_a_competitor_of_the_same_name_gets_a_warning(api):
    installed = api.skill(skill_md(description="Old words."))

    run = api.run(competitors=[installed["id"]])

    assert "the competitor tea-timer" in run["estimate"]["warnings"][0]
    assert (run["competitors"], codes(run["report"]["notes"])) == ([], ["copies_removed"])


def test_with_no_baseline_a_case_may_be_about_the_skills_own_text(api):
    cases = [task("Ok", files={"draft/SKILL.md": skill_md()})]

    assert api.run(kind="regression", cases=cases)["removed_copies"] == []
