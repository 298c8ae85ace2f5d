"""A miss by a model that was not shown the description is no fault of its wording."""

import pytest

from tests.support.client import codes, problem
from tests.support.samples import CLAUDE, DESCRIPTION, GPT, JUDGE, probes, skill_md, varied_probes
from tests.support.scripts import (
    calls_to,
    diagnosis,
    dormant,
    says,
    script,
    theme,
    uses,
    verdict,
)

CODEX = {"model": GPT, "client": "codex"}
LONG = f"{DESCRIPTION} {'It knows every leaf. ' * 100}".strip()
HIDDEN = skill_md(description=f"{DESCRIPTION}\ndisable-model-invocation: true")


def claude_code(model=CLAUDE):
    return {"model": model, "client": "claude-code"}


def wordy_rival(api):
    """A skill that is listed first, and leaves a small catalog no room for a long description."""
    return api.skill(skill_md("barista", "Knows coffee. " * 70))["id"]


@pytest.mark.parametrize(
    ("skill", "target", "listing", "said", "caveat", "step"),
    [
        (skill_md(), CODEX, "name_only", "only its name", "name_only", "rename_skill"),
        (
            skill_md(description=LONG),
            claude_code(JUDGE),
            "name_only",
            "only its name",
            "name_only",
            "make_room",
        ),
        (HIDDEN, claude_code(), "absent", "not in the model's catalog", "not_listed", "list_skill"),
    ],
    ids=["no descriptions", "a full catalog", "hidden"],
)
def test_such_a_miss_is_explained_and_buys_no_diagnosis_or_edit(
    api, simulator, skill, target, listing, said, caveat, step
):
    simulator.script = script(dormant)

    run = api.run(skill={"content": skill}, models=[target], competitors=[wordy_rival(api)])

    report, [trial], [cell] = run["report"], api.trials(run), api.cells(run)
    assert (trial["outcome"], trial["listed_as"], cell["listed_as"]) == ("failed", listing, listing)
    assert said in trial["reason"]
    assert report["listed_as"] == {target["model"]: {listing: 1}}
    assert caveat in codes(report["caveats"])
    assert f"on {target['model']}" in report["headline"]
    assert codes(report["next_steps"]) == [step]
    request = report["next_steps"][0]["request"]
    assert api.ok("POST", request["path"], json=request["body"])["name"] == "tea-timer"
    assert (run["diagnosis"]["status"], run["diagnosis"]["themes"]) == ("not_needed", [])
    assert "not shown the description" in run["diagnosis"]["summary"]
    refusal = problem(api.post(f"/v1/runs/{run['id']}/improve"), 409, "nothing_to_improve")
    assert "not shown the description" in refusal
    assert calls_to(simulator, "assistant") == []


def test_only_the_misses_that_saw_the_description_are_diagnosed(api, simulator):
    simulator.script = script(dormant, assistant=diagnosis(theme(trials=["T1", "T2"])))

    run = api.run(models=[CODEX, CLAUDE])

    [seeing] = api.trials(run, target=CLAUDE)
    assert [each["trial_ids"] for each in run["diagnosis"]["themes"]] == [[seeing["id"]]]
    assert run["diagnosis"]["summary"].startswith(f"On {GPT}, trials failed")
    [asked] = calls_to(simulator, "assistant")
    assert f"On {GPT}, trials failed in which the model was not shown" in asked.prompt
    assert codes(run["report"]["next_steps"]) == ["rename_skill", "improve"]


def test_a_skill_that_fired_on_its_name_has_only_its_body_mended(api, simulator):
    def reads_it(call):
        if call.tool_results:
            return dormant(call)
        return uses("exec_command", cmd="cat .agents/skills/tea-timer/SKILL.md")

    of_the_body = theme("Buried rule", impact="low") | {"score": "instruction_adherence"}
    simulator.script = script(reads_it, verdict(5), diagnosis(theme(), of_the_body))
    run = api.run(models=[CODEX])
    edits = [
        {"theme": 1, "action": "describe", "new": "Times for tea."},
        {"theme": 1, "action": "add", "section": "body", "new": "Never guess."},
    ]
    simulator.script = script(assistant=says(suggestions=edits))

    result = api.job(f"/v1/runs/{run['id']}/improve")["result"]

    assert [each["name"] for each in run["diagnosis"]["themes"]] == ["Buried rule"]
    assert "description" not in run["diagnosis"]["summary"]
    [suggestion], [warning] = result["suggestions"], result["warnings"]
    assert "+Never guess." in suggestion["diff"]
    assert "that the model was not shown" in warning


def test_a_description_that_is_cut_is_shortened_and_not_added_to(api, simulator):
    simulator.script = script(dormant)
    run = api.run(skill={"content": skill_md(description=LONG)}, models=[claude_code()])
    edits = [
        {"theme": 1, "action": "add", "section": "description", "new": "Also for oolong."},
        {"theme": 1, "action": "describe", "new": "Times for tea."},
    ]
    simulator.script = script(assistant=says(suggestions=edits))

    result = api.job(f"/v1/runs/{run['id']}/improve")["result"]

    assert "only a part of its description" in api.trials(run)[0]["reason"]
    assert "description_cut" in codes(run["report"]["caveats"])
    assert codes(run["report"]["next_steps"]) == ["front_load", "improve"]
    assert len(result["suggestions"]) == 1
    assert "cut before its end" in result["warnings"][0]


def test_a_pass_on_the_name_alone_says_so_and_needs_no_step(api, simulator):
    simulator.script = script(dormant)

    report = api.run(kind="trigger", cases=probes(0, 1), models=[CODEX], repeats=1)["report"]

    assert (report["result"], report["next_steps"]) == ("passed", [])
    assert "only the skill's name was shown" in report["headline"]


def test_no_money_goes_on_rewording_what_is_not_shown(api, simulator):
    path = f"/v1/suites/{api.suite(api.skill(skill_md()), varied_probes())['id']}/optimize"

    refused = api.post(path, json={"models": [CODEX]})
    warned = api.ok("POST", f"{path}/estimate", json={"models": [CODEX, CLAUDE]})

    assert GPT in problem(refused, 422, "description_not_shown")
    assert any(f"not shown to {GPT}, so" in warning for warning in warned["warnings"])
    assert simulator.calls == []


def test_a_description_may_be_optimised_to_fit_a_full_catalog(api):
    skill = api.skill(skill_md(description=LONG))
    path = f"/v1/suites/{api.suite(skill, varied_probes())['id']}/optimize/estimate"

    request = {"models": [claude_code(JUDGE)], "competitors": [wordy_rival(api)]}

    refused = api.post(path, json=request)
    estimate = api.ok("POST", path, json=request | {"max_chars": 100})

    assert "a lower max_chars" in problem(refused, 422, "description_not_shown")
    assert not any("not shown" in warning for warning in estimate["warnings"])
