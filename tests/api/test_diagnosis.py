import pytest

from skillgrid.simulator.exchange import Completion, Refusal
from tests.support.samples import GEMINI, probes
from tests.support.scripts import calls_to, diagnosis, dormant, script, sensible, theme, verdict


def misses_one(call):
    return dormant(call) if call.prompt.endswith("question 1") else sensible(call)


def test_a_weak_run_is_diagnosed_once_from_its_misses_and_the_judges_reasoning(api, simulator):
    themes = theme("Buried rule", ["T2", "T99"], "low"), theme("Vague description", ["T1"], "High")
    simulator.script = script(misses_one, verdict(8), diagnosis(*themes))

    run = api.run(cases=probes(2), assistant_model=GEMINI)

    fired, missed = api.trials(run)
    assert run["diagnosis"]["summary"] == "The description is vague."
    assert [(t["name"], t["impact"], t["trial_ids"]) for t in run["diagnosis"]["themes"]] == [
        ("Vague description", "high", [missed["id"]]),
        ("Buried rule", "low", [fired["id"]]),
    ]
    assert api.now(run) == run
    [call] = calls_to(simulator, "assistant")
    assert call.wire == "gemini"
    assert all(
        text in call.prompt for text in ("question 1", "did not fire", "It gives both figures.")
    )
    assert run["cost_usd"] > fired["cost_usd"] + missed["cost_usd"]


@pytest.mark.parametrize(
    ("adherence", "status", "calls"), [(8.49, "completed", 1), (8.5, "not_needed", 0)]
)
def test_a_strong_run_makes_no_call_and_says_so(api, simulator, adherence, status, calls):
    simulator.script = script(judge=verdict(adherence))

    run = api.run()

    assert (run["report"]["result"], run["diagnosis"]["status"]) == ("passed", status)
    assert len(calls_to(simulator, "assistant")) == calls


@pytest.mark.parametrize(
    "reply",
    [Refusal(401), Completion("No idea."), diagnosis(theme(trials=["T42"]))],
    ids=["refused", "babbling", "invented"],
)
def test_a_failed_diagnosis_leaves_the_scores_standing(api, simulator, reply):
    simulator.script = script(judge=verdict(8.2), assistant=reply)

    run = api.run()

    assert (run["status"], run["report"]["result"]) == ("completed", "passed")
    assert run["report"]["scores"]["instruction_adherence"]["value"] == 8.2
    assert (run["diagnosis"]["status"], run["diagnosis"]["themes"]) == ("failed", [])
    assert len(calls_to(simulator, "assistant")) == 1


def test_no_more_than_four_themes_are_kept(api, simulator):
    simulator.script = script(
        dormant, assistant=diagnosis(*(theme(f"Theme {n}") for n in range(6)))
    )

    assert len(api.run()["diagnosis"]["themes"]) == 4
