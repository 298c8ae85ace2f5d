"""On a subscription, a trial is of the skill as it is written, or else it is ungraded."""

import json

import pytest

from skillgrid.simulator.exchange import Completion
from tests.support.client import codes, problem
from tests.support.programs import loads
from tests.support.samples import BODY, DESCRIPTION, check, probes, skill_md, task, varied_probes
from tests.support.scripts import agent, script
from tests.support.subscriber import on


@pytest.fixture
def api(user, serve):
    return serve(subscription=True)


def trial_of(api, program, arm, content):
    cases = [task(check("contains", text="80"))]
    return api.only_trial(
        kind="regression",
        skill={"content": content},
        cases=cases,
        arms=[arm],
        diagnose=False,
        **on(program),
    )


def with_keys(keys, name="tea-timer"):
    return skill_md(name, f"{DESCRIPTION}\n{keys}")


def test_codex_is_forced_to_load_a_skill_that_its_name_would_not(api, user, simulator):
    simulator.script = script(Completion("80"))

    trial = trial_of(api, "codex", "forced", skill_md("skill-creator"))

    assert BODY in json.dumps(simulator.calls[0].body)
    assert str(user.root / "tmp") not in json.dumps(trial)


@pytest.mark.parametrize(
    ("program", "arm", "content", "why"),
    [
        ("codex", "forced", with_keys("metadata: text"), "metadata is not a map"),
        ("claude-code", "discover", with_keys(r'"mod\x65l": opus'), "cannot be turned off"),
        (
            "claude-code",
            "discover",
            skill_md(description="|\n  allowed-tools: a key"),
            "as the key",
        ),
    ],
    ids=["dropped", "withheld", "reworded"],
)
def test_a_skill_that_is_not_given_as_written_is_ungraded(
    api, simulator, program, arm, content, why
):
    simulator.script = script(Completion("Boil it."))

    trial = trial_of(api, program, arm, content)

    assert (trial["outcome"], trial["error"]["code"]) == ("ungraded", "program_failed")
    assert why in trial["reason"]


def test_a_skill_that_only_the_program_finds_fault_with_is_ungraded(api, simulator, monkeypatch):
    monkeypatch.setattr("skillgrid.formats.readings.codex._flaw_of_shape", lambda _: None)
    simulator.script = script(Completion("Boil it."))

    trial = trial_of(api, "codex", "forced", with_keys("metadata:\n  short-description: [a]"))

    assert (trial["outcome"], trial["error"]["code"]) == ("ungraded", "program_failed")
    assert "invalid type" in trial["reason"]


def test_claude_code_loads_a_skill_as_described_and_keeps_its_model(api, simulator):
    simulator.script = script(agent(loads(), answer="80"))
    description = "Audits the allowed tools of an agent. Use when asked about allowed-tools."
    content = skill_md(description=f"{description}\ndisallowed-tools: Write\nmodel: opus")

    trial = trial_of(api, "claude-code", "discover", content)

    assert (trial["outcome"], trial["listed_as"]) == ("passed", "whole")
    first, last = simulator.calls
    assert description in json.dumps(first.body)
    assert BODY in json.dumps(last.body)
    assert last.model == first.model


def test_a_load_that_is_denied_is_ungraded(api, simulator):
    """No rule allows a skill that has a built-in one's name."""
    simulator.script = script(agent(loads("simplify"), answer="80"))

    content = with_keys("disallowed-tools: Write", "simplify")
    trial = trial_of(api, "claude-code", "discover", content)

    assert (trial["outcome"], trial["error"]["code"]) == ("ungraded", "permission_denied")


def test_a_miss_in_codex_is_not_blamed_on_the_wording(api, simulator):
    simulator.script = script(Completion("No."))

    run = api.run(kind="trigger", cases=probes(1, 0), **on("codex"))
    suite = api.suite({"id": run["skill_id"]}, varied_probes())
    refused = api.post(f"/v1/suites/{suite['id']}/optimize", json={"models": on("codex")["models"]})

    [step] = run["report"]["next_steps"]
    assert codes([step]) == ["rename_skill"]
    assert run["diagnosis"]["status"] == "not_needed"
    assert "inferred" in step["detail"]
    assert "inferred" in run["diagnosis"]["summary"]
    assert "imitation" in problem(refused, 422, "description_not_shown")
