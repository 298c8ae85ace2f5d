"""Activation is what happened, and no more."""

import pytest

from skillgrid.simulator.exchange import Completion
from tests.support.client import outcomes, tool_results
from tests.support.samples import BODY, GPT, check, probes, skill_md, task
from tests.support.scripts import agent, calls_to, dormant, exec_command, script, uses

ONLY_BY_NAME = skill_md().replace("\n---", "\ndisable-model-invocation: true\n---")


def under(client):
    return [{"model": GPT, "client": client}]


@pytest.mark.parametrize("kind", ["behavioral", "trigger"])
def test_a_model_that_works_on_without_the_skill_has_stayed_dormant(api, simulator, kind):
    simulator.script = script(uses("read_file", path="bike.md"))

    run = api.run(kind=kind, cases=probes(0, 1), repeats=1, max_turns=2)

    [trial], [cell] = api.trials(run), api.cells(run)
    assert (trial["ending"], trial["outcome"]) == ("out_of_turns", "passed")
    assert (cell["state"], run["report"]["result"]) == ("dormant", "passed")


def test_its_checks_are_graded_on_what_it_had_done(api, simulator):
    simulator.script = script(uses("read_file", path="bike.md"))

    def trial_with(*checks):
        return api.only_trial(cases=[task(*checks, should_trigger=False)], max_turns=2)

    unfinished = trial_with(check("tool_called", tool="read_file"), check("contains", text="oil"))
    forbidden = trial_with(check("tool_not_called", tool="read_file"))

    assert outcomes(unfinished) == ["passed", "ungraded"]
    assert (unfinished["error"]["cause"], forbidden["outcome"]) == ("turn_limit", "failed")


@pytest.mark.parametrize(
    ("client", "look", "workspace"),
    [
        ("codex", exec_command("grep '^name:' .agents/skills/*/SKILL.md"), False),
        ("codex", exec_command("head -4 .agents/skills/*/SKILL.md"), True),
        ("generic", uses("search", pattern="name:", path="."), True),
    ],
)
def test_looking_through_all_skills_is_not_firing(
    api, simulator, bubblewrap, client, look, workspace
):
    simulator.script = script(agent(look))

    trial = api.only_trial(cases=probes(0, 1), models=under(client), workspace=workspace)

    assert "name: tea-timer" in tool_results(trial)[0]
    assert (trial["activated"], trial["outcome"]) == (False, "passed")


@pytest.mark.parametrize(
    ("client", "loads"),
    [
        ("generic", [True, True, False]),
        ("claude-code", [True, False, False]),
        ("codex", [False, True, False]),
    ],
)
def test_the_user_loads_a_skill_by_name_as_in_each_program(api, simulator, client, loads):
    simulator.script = script(dormant)
    prompts = ["/tea-timer sencha", "Use $tea-timer for sencha", "See /tea-timer or $tea-timers"]
    cases = [{"prompt": prompt, "should_trigger": True} for prompt in prompts]

    run = api.run(skill={"content": ONLY_BY_NAME}, cases=cases, models=under(client), concurrency=1)

    assert [trial["activated"] for trial in api.trials(run)] == loads
    assert [BODY in str(call.body) for call in calls_to(simulator, "target")] == loads


def test_the_baseline_has_no_skill_to_invoke(api, simulator):
    simulator.script = script(dormant)

    api.run(kind="lift", arms=["baseline", "discover"], cases=[task("Ok", prompt="/tea-timer go")])

    assert sum(BODY in str(call.body) for call in calls_to(simulator, "target")) == 3


@pytest.mark.parametrize("cases", [probes(1), probes(0, 1)])
def test_a_tool_call_in_plain_text_is_no_result(api, simulator, cases):
    call = '{"name": "activate_skill", "arguments": {"name": "tea-timer"}}'
    simulator.script = script(Completion(f"<tool_call>{call}</tool_call>"))

    trial = api.only_trial(kind="trigger", repeats=1, cases=cases)

    assert (trial["outcome"], trial["activated"]) == ("ungraded", None)
    assert trial["error"]["cause"] == "tool_call_as_text"
    assert "--jinja" in trial["reason"]


def test_a_lift_says_how_often_the_skill_loaded_although_all_passed(api, simulator):
    simulator.script = script(dormant)

    run = api.run(kind="lift", arms=["baseline", "discover"], cases=[task("Ok")])

    assert run["report"]["lift"]["loading"] == {"loaded": 0, "trials": 3}
    assert "loaded in 0 of 3 discover trials" in run["report"]["headline"]
    table = api.get(f"/v1/runs/{run['id']}/export", params={"format": "table"})
    assert "loaded in 0 of 3" in table.text


@pytest.mark.parametrize(("reader", "fired"), [("sed -n 1,200p", True), ("head -4", False)])
def test_opening_two_skills_by_name_is_firing_unless_it_is_a_glimpse(api, simulator, reader, fired):
    files = " ".join(f".agents/skills/{name}/SKILL.md" for name in ("tea-timer", "coffee"))
    simulator.script = script(agent(exec_command(f"{reader} {files}")))
    coffee = api.skill(skill_md("coffee", "Brews coffee.", "Grind."))

    trial = api.only_trial(models=under("codex"), competitors=[coffee["id"]])

    assert trial["activated"] is fired
