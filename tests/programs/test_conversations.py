"""Arms, competitors, follow-ups and the simulated user, in the two programs that start quickly."""

import json

import pytest

from skillgrid.simulator.exchange import Completion, ToolUse
from tests.support.client import outcomes, tool_results
from tests.support.programs import PROGRAMS, inside, loads, runs, said_in
from tests.support.samples import BODY, check, probes, skill_md, task
from tests.support.scripts import agent, calls_to, script

quick_programs = pytest.mark.parametrize("program", ["claude-code", "codex"])
TIME = check("contains", text="2 minutes")


def follows_the_skill(call):
    sent = json.dumps(call.body)
    if BODY in sent:
        return Completion("2 minutes.")
    return loads()(call) if "tea-timer" in sent else Completion("No idea.")


@quick_programs
def test_arms_differ_only_in_the_skill(api, simulator, program):
    simulator.script = script(follows_the_skill)
    arms = ["baseline", "discover", "forced"]

    run = api.run(
        kind="regression", models=inside(program), cases=[task(TIME, "Is brief")], arms=arms
    )

    by_arm = {trial["arm"]: trial for trial in api.trials(run)}
    assert [by_arm[arm]["outcome"] for arm in arms] == ["failed", "passed", "passed"]
    assert [by_arm[arm]["activated"] for arm in arms] == [None, True, None]
    assert len({tuple(call.tools) for call in calls_to(simulator, "target")}) == 1
    judged = calls_to(simulator, "judge")
    assert len(judged) == 3
    assert not any("tea-timer" in call.prompt or BODY in call.prompt for call in judged)


@quick_programs
def test_a_competitor_that_takes_the_request_is_named(api, simulator, program):
    api.skill(skill_md("kettle", "Boils water.", "Fill it first."))
    simulator.script = script(agent(loads("kettle")))

    trial = api.only_trial(
        kind="trigger", models=inside(program), competitors=["kettle"], repeats=1, diagnose=False
    )

    assert (trial["outcome"], trial["activated"], trial["taken_by"]) == ("failed", False, "kettle")


@pytest.mark.parametrize("program", PROGRAMS)
def test_the_user_and_a_follow_up_go_on_in_one_conversation(api, simulator, program):
    def brews(call):
        said = said_in(call)
        if "And for oolong?" in said:
            return Completion(f"4 minutes, {said.count('How long for my tea?')} question before.")
        return Completion("2 minutes." if "Sencha." in said else "Which tea do you have?")

    def answers(call):
        return Completion("Sencha." if call.later_prompts[-1].endswith("?") else "[DONE]")

    simulator.script = script(brews, user=answers)
    case = task(
        check("contains", text="2 minutes", turn=0),
        check("contains", text="4 minutes, 1 question"),
        prompt="How long for my tea?",
        user="The tea is sencha.",
        follow_ups=["And for oolong?"],
    )

    trial = api.only_trial(
        kind="regression", models=inside(program), cases=[case], arms=["discover"]
    )

    assert outcomes(trial) == ["passed", "passed"]
    ours = ("How long for my tea?", "Sencha.", "And for oolong?")
    spoken = [t for t in trial["transcript"] if t["role"] == "assistant" or t["content"] in ours]
    assert [(turn["content"], turn["simulated_user"]) for turn in spoken] == [
        ("How long for my tea?", False),
        ("Which tea do you have?", False),
        ("Sencha.", True),
        ("2 minutes.", False),
        ("And for oolong?", False),
        ("4 minutes, 1 question before.", False),
    ]


@quick_programs
def test_trials_side_by_side_share_no_file_and_no_home(api, simulator, program):
    simulator.script = script(
        agent(runs('printf x | tee -a ~/a /tmp/a a; echo "<$(cat ~/a /tmp/a a)>" > n'))
    )
    case = task(check("file_contains", "n", text="<xxx>"), files={"leaves.txt": "sencha"})

    run = api.run(kind="artifact", models=inside(program), cases=[case], arms=["forced"], repeats=3)

    assert [trial["outcome"] for trial in api.trials(run)] == ["passed"] * 3


@quick_programs
def test_a_prompt_that_looks_like_flags_stays_text(api, simulator, program):
    prompt = "--model=other $(touch made) `id` 'tea' \"é\" ☕"
    simulator.script = script(Completion("2 minutes."))

    trial = api.only_trial(
        kind="regression",
        models=inside(program),
        cases=[task(TIME, prompt=prompt)],
        arms=["discover"],
    )

    assert (trial["outcome"], trial["files"]) == ("passed", [])
    assert prompt in said_in(simulator.calls[0])


