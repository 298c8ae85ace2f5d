"""A reply that is no answer is ungraded with its cause, and is never taken for dormancy."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from skillgrid.simulator.exchange import Completion, Refusal
from tests.support.samples import CLAUDE, GEMINI, GPT, MODELS, check, probes
from tests.support.scripts import (
    ACTIVATE,
    calls_to,
    diagnosis,
    dormant,
    fires,
    in_turn,
    is_model,
    script,
    sensible,
    verdict,
)

REPLIES = json.loads(Path(__file__).with_name("provider_replies.json").read_text())
MODEL_OF = {"anthropic": CLAUDE, "openai": GPT, "gemini": GEMINI}
ON_CHAT = "openai/gpt-4o"

# The code, and words of the detail.
LASTING = {
    "anthropic: monthly spend limit": ("out_of_credit", "Raise the limit"),
    "anthropic: usage limit set by the account": ("out_of_credit", "Raise the limit"),
    "anthropic: no credit": ("out_of_credit", "Add credit in"),
    "openai: no credit, older wording": ("out_of_credit", "Add credit in"),
    "openai: no credit, newer wording": ("out_of_credit", "Add credit in"),
    "gemini: prepayment depleted": ("out_of_credit", "Add credit in"),
    "gemini: daily quota, with a short retry delay": ("out_of_credit", "choose another model"),
    "gemini: account disabled": ("key_refused", "use another key"),
}
RESULTS = LASTING | {
    "anthropic: overloaded": ("provider_error", "Overloaded"),
    "anthropic: refusal": ("content_filtered", "refusal: cyber"),
    "anthropic: empty turn": ("provider_error", "empty"),
    "anthropic: context ran out": ("context_exceeded", "model_context_window_exceeded"),
    "anthropic: schema enforcement failed": ("unreadable", "schema_enforcement_failed"),
    "anthropic: cut off while thinking": ("cut_off", "max_tokens"),
    "openai: one request is over the token limit for a minute": (
        "context_exceeded",
        "Lower max_output_tokens",
    ),
    "openai: prompt flagged": ("content_filtered", "flagged"),
    "openai: refusal": ("content_filtered", "can't help with that"),
    "openai: cut off while reasoning": ("cut_off", "length"),
    "gemini: malformed call": ("provider_error", "MALFORMED_FUNCTION_CALL: Malformed"),
    "gemini: unexpected tool call": ("provider_error", "UNEXPECTED_TOOL_CALL"),
    "gemini: missing signature": ("provider_error", "MISSING_THOUGHT_SIGNATURE"),
    "gemini: too many tool calls": ("provider_error", "TOO_MANY_TOOL_CALLS"),
    "gemini: STOP with no parts": ("provider_error", "empty"),
    "gemini: cut off while thinking": ("cut_off", "MAX_TOKENS"),
    "gemini: prompt blocked": ("content_filtered", "PROHIBITED_CONTENT"),
}
TRIES = {
    "anthropic: overloaded": 4,
    "anthropic: empty turn": 2,
    # With less room for thinking, and with none.
    "openai: one request is over the token limit for a minute": 3,
}


def raw(status, body):
    return Refusal(status, raw_body=json.dumps(body))


def model_and_reply(name):
    reply = REPLIES[name]
    model = ON_CHAT if "choices" in reply["body"] else MODEL_OF[name.partition(":")[0]]
    return model, raw(**reply)


@pytest.mark.parametrize("name", REPLIES)
def test_from_a_target(api, simulator, name):
    model, reply = model_and_reply(name)
    simulator.script = script(reply)

    run = api.run(kind="trigger", cases=probes(1, 1), models=[model], repeats=1, concurrency=1)

    code, words = RESULTS[name]
    trials = api.trials(run)
    assert [(t["outcome"], t["activated"]) for t in trials] == [("ungraded", None)] * 2
    assert [(t["error"]["code"], t["error"]["role"]) for t in trials] == [(code, "target")] * 2
    assert all(words in trial["error"]["detail"] for trial in trials)
    assert run["report"]["result"] == "inconclusive"
    assert len(simulator.calls) == (1 if name in LASTING else 2 * TRIES.get(name, 1))
    assert run["spend"]["known_cost_usd"] == pytest.approx(simulator.ledger.total_usd)
    assert run["spend"]["unconfirmed_cost_usd"] == 0


@pytest.mark.parametrize("name", REPLIES)
def test_from_a_judge(api, simulator, name):
    model, reply = model_and_reply(name)
    simulator.script = script(judge=reply)

    run = api.run(cases=probes(2), models=["openai/gpt-5.4"], judge=model, concurrency=1)

    code, words = RESULTS[name]
    if words == "empty":
        code, words = "unreadable", "no JSON"
    trials = api.trials(run)
    assert [trial["outcome"] for trial in trials] == ["ungraded"] * 2
    assert [(t["error"]["code"], t["error"]["role"]) for t in trials] == [(code, "judge")] * 2
    assert all(words in trial["error"]["detail"] for trial in trials)
    if name in LASTING:
        assert len(calls_to(simulator, "judge")) == 1


def gemini_quota(quota_id, **fields):
    violations = {"violations": [{"quotaId": quota_id, **fields}]}
    details = [violations, {"retryDelay": "0.1s"}]
    error = {"message": "You exceeded your current quota.", "status": "RESOURCE_EXHAUSTED"}
    return raw(429, {"error": error | {"details": details}})


def anthropic_limit(code):
    error = {"type": "rate_limit_error", "message": "Limited.", "details": {"error_code": code}}
    return raw(429, {"type": "error", "error": error})


@pytest.mark.parametrize(
    ("model", "refusal"),
    [
        (CLAUDE, anthropic_limit("contract_spend_limit_reached")),
        (GPT, raw(429, {"error": {"message": "No.", "code": "project_spend_limit_exceeded"}})),
        (GEMINI, gemini_quota("GenerateRequestsPerDayPerProjectPerModel-FreeTier")),
        (GEMINI, gemini_quota("GenerateRequestsPerMinutePerProjectPerModel", quotaValue="0")),
        (GEMINI, Refusal(402, "Payment is required.")),
    ],
)
def test_an_empty_account_stops_that_model_alone(api, simulator, model, refusal):
    simulator.script = script(lambda call: refusal if is_model(call, model) else sensible(call))
    models = [*MODELS, "gemini/gemini-3.8-flash"]

    run = api.run(kind="trigger", cases=probes(1, 1), models=models, repeats=1, concurrency=1)

    assert sum(is_model(call, model) for call in simulator.calls) == 1
    assert (run["report"]["faults"], run["progress"]["passed"]) == ({"out_of_credit": 2}, 6)


@pytest.mark.parametrize(
    ("model", "refusal"),
    [
        (CLAUDE, anthropic_limit("ramp_limit_exceeded")),
        (GEMINI, gemini_quota("GenerateRequestsPerMinutePerProjectPerModel", quotaValue="10")),
        (GPT, Refusal(429, 'You exceeded your current quota. {"status": "RESOURCE_EXHAUSTED"}')),
    ],
)
def test_a_limit_that_passes_is_waited_out(api, simulator, model, refusal):
    simulator.script = script(in_turn(refusal, dormant))

    assert api.only_trial(cases=probes(0, 1), models=[model])["outcome"] == "passed"


@pytest.mark.parametrize("answer", [Completion("Oil the chain."), ACTIVATE], ids=["text", "call"])
def test_a_finish_reason_never_seen_is_no_result(api, simulator, answer):
    simulator.script = script(replace(answer, native_finish="moon_set"))

    trials = api.trials(api.run(cases=probes(0, 1), models=[*MODELS, ON_CHAT]))

    assert [(t["outcome"], t["activated"]) for t in trials] == [("ungraded", None)] * 4
    assert all("moon_set" in trial["error"]["detail"] for trial in trials)


@pytest.mark.parametrize(
    ("model", "reply"),
    [
        (GPT, Completion(refusal="I would rather not.")),
        (GEMINI, Completion(native_finish="SAFETY")),
        (GEMINI, Completion(native_finish="RECITATION")),
    ],
)
def test_a_refusal_is_not_an_answer(api, simulator, model, reply):
    simulator.script = script(reply)

    trial = api.only_trial(cases=probes(0, 1), models=[model])

    assert (trial["outcome"], trial["error"]["code"]) == ("ungraded", "content_filtered")


def test_claude_is_asked_to_go_on_after_an_empty_turn(api, simulator):
    simulator.script = script(in_turn(ACTIVATE, Completion(), fires))

    trial = api.only_trial(models=[CLAUDE])

    assert (trial["outcome"], trial["output"]) == ("passed", "80 °C for 2 minutes, says anthropic.")


def paused(reply):
    return replace(reply, native_finish="pause_turn")


@pytest.mark.parametrize(
    "pause", [paused(Completion("One moment.")), paused(Completion())], ids=["text", "nothing"]
)
def test_a_skill_that_is_loaded_after_a_pause_has_fired(api, simulator, pause):
    simulator.script = script(in_turn(pause, ACTIVATE))

    trial = api.only_trial(kind="trigger", models=[CLAUDE], repeats=1)

    assert (trial["outcome"], trial["activated"]) == ("passed", True)


def test_a_turn_that_is_paused_at_a_tool_call_goes_on_with_its_result(api, simulator):
    simulator.script = script(in_turn(paused(ACTIVATE), fires))

    assert api.only_trial(models=[CLAUDE])["outcome"] == "passed"


def test_the_answer_is_all_of_a_paused_turn(api, simulator):
    simulator.script = script(in_turn(paused(Completion("80 °C")), Completion("2 minutes")))

    trial = api.only_trial(cases=probes(0, 1), models=[CLAUDE])

    assert trial["output"] == "80 °C\n\n2 minutes"


def test_a_paused_turn_that_ends_in_nothing_is_no_result(api, simulator):
    simulator.script = script(in_turn(paused(Completion("Checking the skills.")), Completion()))

    assert api.only_trial(cases=probes(0, 1), models=[CLAUDE])["outcome"] == "ungraded"


def chat_reply(**choice):
    message = {"role": "assistant", "content": "Oil it."}
    return raw(200, {"choices": [{"index": 0, "message": message, **choice}]})


def responses_reply(status):
    content = [{"type": "output_text", "text": "Oil it.", "annotations": []}]
    message = {"type": "message", "role": "assistant", "status": status, "content": content}
    return raw(200, {"object": "response", "status": "completed", "output": [message]})


@pytest.mark.parametrize(
    ("model", "reply", "outcome"),
    [
        (CLAUDE, Completion("Loading it.", native_finish="tool_use"), "ungraded"),
        (ON_CHAT, chat_reply(finish_reason="tool_calls"), "ungraded"),
        (ON_CHAT, chat_reply(finish_reason="stop", native_finish_reason="moon_set"), "ungraded"),
        (ON_CHAT, chat_reply(finish_reason="stop", native_finish_reason="end_turn"), "passed"),
        (GPT, responses_reply("incomplete"), "ungraded"),
        (GPT, responses_reply("completed"), "passed"),
    ],
)
def test_a_good_ending_counts_only_if_the_rest_agrees(api, simulator, model, reply, outcome):
    simulator.script = script(reply)

    assert api.only_trial(cases=probes(0, 1), models=[model])["outcome"] == outcome


def test_a_turn_that_stays_paused_is_no_result(api, simulator):
    simulator.script = script(paused(Completion("Still thinking.")))

    trial = api.only_trial(cases=probes(0, 1), models=[CLAUDE])

    assert (trial["outcome"], trial["activated"], len(simulator.calls)) == ("ungraded", None, 4)
    assert "pause_turn" in trial["error"]["detail"]


def in_two_halves(reply):
    return in_turn(paused(Completion(reply.text[:20])), Completion(reply.text[20:]))


def test_a_judge_and_an_assistant_are_heard_out(api, simulator):
    simulator.script = script(
        judge=in_two_halves(verdict(adherence=2)), assistant=in_two_halves(diagnosis())
    )

    run = api.run()

    assert [trial["adherence"] for trial in api.trials(run)] == [2]
    assert run["diagnosis"]["summary"] == "The description is vague."


def test_the_simulated_user_is_heard_out(api, simulator):
    simulator.script = script(
        in_turn(Completion("Which tea?"), Completion("2 minutes.")),
        user=in_two_halves(Completion("It is a green one, I think: sencha.")),
    )

    api.work(check("contains", text="2 minutes"), case={"user": "The tea is sencha."})

    assert calls_to(simulator, "target")[1].later_prompts == ["It is a green one, I think: sencha."]
