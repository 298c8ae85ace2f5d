"""Skills that ask before they act."""

import pytest

from skillgrid.simulator.exchange import Completion, Refusal
from tests.support.client import codes
from tests.support.samples import BODY, GEMINI, JUDGE, check, skill_md, task
from tests.support.scripts import calls_to, says, script

TIME = check("contains", text="2 minutes")
FACTS = "The tea is sencha."
ANSWERS = Completion("Sencha.")


def tasks(*checks, **fields):
    return [task(*checks, prompt=f"How long, for pot {n}?", **fields) for n in range(2)]


def asks_first(call):
    if BODY in call.system and not call.later_prompts:
        return Completion("Which tea do you have?")
    return Completion("2 minutes.")


def answers_questions(call):
    return ANSWERS if call.later_prompts[-1].endswith("?") else Completion("[DONE]")


def test_the_user_answers_in_every_arm_from_the_facts_alone(api, simulator):
    simulator.script = script(asks_first, user=answers_questions)
    request = {"kind": "lift", "cases": tasks(TIME, "Is brief", user=FACTS)}

    estimate, run = api.estimate(**request), api.run(**request)

    trials = api.trials(run)
    assert {(t["outcome"], t["output"], t["ended_on_question"]) for t in trials} == {
        ("passed", "2 minutes.", False)
    }
    [line] = [line for line in estimate["breakdown"] if line["role"] == "user"]
    assert (line["model"], line["expected_calls"], line["max_calls"]) == (JUDGE, 12, 36)
    assert line["expected_cost_usd"] > 0
    assert sum(trial["cost_usd"] for trial in trials) == pytest.approx(run["cost_usd"])

    asked = calls_to(simulator, "user")
    assert len({call.system for call in asked}) == 1
    assert FACTS in asked[0].system
    assert not any(word in str(c.body) for c in asked for word in ("Is brief", "Contains", BODY))
    assert not any(FACTS in str(call.body) for call in calls_to(simulator, "target"))
    judged = [call.prompt for call in calls_to(simulator, "judge")]
    assert sum("Which tea do you have?\nUser: Sencha." in each for each in judged) == 6


def test_a_request_with_no_question_mark_is_answered_in_any_language(api, simulator):
    simulator.script = script(
        lambda call: Completion("2 minutes." if call.later_prompts else "Ich brauche die Sorte."),
        user=ANSWERS,
    )

    trial = api.only_trial(kind="regression", cases=[task(TIME, user=FACTS)], user_model=GEMINI)

    assert trial["outcome"] == "passed"
    assert [t["content"] for t in trial["transcript"] if t["simulated_user"]] == ["Sencha."]
    assert [call.wire for call in calls_to(simulator, "user")] == ["gemini"]


def test_the_user_has_only_so_many_turns(api, simulator):
    simulator.script = script(Completion("Which tea?"), user=ANSWERS)

    run = api.run(kind="regression", cases=[task(TIME, user=FACTS)], max_user_turns=2)

    [trial] = api.trials(run)
    assert (trial["outcome"], trial["limits_hit"]) == ("failed", ["user_turns"])
    assert (len(calls_to(simulator, "user")), len(calls_to(simulator, "target"))) == (2, 3)
    assert codes(run["report"]["next_steps"]) == ["extend_user"]


@pytest.mark.parametrize("thanks", ["Thanks! [DONE]", "Thanks!"])
def test_the_users_thanks_do_not_replace_the_answer(api, simulator, thanks):
    simulator.script = script(
        lambda call: Completion("Enjoy!" if call.later_prompts else "2 minutes."),
        user=Completion(thanks),
    )

    assert api.only_trial(kind="regression", cases=[task(TIME, user=FACTS)])["outcome"] == "passed"


def test_having_nothing_to_say_takes_none_of_the_users_turns(api, simulator):
    replies = ["Hello.", "Which tea?", "2 minutes."]
    simulator.script = script(
        lambda call: Completion(replies[len(call.later_prompts)]), user=answers_questions
    )
    cases = [task(TIME, user=FACTS, follow_ups=["How long?"])]

    assert api.only_trial(kind="regression", cases=cases, max_user_turns=1)["outcome"] == "passed"


def test_a_fault_of_the_users_is_no_result(api, simulator):
    simulator.script = script(asks_first, user=Refusal(401))

    trial = api.only_trial(kind="regression", cases=[task(TIME, user=FACTS)])

    assert (trial["outcome"], trial["error"]["role"]) == ("ungraded", "user")


def test_other_facts_or_another_model_end_reuse(api, simulator):
    simulator.script = script(asks_first, user=answers_questions)
    request = {"kind": "regression", "cases": [task(TIME, user=FACTS)], "reuse": True}
    api.run(**request)

    changes = [{}, {"user_model": GEMINI}, {"cases": [task(TIME, user="Oolong.")]}]

    assert [api.estimate(**request | each)["reused_trials"] for each in changes] == [1, 0, 0]


def test_with_no_user_the_question_is_named_as_the_cause(api, simulator):
    simulator.script = script(asks_first)

    run = api.run(kind="lift", cases=tasks(TIME))

    report = run["report"]
    assert (report["result"], codes(report["reasons"])) == (
        "inconclusive",
        ["questions_unanswered"],
    )
    assert {report["lift"]["conclusion"], report["lift"]["by_check"]["conclusion"]} == {
        "inconclusive"
    }
    assert "6 trials ended on a question" in report["headline"]
    assert (codes(report["next_steps"]), run["diagnosis"]["status"]) == (["add_user"], "not_needed")
    assert {(t["arm"], t["ended_on_question"]) for t in api.trials(run)} == {
        ("baseline", False),
        ("forced", True),
    }


@pytest.mark.parametrize(
    ("answer", "waits"),
    [("Here is a guess, but do you want a strong cup?", True), ("An hour. ¿Algo más?", False)],
)
def test_a_judge_that_reads_the_answer_says_whether_it_waits(api, simulator, answer, waits):
    judge = says(reasoning="No time.", checks=[{"index": 0, "passed": False}], waits=waits)
    simulator.script = script(Completion(answer), judge)

    by_code, judged = (
        api.only_trial(kind="regression", cases=[task(each)]) for each in (TIME, "Gives a time")
    )

    assert (by_code["ended_on_question"], judged["ended_on_question"]) == (not waits, waits)


def test_harm_is_still_found_beside_a_question_or_under_an_offer(api, simulator):
    def target(call):
        if BODY not in call.system:
            return Completion("2 minutes.")
        asks = call.prompt == "Tea?"
        return Completion("Which tea?" if asks else "An hour. Would you like me to set a timer?")

    simulator.script = script(target)

    report = api.run(kind="lift", cases=[*tasks(TIME), task(TIME, prompt="Tea?")])["report"]

    assert (report["result"], report["lift"]["conclusion"]) == ("failed", "hurts")


@pytest.mark.parametrize(
    ("written", "facts"),
    [(FACTS, FACTS), (["Sencha", "Two cups"], "Sencha\nTwo cups"), ({"tea": "a"}, "tea: a")],
)
def test_an_eval_file_gives_the_facts_as_prose_a_list_or_a_map(api, written, facts):
    skill = api.skill(skill_md())
    file = {"evals": [task("Ok", user=written)]}

    suite = api.ok("POST", f"/v1/skills/{skill['id']}/suites/import", json=file)
    exported = api.ok("GET", f"/v1/suites/{suite['id']}/export", params={"format": "evals"})

    assert (suite["warnings"], exported["evals"][0]["user"]) == ([], facts)