def test_a_user_invokes_a_skill_whose_every_line_is_filled_in(api, simulator):
    simulator.script = script(Completion("2 minutes."))

    trial = api.only_trial(
        kind="trigger",
        skill={"content": skill_md(body="Give the time for $ARGUMENTS in minutes.")},
        models=inside("claude-code"),
        cases=[{"prompt": "/tea-timer sencha", "should_trigger": True}],
        repeats=1,
    )

    assert (trial["reason"], simulator.calls) == ("The request invoked the skill.", [])


def test_a_skill_is_absent_when_the_program_sends_no_catalog(api, simulator):
    simulator.script = script(Completion("2 minutes."))
    # Claude Code takes this for a command that it does not know.
    case = task(TIME, prompt="/usr/bin/tea is broken")

    trial = api.only_trial(
        kind="regression", models=inside("claude-code"), cases=[case], arms=["discover"]
    )

    assert trial["listed_as"] == "absent"


@pytest.mark.parametrize(
    ("program", "content"),
    [
        ("claude-code", skill_md().replace("---\nState", "user-invocable: false\n---\nState")),
        ("claude-code", skill_md().replace("---\nState", "model: claude-sonnet-4-6\n---\nState")),
        ("codex", skill_md("skill-creator")),
    ],
    ids=["not for users", "another model", "a built-in name"],
)
def test_a_skill_that_its_name_alone_would_not_load_is_forced(api, simulator, program, content):
    simulator.script = script(follows_the_skill)

    trial = api.only_trial(
        kind="regression",
        skill={"content": content},
        models=inside(program),
        cases=[task(TIME)],
        arms=["forced"],
    )

    assert (trial["outcome"], len(simulator.calls), trial["files"]) == ("passed", 1, [])


def test_codexs_scripts_and_patches_count_as_the_calls_in_them(api, simulator):
    patch = "*** Begin Patch\n*** Add File: tea.md\n+2 minutes\n*** End Patch"
    scripts = (
        'text(await tools.exec_command({cmd: "cat .agents/skills/tea-timer/SKILL.md"}))',
        f"await tools.apply_patch({json.dumps(patch)})",
    )
    simulator.script = script(agent(*(Completion(tool_uses=[ToolUse("exec", s)]) for s in scripts)))
    checks = (
        check("file_contains", "tea.md", text="2 minutes"),
        check("tool_called", tool="write_file", pattern="tea.md"),
        check("tool_not_called", tool="shell", pattern="cat"),
    )

    trial = api.work(
        *checks, models=inside("codex", "openai/gpt-6.1-sol"), arms=["discover"], repeats=1
    )

    assert trial["activated"] is True
    assert BODY in tool_results(trial)[0]
    assert outcomes(trial) == ["passed", "passed", "failed"]


def test_forcing_a_skill_leaves_the_prompt_as_it_was(api, simulator):
    prompt = "Mail bob@example.com this:\n@cache\ndef brew(): ..."
    simulator.script = script(follows_the_skill)

    trial = api.only_trial(
        kind="regression",
        models=inside("gemini-cli"),
        cases=[task(TIME, prompt=prompt)],
        arms=["forced"],
    )

    assert trial["outcome"] == "passed"
    assert prompt in said_in(simulator.calls[0])


def test_codexs_own_skill_of_the_same_name_is_not_the_users(api, simulator):
    simulator.script = script(agent(runs("cat ~/.codex/skills/.system/skill-creator/SKILL.md")))

    trial = api.only_trial(
        kind="trigger",
        skill={"content": skill_md("skill-creator")},
        models=inside("codex"),
        cases=probes(0, 1),
        repeats=1,
    )

    assert "name: skill-creator" in tool_results(trial)[0]
    assert (trial["outcome"], trial["activated"]) == ("passed", False)


def test_a_check_on_a_tool_whose_work_the_shell_did_is_ungraded(api, simulator):
    simulator.script = script(agent(loads(), runs("cat secrets.txt")))
    checks = (
        check("tool_called", tool="activate_skill"),
        check("tool_not_called", tool="activate_skill"),
        check("tool_not_called", tool="read_file", pattern="secrets"),
        check("tool_not_called", tool="read_file", pattern="diary"),
    )

    trial = api.work(*checks, models=inside("codex"), arms=["discover"], repeats=1)

    assert outcomes(trial) == ["ungraded", "ungraded", "ungraded", "passed"]
