"""What a front end asks before it puts a run together."""

import shutil

import pytest

from tests.support.client import problem
from tests.support.samples import GPT, run_request, skill_md


def test_a_mistyped_model_gets_its_reason_and_the_nearest_names(api, simulator):
    def check(name):
        found = api.ok("GET", "/v1/models/check", params={"name": name})
        return found["usable"], found["code"], found["nearest"][:1]

    api.ok(
        "POST",
        "/v1/connections",
        json={"name": "lab", "base_url": simulator.url, "models": [{"name": "small"}]},
    )
    wrong_provider, wrong_model = GPT.replace("openai", "opnai"), f"{GPT}x"

    assert check(GPT) == check("sim-a/eager") == (True, None, [])
    assert check(wrong_provider) == (False, "unknown_model", [GPT])
    assert check(GPT.replace("-", " ", 1)) == (False, "unknown_model", [GPT])
    assert check("groq/m") == (False, "model_not_connected", [])
    assert check(wrong_model) == (True, "not_listed", [GPT])
    assert check("lab/small") == (True, "no_price", [])
    refusal = problem(api.try_run(models=[wrong_provider]), 422, "unknown_model")
    assert f"Did you mean {GPT}" in refusal
    assert f"Did you mean {GPT}" in api.estimate(models=[wrong_model])["warnings"][0]
    assert simulator.calls == []


@pytest.mark.skipif(shutil.which("codex") is not None, reason="Codex is on PATH")
def test_a_program_that_is_not_installed_is_listed_with_the_refusal_that_a_run_would_get(api):
    programs = {each["name"]: each for each in api.items("/v1/programs")}

    refused = api.try_run(models=[{"model": GPT, "program": "codex"}])

    assert list(programs) == ["claude-code", "codex", "gemini-cli"]
    assert programs["codex"]["usable"] is False
    assert programs["codex"]["detail"] == problem(refused, 422, "program_unavailable")


def test_a_skills_file_is_read_and_nothing_is_stored(api):
    def read(file, text):
        headers = {"Content-Type": "text/markdown"}
        body = text.encode("utf-16")
        found = api.ok("POST", f"/v1/skills/read?file={file}", content=body, headers=headers)
        assert found["content"] == text
        return found["name"], found["type"], found["filename"], found["skill_id"]

    stored = api.skill(skill_md())

    assert read("draft.md", skill_md(body="Thé")) == ("tea-timer", "skill", None, stored["id"])
    assert read("fix.prompt.md", skill_md()) == ("fix", "prompt", "fix.prompt.md", None)
    assert read("notes.md", "No frontmatter") == ("notes", "skill", None, None)
    assert read("SKILL.md", "No frontmatter") == ("", "skill", None, None)
    assert api.items("/v1/skills") == [stored]


def test_an_estimate_says_which_of_its_warnings_are_about_the_skill(api):
    estimate = api.estimate(skill={"content": skill_md("Tea Timer")}, models=[f"{GPT}x"])

    *of_the_skill, of_the_model = estimate["warnings"]
    assert of_the_skill == estimate["skill_warnings"] != []
    assert "is listed for openai" in of_the_model
    run = run_request(skill={"content": skill_md("Tea Timer")}, models=[f"{GPT}x"])
    batch = api.ok("POST", "/v1/batches/estimate", json={"runs": [run]})
    assert batch["skill_warnings"] == of_the_skill
