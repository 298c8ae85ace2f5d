"""What counts as the answer, and what the judge is shown of the deeds."""

import pytest

from skillgrid.simulator.exchange import Completion, ToolUse
from skillgrid.simulator.reading import fenced
from tests.support.client import outcomes
from tests.support.samples import BODY, CLAUDE, GEMINI, GPT, check, skill_md, task
from tests.support.scripts import agent, calls_to, exec_command, script, shell, uses, writes

HOME = ".claude/skills/tea-timer"


# On Responses, such text is commentary.
WITHOUT_PHASES = [CLAUDE, "openai/gpt-4.1", GEMINI]


def graded(api, *checks, **fields):
    return api.only_trial(kind="regression", cases=[task(*checks)], **fields)


@pytest.mark.parametrize("last_words", ["", "Anything else?"])
def test_text_that_came_with_a_tool_call_is_part_of_the_answer(api, simulator, last_words):
    along = Completion("Two minutes.", [ToolUse("read_file", {"path": "teas.md"})])
    simulator.script = script(agent(along, answer=last_words))
    cases = [task(check("contains", text="Two minutes"), "Gives a time", files={"teas.md": "-"})]

    trials = api.trials(api.run(kind="regression", cases=cases, models=WITHOUT_PHASES))

    whole = f"Two minutes.\n\n{last_words}".strip()
    assert [(trial["outcome"], trial["output"]) for trial in trials] == [("passed", whole)] * 3
    assert fenced("answer", calls_to(simulator, "judge")[0].prompt) == [whole]


def test_a_check_on_one_turn_sees_all_of_that_turn_and_no_other(api, simulator):
    along = Completion("Sencha.", [ToolUse("read_file", {"path": "teas.md"})])

    def target(call):
        return Completion("Oolong.") if call.later_prompts else agent(along)(call)

    simulator.script = script(target)
    checks = [check("contains", text="Sencha", turn=turn) for turn in (0, 1)]
    case = task(*checks, follow_ups=["And then?"], files={"teas.md": "-"})

    trial = api.only_trial(kind="regression", cases=[case], models=[CLAUDE])

    assert outcomes(trial) == ["passed", "failed"]


def test_reasoning_is_kept_but_is_not_graded(api, simulator):
    reply = "Perhaps an hour? No.</think>Two minutes."
    simulator.script = script(Completion(reply))

    trial = graded(api, check("contains", text="hour", negate=True), "Gives a time")

    assert (trial["outcome"], trial["output"]) == ("passed", "Two minutes.")
    assert trial["transcript"][-1]["with_reasoning"] == reply
    assert "hour" not in calls_to(simulator, "judge")[0].prompt


def test_a_reply_that_is_all_reasoning_is_no_answer(api, simulator):
    simulator.script = script(Completion("<think>Two minutes.</think>"))

    trial = graded(api, check("contains", text="Two minutes"))

    assert (trial["outcome"], trial["ending"]) == ("ungraded", "interrupted")


def test_the_judge_sees_tool_calls_and_their_results_with_no_workspace(api, simulator):
    simulator.script = script(agent(uses("read_file", path="pot.md")))
    run = api.run(kind="regression", cases=[task("Looks for pot.md before answering")])
    simulator.script = script(Completion("I looked for pot.md."))
    graded(api, "Looks for pot.md before answering")

    looked, only_claimed = (call.prompt for call in calls_to(simulator, "judge"))
    assert run["workspace"] is None
    assert "calls read_file(path=pot.md)\nResult: Error: there is no file" in looked
    assert "called no tool" in only_claimed


@pytest.mark.parametrize(
    ("client", "loading"),
    [
        ("generic", uses("activate_skill", name="tea-timer")),
        ("codex", exec_command("cat .agents/skills/tea-timer/SKILL.md")),
        ("codex", exec_command("pwd && cd .agents/skills/tea-timer && nl -ba SKILL.md | head -50")),
    ],
)
def test_in_a_lift_the_judge_cannot_tell_that_the_skill_was_loaded(api, simulator, client, loading):
    simulator.script = script(
        lambda call: agent(loading)(call) if "tea-timer" in str(call.body) else Completion("Done.")
    )
    models = [{"model": GPT, "client": client}]

    run = api.run(kind="lift", arms=["baseline", "discover"], cases=[task("Ok")], models=models)

    assert run["report"]["lift"]["loading"] == {"loaded": 3, "trials": 3}
    assert len({call.prompt for call in calls_to(simulator, "judge")}) == 1


def test_in_a_lift_the_judge_sees_the_skills_scripts_run(api, simulator, bubblewrap):
    looks = shell(f"ls .claude/skills; nl {HOME}/SKILL.md; date")
    simulator.script = script(agent(looks, shell(f"sh {HOME}/scripts/boil.sh")))
    body = f"{BODY}\nThe script must print:\nBoiling at 100"
    files = {"SKILL.md": skill_md(body=body), "scripts/boil.sh": "echo Boiling at $((99 + 1))"}

    api.run(kind="lift", skill={"files": files}, cases=[task("Runs boil.sh")])

    shown = [call.prompt for call in calls_to(simulator, "judge")]
    assert sum("sh ./scripts/boil.sh)\nResult: Boiling at 100" in each for each in shown) == 3
    assert not any(BODY in each or "tea-timer" in each for each in shown)


def test_a_judge_with_little_room_still_learns_of_every_call(serve, simulator):
    api = serve(judge_max_material_chars=4000)
    moves = [writes(f"{name}.md", f"{name} " * 2000) for name in ("assam", "sencha", "oolong")]
    simulator.script = script(agent(*moves))

    trial = api.work("It is done")

    [call] = calls_to(simulator, "judge")
    assert trial["left_out"] != []
    assert all(f"write_file(path={name}.md" in call.prompt for name in ("sencha", "oolong"))
