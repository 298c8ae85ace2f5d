"""Many skills and their suites, stored by one request."""

import pytest

from skillgrid.client import Client
from skillgrid.local.discovery import load_skills
from skillgrid.local.storing import store_all
from tests.support.samples import probes, skill_md, task, write_files


def entry(name, *suites, **fields):
    return {"content": skill_md(name), "suites": list(suites), **fields}


def suite(cases, name="probes", **fields):
    return {"name": name, "cases": cases, **fields}


def imported(api, *skills, **fields):
    return api.ok("POST", "/v1/skills/import", json={"skills": skills, **fields})["skills"]


def prompts(suite):
    return [case["prompt"] for case in suite["cases"]]


@pytest.mark.both_databases
def test_a_bad_skill_is_not_stored_at_all_and_stops_no_other(api):
    too_many = [{"key": str(number), "prompt": "Tea?"} for number in range(2001)]

    results = imported(
        api,
        entry("tea", suite(probes(2)), suite([task("Says 2")], "evals", kind="conformance")),
        {"content": "No name."},
        entry("coffee", suite(probes(1)), suite(too_many, "long")),
        entry("tea", content=skill_md("tea", body="Another.")),
        entry("tea", content=skill_md("tea", body="Another."), slug="shop:tea"),
        {"id": "skill_gone"},
    )

    assert [each["error_code"] for each in results] == [
        *(None, "skill_name_missing", "limit_exceeded"),
        *("duplicate_skill", None, "skill_not_found"),
    ]
    assert "2,001" in results[2]["error"]
    assert {skill["slug"] for skill in api.items("/v1/skills")} == {"tea", "shop:tea"}
    triggers, evals = results[0]["suites"]
    assert triggers["advice"] == api.items(f"/v1/suites/{triggers['id']}/advice") != []
    assert {**api.ok("GET", f"/v1/suites/{evals['id']}"), "advice": []} == evals
    assert evals["kind"] == "conformance"


@pytest.mark.both_databases
def test_a_second_import_adds_a_version_and_keeps_cases_added_by_hand(api):
    first, second, third = probes(3)
    [before] = imported(api, entry("tea", suite([first, second])))
    path = f"/v1/suites/{before['suites'][0]['id']}"
    api.ok("POST", f"{path}/cases", json=task("Says 2", prompt="By hand"))
    edited = entry("tea", suite([first]), suite([third], "new"), content=skill_md("tea", body="2"))

    [kept] = imported(api, edited, keep_suites=True)
    assert prompts(kept["suites"][0]) == [first["prompt"], "By hand"]
    assert prompts(api.ok("GET", path)) == [first["prompt"], second["prompt"], "By hand"]
    assert prompts(api.ok("GET", f"/v1/suites/{kept['suites'][1]['id']}")) == [third["prompt"]]

    [after] = imported(api, edited)
    assert prompts(api.ok("GET", path)) == [first["prompt"], "By hand"]
    assert (after["skill"]["id"], after["skill"]["version"]) == (before["skill"]["id"], 2)

    [back] = imported(api, entry("tea"))
    assert api.ok("GET", f"/v1/skills/{back['skill']['id']}")["version"] == 1


def test_a_folder_is_sent_in_parts_if_the_server_takes_less(serve, tmp_path):
    padding = {"notes.md": "x" * 5000}
    long_probes = [{"prompt": "y" * 2000, "should_trigger": True}]
    skills = {
        "fits": padding,
        "fits-in-pieces": {**padding, "evals/a.json": long_probes, "evals/b.json": long_probes},
        "too-large": {"notes.md": "x" * 9000},
        "unstorable": {"evals/a.json": [{"prompt": "Tea?", "should_trigger": True}]},
    }
    skills["unstorable"]["odd\nname.md"] = "."
    for name, files in skills.items():
        write_files(tmp_path / "skills" / name, {"SKILL.md": skill_md(name), **files})
    api = serve(worker=False, max_body_bytes=8000)

    with Client(str(api.base_url)) as client:
        results = store_all(client, load_skills([tmp_path / "skills"]).skills)

    assert [each.error_code for each in results] == [
        *(None, None, "body_too_large", "invalid_request")
    ]
    assert [each.name for each in results[1].suites] == ["a", "b"]
