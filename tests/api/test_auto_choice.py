"""`auto` ends on a judge or an assistant that the key can really use."""

import pytest

from skillgrid.simulator.default_script import default_script
from skillgrid.simulator.exchange import Completion, Refusal
from tests.support.client import codes
from tests.support.samples import CHEAPEST, CLAUDE, JUDGE, check, probes, skill_md, task
from tests.support.scripts import approves, calls_to, dormant, in_turn, is_model, script

DISABLED = Completion(native_finish="PUP_LIMITED_DISABLED")
TOO_LARGE = Refusal(429, "Request too large on tokens per min (TPM): Limit 3000.")
AS_USUAL = script()


@pytest.fixture
def api_settings():
    return {"judge_models": [CHEAPEST, JUDGE, CLAUDE]}


def refusing(refusal, *models, otherwise=AS_USUAL):
    return lambda call: refusal if any(is_model(call, m) for m in models) else otherwise(call)


def calls_of(simulator, model):
    return sum(is_model(call, model) for call in simulator.calls)


@pytest.mark.parametrize(
    "refusal",
    [Refusal(401), Refusal(403), Refusal(404), Refusal(402), DISABLED, TOO_LARGE],
    ids=["401", "403", "404", "402", "disabled", "too large"],
)
def test_the_next_judge_grades_everything_if_the_first_is_refused(api, simulator, refusal):
    simulator.script = refusing(refusal, CHEAPEST)

    started = api.start(cases=probes(6), judge="auto")
    run = api.wait(started)

    assert (started["judge"], run["judge"], run["assistant_model"]) == (CHEAPEST, JUDGE, JUDGE)
    assert (run["progress"]["passed"], run["report"]["faults"]) == (6, {})
    tries = 3 if refusal is TOO_LARGE else 1  # With less room for thinking, and with none.
    assert (calls_of(simulator, CHEAPEST), calls_of(simulator, JUDGE)) == (tries, 6)
    [note] = [note for note in run["report"]["notes"] if note["code"] == "judge_replaced"]
    assert CHEAPEST in note["detail"] or refusal is DISABLED


def test_it_goes_on_down_the_list(api, simulator):
    simulator.script = refusing(Refusal(404), CHEAPEST, JUDGE)

    run = api.run(cases=probes(2), judge="auto")

    assert (run["judge"], run["report"]["result"]) == (CLAUDE, "passed")
    assert codes(run["report"]["notes"]).count("judge_replaced") == 2


def test_with_no_judge_left_the_trials_are_ungraded(api, simulator):
    simulator.script = script(judge=Refusal(401))

    run = api.run(cases=probes(3), judge="auto")

    assert run["report"]["faults"] == {"key_refused": 3}
    assert len({call.model for call in calls_to(simulator, "judge")}) == 4


def test_a_judge_that_has_graded_is_never_replaced(api, simulator):
    simulator.script = script(judge=in_turn(approves, Refusal(401)))

    run = api.run(cases=probes(3), judge="auto", concurrency=1)

    assert (run["judge"], run["progress"]["passed"], run["progress"]["ungraded"]) == (
        CHEAPEST,
        1,
        2,
    )
    assert calls_of(simulator, JUDGE) == 0


def test_a_named_judge_is_never_replaced(api, simulator):
    simulator.script = refusing(Refusal(401), CHEAPEST)

    run = api.run(judge=CHEAPEST)

    assert (run["judge"], run["report"]["faults"]) == (CHEAPEST, {"key_refused": 1})


def test_an_outage_is_no_reason_to_change_the_judge(api, simulator):
    simulator.script = refusing(Refusal(500), CHEAPEST)

    run = api.run(judge="auto")

    assert (run["judge"], run["report"]["faults"]) == (CHEAPEST, {"provider_error": 1})


def test_a_simulated_user_falls_to_the_next_too(api, simulator):
    def target(call):
        return Completion(f"For {call.later_prompts[0]}" if call.later_prompts else "Which tea?")

    talking = script(target, user=Completion("sencha"))
    simulator.script = refusing(Refusal(401), CHEAPEST, otherwise=talking)
    cases = [task(check("contains", text="sencha"), user="It is sencha.")]

    run = api.run(kind="regression", cases=cases, judge="auto")

    assert (run["assistant_model"], run["report"]["result"]) == (JUDGE, "passed")


def test_so_does_the_diagnosis(api, simulator):
    simulator.script = refusing(Refusal(401), CHEAPEST, otherwise=script(dormant))

    run = api.run(kind="trigger", cases=probes(2), judge="auto")

    assert (run["assistant_model"], run["diagnosis"]["status"]) == (JUDGE, "completed")


def test_so_does_a_job(api, simulator):
    simulator.script = refusing(Refusal(401), CHEAPEST, otherwise=default_script)
    suite = api.suite(api.skill(skill_md()))

    job = api.job(f"/v1/suites/{suite['id']}/generate")

    assert (job["status"], job["assistant_model"]) == ("completed", JUDGE)
