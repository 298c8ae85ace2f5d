"""A behavioral run, from request to result."""

import json
import re

import pytest

from tests.support.samples import CLAUDE, GEMINI, GPT, JUDGE, MODELS, probes
from tests.support.scripts import calls_to, dormant, fires, is_model, script, sensible, verdict

PRICES = {CLAUDE: (5, 25), GPT: (5, 30), GEMINI: (2, 12), JUDGE: (1, 5)}


def one_miss_and_one_false_fire(call):
    if is_model(call, GEMINI) and call.prompt == "Brewing tea, question 3":
        return dormant(call)
    if is_model(call, GEMINI) and call.prompt == "Fixing bikes, question 0":
        return fires(call)
    return sensible(call)


def by_provider(call):
    wire = re.search(r"says (\w+)", call.prompt)[1]
    return verdict({"anthropic": 9.1, "openai": 8.8, "gemini": 8.2}[wire])


def test_scores_over_all_three_wire_formats(api, simulator):
    simulator.script = script(
        one_miss_and_one_false_fire, by_provider, input_tokens=1000, output_tokens=100
    )

    run = api.run(cases=probes(4, 3), models=MODELS)

    assert {call.wire for call in calls_to(simulator, "target")} == {
        "anthropic",
        "openai",
        "gemini",
    }
    assert (run["status"], run["report"]["result"], run["simulated"]) == (
        "completed",
        "passed",
        True,
    )
    assert run["progress"] == {
        "total": 21,
        "finished": 21,
        "passed": 19,
        "failed": 2,
        "ungraded": 0,
        "skipped": 0,
        "waited_seconds": 0,
        "waiting_until": None,
    }
    scores = run["report"]["scores"]
    assert {name: (score["value"], score["n"]) for name, score in scores.items()} == {
        "discovery_fidelity": (9.05, 21),
        "instruction_adherence": (8.7, 12),
        "cross_provider_consistency": (9.54, 3),
    }
    assert all(0 <= s["low"] < s["value"] < s["high"] <= 10 for s in scores.values())
    discovery = scores["discovery_fidelity"]
    assert (discovery["precision"]["value"], discovery["recall"]["value"]) == (0.9167, 0.9167)
    assert discovery["by_target"][GEMINI]["value"] == 7.14
    by_maker = scores["instruction_adherence"]["by_provider"]
    assert {maker: own["value"] for maker, own in by_maker.items()} == {
        "anthropic": 9.1,
        "openai": 8.8,
        "google": 8.2,
    }

    cells = api.cells(run)
    assert len(cells) == 21
    assert [(c["target"], c["fire_rate"]) for c in cells if c["outcome"] == "failed"] == [
        (GEMINI, 0),
        (GEMINI, 1),
    ]

    assert len(simulator.calls) == run["spend"]["calls"] == 21 + 12 + 12
    billed = [rates for c in simulator.calls for name, rates in PRICES.items() if is_model(c, name)]
    assert run["cost_usd"] == pytest.approx(sum(1000 * i + 100 * o for i, o in billed) / 1e6)
    assert sum(trial["cost_usd"] for trial in api.trials(run)) == pytest.approx(run["cost_usd"])
    assert run["diagnosis"]["status"] == "not_needed"


def test_an_average_cannot_hide_a_model_that_never_fires(api, simulator):
    simulator.script = script(lambda call: dormant(call) if is_model(call, GPT) else sensible(call))

    run = api.run(cases=probes(2, 2), models=MODELS)

    assert run["report"]["scores"]["discovery_fidelity"]["value"] == 8.33
    assert run["report"]["result"] == "failed"
    assert run["report"]["reasons"] == [
        {"code": "target_under_threshold", "detail": f"{GPT} got 0 of 2 trigger trials right."}
    ]
    assert run["diagnosis"]["status"] == "completed"


def test_a_request_can_set_its_own_thresholds(api, simulator):
    simulator.script = script(judge=verdict(7.5))

    assert api.run()["report"]["reasons"][0]["detail"] == "Instruction adherence is 7.50, under 8."
    assert api.run(thresholds={"instruction_adherence": 7.5})["report"]["result"] == "passed"


def test_consistency_needs_two_providers_not_two_models(api):
    report = api.run(models=[GPT, "openai/gpt-5.4"])["report"]

    assert report["scores"]["cross_provider_consistency"]["value"] is None
    assert report["result"] == "passed"


def test_a_failed_check_fails_the_run_unless_its_case_is_advisory(api, simulator):
    simulator.script = script(judge=verdict(passed=[False]))
    case = {**probes(1)[0], "checks": ["Names the leaf"]}

    binding, advisory = api.run(cases=[case]), api.run(cases=[{**case, "advisory": True}])

    assert [reason["code"] for reason in binding["report"]["reasons"]] == ["check_failed"]
    assert advisory["report"]["result"] == "passed"
    assert api.trials(advisory)[0]["outcome"] == "failed"


def test_concurrency_changes_no_result(api, simulator):
    simulator.script = script(one_miss_and_one_false_fire, by_provider)
    cases = probes(4, 1)[2:]

    alone, together = (api.run(cases=cases, models=MODELS, concurrency=n) for n in (1, 32))

    assert json.dumps(alone["report"]).replace(alone["id"], together["id"]) == json.dumps(
        together["report"]
    )


def test_repeats_share_a_cell_and_do_not_count_as_new_cases(api):
    once, often = api.run(cases=probes(2)), api.run(cases=probes(2), repeats=3)

    first, second = (run["report"]["scores"]["discovery_fidelity"] for run in (once, often))
    assert (second["n"], second["cases"], second["low"]) == (6, 2, first["low"])
    assert [cell["trials"]["passed"] for cell in api.cells(often)] == [3, 3]
    assert sorted({trial["repeat"] for trial in api.trials(often)}) == [1, 2, 3]


@pytest.mark.both_databases
def test_a_run_keeps_its_cases_metadata_and_prompt_versions(api):
    run = api.run(cases=probes(1, 1), metadata={"commit": "abc", "n": [1]})

    assert run["metadata"] == {"commit": "abc", "n": [1]}
    assert run["prompts"]["judge"] >= 1
    cases = api.items(f"/v1/runs/{run['id']}/cases")
    assert [case["prompt"] for case in cases] == [case["prompt"] for case in probes(1, 1)]


def test_a_case_keeps_its_key_wherever_it_stands(api):
    forwards, backwards = api.run(cases=probes(2)), api.run(cases=probes(2)[::-1])

    assert [c["case_key"] for c in api.cells(forwards)] == [
        c["case_key"] for c in reversed(api.cells(backwards))
    ]


def test_a_simulated_reply_is_labelled_whichever_wire_carried_it(api):
    run = api.run(kind="trigger", repeats=1, models=MODELS)

    assert [trial["simulated"] for trial in api.trials(run)] == [True] * 3
