"""What a target is sent, and what counts as firing."""

import json

import pytest

from skillgrid.simulator.exchange import Completion, Refusal, ToolUse
from tests.support.samples import BODY, CLAUDE, DESCRIPTION, GEMINI, GPT, MODELS, probes, skill_md
from tests.support.scripts import ACTIVATE, agent, calls_to, in_turn, script, verdict

INLINE = {"model": GPT, "client": "inline"}


def reads(path):
    return Completion(tool_uses=[ToolUse("read_file", {"path": path})])


def test_the_body_is_shown_only_after_activation_and_the_case_never(api, simulator):
    prompt = "  tea?\n\t{{ braces }} <b>%s</b> 茶 "
    case = {
        "key": "secret-key",
        "prompt": prompt,
        "should_trigger": True,
        "checks": ["Secret check"],
    }

    api.run(cases=[case], models=MODELS)

    calls = calls_to(simulator, "target")
    assert len(calls) == 6
    for call in calls:
        wire = json.dumps(call.body).lower()
        assert call.prompt == prompt
        assert DESCRIPTION in call.system
        assert (BODY.lower() in wire) == bool(call.tool_results)
        assert not any(
            word in wire for word in ("secret", "test", "probe", "eval", '"temperature"')
        )


def test_parameters_are_sent_only_where_they_were_set(api, simulator):
    api.run(models=[{"model": "openai/gpt-4o", "temperature": 0}, CLAUDE], cases=probes(0, 1))

    assert {c.wire: c.body.get("temperature") for c in simulator.calls} == {
        "openai": 0,
        "anthropic": None,
    }


def test_firing_counts_on_any_turn(api, simulator):
    simulator.script = script(
        in_turn(reads("notes.md"), reads("SKILL.md"), ACTIVATE, Completion("80 °C"))
    )

    trial = api.only_trial()

    assert (trial["activated"], trial["outcome"], trial["output"]) == (True, "passed", "80 °C")
    results = [turn["content"] for turn in trial["transcript"] if turn["role"] == "tool"]
    assert [BODY in result for result in results] == [False, False, True]


@pytest.mark.parametrize(
    ("arguments", "fired"),
    [('{"name": "tea-timer', True), ({"skill": "tea-timer"}, True), ({"name": "coffee"}, False)],
)
def test_asking_for_the_skill_is_firing_even_if_the_call_fails(api, simulator, arguments, fired):
    asks = Completion(tool_uses=[ToolUse("activate_skill", arguments)])
    simulator.script = script(in_turn(asks, Completion("Sorry.")))

    trial = api.only_trial(cases=probes(0, 1))

    assert (trial["activated"], trial["outcome"]) == (fired, "failed" if fired else "passed")


def test_a_false_fire_stands_though_the_target_then_goes_down(api, simulator):
    simulator.script = script(in_turn(ACTIVATE, Refusal(500)))

    trial = api.only_trial(cases=probes(0, 1))

    assert (trial["activated"], trial["outcome"]) == (True, "failed")
    assert trial["error"]["code"] == "provider_error"


@pytest.mark.parametrize("model", [CLAUDE, GEMINI])
def test_signed_thinking_goes_back_to_the_provider(api, simulator, model):
    thoughtful = Completion(tool_uses=ACTIVATE.tool_uses, signature="c2lnbmF0dXJl")
    simulator.script = script(in_turn(thoughtful, Completion("80 °C")))

    api.run(models=[model])

    assert "c2lnbmF0dXJl" in json.dumps(calls_to(simulator, "target")[1].body)


def test_the_model_reads_skill_and_case_files_but_never_evals_or_secrets(api, simulator):
    files = {
        "SKILL.md": skill_md(),
        "ref/teas.md": "Sencha: 70",
        "evals/a.json": "KEY",
        ".env": "KEY",
    }
    paths = ["./ref/teas.md", "order.txt", "evals/a.json", ".env", "../outside.txt"]
    simulator.script = script(in_turn(ACTIVATE, *map(reads, paths), Completion("70 °C")))
    case = {**probes(1)[0], "files": {"order.txt": "One sencha"}}

    trial = api.only_trial(skill={"files": files}, cases=[case], max_turns=7)

    loaded, *read = [turn["content"] for turn in trial["transcript"] if turn["role"] == "tool"]
    assert "ref/teas.md" in loaded
    assert "evals" not in loaded
    assert read[:2] == ["Sencha: 70", "One sencha"]
    assert all(result.startswith("Error: there is no file") for result in read[2:])
    assert "Sencha: 70" in calls_to(simulator, "judge")[0].prompt


