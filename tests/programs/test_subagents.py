"""What a program does beside its main conversation: subagents, and commands in the background."""

import json
import re

import pytest

from skillgrid.simulator.exchange import Completion, ToolUse
from tests.support.client import outcomes
from tests.support.programs import inside, loads, said_in
from tests.support.samples import check, task
from tests.support.scripts import agent, script, uses

TIME = check("contains", text="2 minutes")
SCRIPTING_CODEX = inside("codex", "openai/gpt-6.1-sol")
A_SCRIPT = [ToolUse("exec", "text(1)")]


def test_a_subagent_that_loads_the_skill_fires_it_whichever_family_it_asks_for(api, simulator):
    def delegates(call):
        if "Look it up." in said_in(call):
            return agent(loads(), answer="It is 2 minutes.")(call)
        order = {"description": "Tea", "prompt": "Look it up.", "run_in_background": False}
        return agent(uses("Agent", **order, model="fable"), answer="2 minutes.")(call)

    simulator.script = script(delegates)

    trial = api.only_trial(
        kind="regression",
        models=inside("claude-code"),
        cases=[task(TIME, check("tool_called", tool="delegate"), should_trigger=True)],
        arms=["discover"],
    )

    assert (trial["outcome"], trial["activated"], trial["output"]) == ("passed", True, "2 minutes.")
    replies = [turn for turn in trial["transcript"] if turn["role"] == "assistant"]
    assert [turn["subtask"] for turn in replies] == [None, 1, 1, None]


def spawning(subagents_reply, main):
    def reply(call):
        items = call.body["input"]
        if any(item.get("name") == "spawn_agent" for item in items):
            return main(call)
        if "Look it up." in json.dumps(items):
            return subagents_reply
        return uses("spawn_agent", task_name="tea", message="Look it up.", fork_turns="none")

    return script(reply)


@pytest.mark.parametrize("reply", [{"text": "A draft."}, {"tool_uses": A_SCRIPT}])
def test_a_subagent_that_speaks_last_does_not_give_the_answer(api, simulator, reply):
    simulator.script = spawning(
        Completion(**reply, delay_seconds=0.3), lambda _: Completion("2 minutes.", delay_seconds=1)
    )

    trial = api.work(TIME, models=SCRIPTING_CODEX, repeats=1)

    assert (trial["outcome"], trial["output"]) == ("passed", "2 minutes.")


def test_a_subagent_may_interrupt_a_reply(api, simulator):
    def works(call):
        if len(call.tool_results) < 2:
            return Completion(tool_uses=A_SCRIPT, delay_seconds=0.5)
        return Completion("2 minutes.")

    simulator.script = spawning(Completion("A draft."), works)

    assert api.work(TIME, models=SCRIPTING_CODEX, repeats=1)["outcome"] == "passed"


def test_a_server_left_running_does_not_keep_the_answer_from_being_graded(api, simulator):
    serves = agent(uses("Bash", command="sleep 500", run_in_background=True), answer="2 minutes.")

    def reply(call):
        if "And for oolong?" not in said_in(call):
            return serves(call)
        return Completion("4 minutes." if "2 minutes." in json.dumps(call.body) else "Which tea?")

    simulator.script = script(reply)

    trial = api.work(
        check("contains", text="2 minutes", turn=0),
        check("contains", text="4 minutes"),
        case={"follow_ups": ["And for oolong?"]},
        models=inside("claude-code"),
        workspace={"command_seconds": 2},
        repeats=1,
    )

    assert (outcomes(trial), trial["limits_hit"]) == (["passed", "passed"], ["command_time"])


def test_a_command_that_ends_in_the_background_is_waited_for(api, simulator):
    builds = uses("Bash", command="sleep 1; echo 80 > tea.md", run_in_background=True)
    simulator.script = script(agent(builds))

    trial = api.work(check("file_exists", "tea.md"), models=inside("claude-code"), repeats=1)

    assert (trial["outcome"], trial["limits_hit"]) == ("passed", [])


def test_what_a_slow_command_did_not_find_is_a_missing_dependency(api, simulator):
    def polls(call):
        session = int(re.search(r"session ID (\d+)", call.tool_results[-1])[1])
        return uses("write_stdin", session_id=session, chars="")

    slow = uses("exec_command", cmd="sleep 2; teapot tea.md", yield_time_ms=250)
    simulator.script = script(agent(slow, polls, answer="There is no teapot."))

    trial = api.work(
        check("file_exists", "tea.md"),
        case={"prompt": "Brew it with teapot."},
        models=inside("codex"),
        repeats=1,
    )

    assert (trial["outcome"], trial["error"]["cause"]) == ("ungraded", "missing_dependency")