def test_running_out_of_turns_is_a_failure_that_says_so(api, simulator):
    simulator.script = script(reads("nothing"))

    trial = api.only_trial(cases=probes(1), max_turns=3)

    assert (trial["activated"], trial["outcome"], trial["ending"]) == (
        False,
        "failed",
        "out_of_turns",
    )
    assert "ran out of turns" in trial["reason"]
    assert (len(calls_to(simulator, "target")), calls_to(simulator, "judge")) == (3, [])


def test_an_empty_answer_is_ungraded_and_unjudged(api, simulator):
    simulator.script = script(agent(ACTIVATE, answer=""))

    run = api.run(models=MODELS)

    seen = [(t["activated"], t["outcome"], t["adherence"]) for t in api.trials(run)]
    assert seen == [(True, "ungraded", None)] * 3
    assert calls_to(simulator, "judge") == []
    assert run["report"]["result"] == "inconclusive"


@pytest.mark.parametrize(
    ("finish", "code"), [("cut_off", "cut_off"), ("filtered", "content_filtered")]
)
def test_an_unfinished_answer_is_ungraded_not_dormant(api, simulator, finish, code):
    simulator.script = script(Completion("Well,", finish=finish))

    trials = api.trials(api.run(cases=probes(0, 1), models=MODELS))

    seen = [(t["activated"], t["outcome"], t["error"]["code"]) for t in trials]
    assert seen == [(None, "ungraded", code)] * 3
    assert all(trial["cost_usd"] > 0 for trial in trials)


def test_arms_differ_only_in_how_the_skill_is_offered(api, simulator):
    case = {"prompt": "Brewing tea?", "checks": ["Gives a time"]}

    api.run(kind="regression", cases=[case], arms=["baseline", "forced"], concurrency=1)

    baseline, forced = (call.body for call in calls_to(simulator, "target"))
    assert BODY in forced["messages"].pop(0)["content"]
    assert "tea" not in baseline["messages"].pop(0)["content"]
    assert baseline == forced
    first, second = calls_to(simulator, "judge")
    assert first.body == second.body


def test_the_inline_client_makes_two_calls_and_the_judge_decides(api, simulator):
    run = api.run(models=[INLINE], cases=probes(1, 1))

    assert [(call.tools, BODY in call.system) for call in calls_to(simulator, "target")] == [
        ([], True)
    ] * 2
    assert len(simulator.calls) == 4
    assert [(t["activated"], t["activation_source"], t["adherence"]) for t in api.trials(run)] == [
        (True, "judge", 9),
        (False, "judge", None),
    ]


def test_inline_activation_is_unknown_when_the_judge_leaves_it_out(api, simulator):
    simulator.script = script(judge=verdict(activated=None))

    trial = api.only_trial(models=[INLINE], cases=probes(0, 1))

    assert (trial["activated"], trial["outcome"]) == (None, "ungraded")


def test_a_report_that_mixes_activation_sources_says_so(api):
    run = api.run(models=[GPT, INLINE])

    assert [target["label"] for target in run["targets"]] == [f"{GPT} (generic)", f"{GPT} (inline)"]
    assert [note["code"] for note in run["report"]["notes"]] == ["mixed_activation_sources"]
    apart = run["report"]["scores"]["discovery_fidelity"]["by_activation_source"]
    assert {source: own["n"] for source, own in apart.items()} == {"observed": 1, "judge": 1}


def test_a_trigger_trial_stops_when_the_skill_fires_and_needs_no_judge(api, simulator):
    run = api.run(kind="trigger", cases=probes(2, 1))

    assert (run["judge"], run["report"]["result"], len(simulator.calls)) == (None, "passed", 9)
    assert [cell["fire_rate"] for cell in api.cells(run)] == [1, 1, 0]


def test_silence_is_not_dormancy_in_a_trigger_run(api, simulator):
    simulator.script = script(Completion(""))

    assert api.run(kind="trigger", cases=probes(0, 1))["report"]["result"] == "inconclusive"


def test_the_body_is_sent_once_and_no_tool_is_offered_for_nothing(api, simulator):
    simulator.script = script(in_turn(ACTIVATE, ACTIVATE, Completion("80 °C")))

    api.run()

    last = calls_to(simulator, "target")[-1]
    assert [BODY in result for result in last.tool_results] == [True, False]
    assert last.tools == ["activate_skill"]
