"""What is sent is what each provider takes. The simulator refuses the rest."""

import json
from dataclasses import replace

import pytest

from skillgrid.simulator.default_script import default_script
from skillgrid.simulator.exchange import Completion, Refusal, ToolUse
from tests.support.client import problem
from tests.support.samples import (
    CLAUDE,
    GEMINI,
    GPT,
    probes,
    skill_md,
    task,
    varied_probes,
)
from tests.support.scripts import ACTIVATE, calls_to, fires, in_turn, script, uses

SONNET = "anthropic/claude-sonnet-5"
HAIKU = "anthropic/claude-haiku-4-5"
FLASH = "gemini/gemini-3.8-flash"
ON_CHAT = "openai/gpt-4.1"
UNLISTED = ["anthropic/claude-opus-9-1", "openai/gpt-6.9-astra", "gemini/gemini-9.1-flash"]
TWO_CALLS = Completion(
    "Let me look.", [*ACTIVATE.tool_uses, ToolUse("read_file", {"path": "notes.md"})]
)


def connect(api, name, base_url):
    api.ok("POST", "/v1/connections", json={"name": name, "base_url": base_url, "api_key": "k-1"})


def apis(simulator):
    return {call.api for call in calls_to(simulator, "target")}


def models_turns(call):
    """Return the blocks, parts or items of the model's own that a call sends back."""
    if call.api == "responses":
        kinds = ("reasoning", "function_call")
        items = call.body["input"]
        return [each for each in items if each["type"] in kinds or each.get("role") == "assistant"]
    turns = call.body.get("messages") or call.body["contents"]
    return [
        {key: value for key, value in part.items() if key != "cache_control"}
        for turn in turns
        if turn["role"] in ("assistant", "model")
        for part in turn.get("content") or turn["parts"]
    ]


@pytest.mark.parametrize(
    ("model", "seal"),
    [(SONNET, "signature"), (GEMINI, "thoughtSignature"), (GPT, "encrypted_content")],
)
def test_signed_thinking_goes_back_through_questions_and_follow_ups(api, simulator, model, seal):
    question, answer = Completion("Which tea?"), Completion("2 minutes.")
    moves = [TWO_CALLS, question, TWO_CALLS, answer, TWO_CALLS, answer]
    simulator.script = script(
        in_turn(*moves), user=in_turn(Completion("Sencha."), Completion("[DONE]"))
    )
    case = probes(1)[0] | {"user": "It is sencha.", "follow_ups": ["Again?"]}

    trial = api.only_trial(cases=[case], models=[model], user_model=model)

    sent_back = [models_turns(call) for call in calls_to(simulator, "target")]
    assert (trial["outcome"], len(sent_back)) == ("passed", len(moves))
    seals = [sum(seal in each for each in parts) for parts in sent_back]
    for n in range(1, len(moves)):
        assert sent_back[n][: len(sent_back[n - 1])] == sent_back[n - 1]
        assert seals[n] > seals[n - 1]


def test_claudes_interleaved_blocks_keep_their_order(api, simulator):
    simulator.script = script(in_turn(replace(TWO_CALLS, text=""), fires))

    assert api.only_trial(models=[SONNET])["outcome"] == "passed"

    blocks = models_turns(calls_to(simulator, "target")[1])
    assert [block["type"] for block in blocks] == ["thinking", "tool_use"] * 2


@pytest.mark.parametrize(
    ("model", "expected"),
    [(GPT, "responses"), ("openai/o3", "responses"), (ON_CHAT, "chat")],
)
def test_a_reasoning_model_with_tools_reaches_responses(api, simulator, model, expected):
    assert api.only_trial(models=[model])["outcome"] == "passed"
    assert apis(simulator) == {expected}


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (GPT, "responses"),
        ("gateway/gpt-5.5", "responses"),
        ("gateway/gpt-9.1", "responses"),
        ("gateway/o3", "chat"),
        ("gateway/gpt-oss-120b", "chat"),
        ("gateway/qwen3", "chat"),
        ("openai/qwen3", "chat"),
    ],
)
def test_through_a_base_url(api, simulator, model, expected):
    connect(api, model.partition("/")[0], f"{simulator.url}/v1")

    assert api.only_trial(models=[model], allow_unpriced=True)["outcome"] == "passed"

    assert apis(simulator) == {expected}
    assert {call.api_key for call in calls_to(simulator, "target")} == {"k-1"}


@pytest.fixture
def azure(simulator, monkeypatch):
    monkeypatch.setenv("AZURE_API_KEY", "az-canary")
    monkeypatch.setenv("AZURE_API_BASE", simulator.url)
    monkeypatch.setenv("AZURE_API_VERSION", "2025-04-01-preview")


def test_on_azure(api, simulator, azure):
    trial = api.only_trial(models=["azure/gpt-5.5"], judge="azure/gpt-5.5")

    assert (trial["outcome"], apis(simulator)) == ("passed", {"responses"})
    [judged] = calls_to(simulator, "judge")
    assert "max_completion_tokens" in judged.body


def test_a_deployment_that_asks_for_responses_gets_it_from_then_on(api, simulator, azure):
    elsewhere = Refusal(400, "Function tools are not supported. Please use /v1/responses instead.")
    simulator.script = script(lambda call: elsewhere if call.api == "chat" else fires(call))

    trial = api.only_trial(models=["azure/our-best"], allow_unpriced=True)

    assert trial["outcome"] == "passed"
    assert [c.api for c in calls_to(simulator, "target")] == ["chat", "responses", "responses"]


def test_a_gateway_without_responses_gets_chat_completions(api, simulator):
    absent = Refusal(404, raw_body='{"detail": "Not Found"}')
    simulator.script = script(lambda call: absent if call.api == "responses" else fires(call))
    connect(api, "openai", simulator.url)

    assert api.only_trial(models=["openai/o3"])["outcome"] == "passed"
    assert [c.api for c in calls_to(simulator, "target")] == ["responses", "chat", "chat"]


def test_only_the_final_answer_is_the_answer(api, simulator):
    simulator.script = script(Completion("2 minutes.", commentary="Perhaps it is 9 minutes."))

    trial = api.work("Is brief")

    assert trial["output"] == "2 minutes."
    assert "9 minutes" not in json.dumps(calls_to(simulator, "judge")[0].body)
    assert "9 minutes" in trial["transcript"][-1]["with_reasoning"]


@pytest.mark.parametrize("model", [SONNET, HAIKU, GPT, "openai/o3", FLASH])
def test_every_reply_schema_fits(api, simulator, model):
    simulator.script = default_script
    body = '## The "usual" pot\n\n- State the temperature.\n\n## Rare teas\n\n- Ask first.'
    suite = api.suite(api.skill(skill_md(description="Helps.", body=body)), varied_probes(6))
    one_model = {"judge": model, "assistant_model": model, "repeats": 1}

    api.work("Is brief", "Is kind", **one_model)
    run = api.run(suite_id=suite["id"], skill=None, cases=None, **one_model)
    api.job(f"/v1/runs/{run['id']}/improve")
    api.job(f"/v1/suites/{suite['id']}/optimize", models=[GPT], assistant_model=model, repeats=1)
    api.job(f"/v1/suites/{suite['id']}/generate", assistant_model=model, mode="append")

    asked = calls_to(simulator, "judge") + calls_to(simulator, "assistant")
    assert {call.model for call in asked} == {model.partition("/")[2]}
    assert len({frozenset(call.reply_schema["properties"]) for call in asked}) == 6


@pytest.mark.parametrize("client", ["generic", "claude-code", "codex", "gemini-cli"])
def test_each_clients_tools_fit_with_the_longest_name_of_a_skill(api, simulator, client):
    simulator.script = default_script
    models = [{"model": model, "client": client} for model in (SONNET, GPT, ON_CHAT, FLASH)]
    skill = {"content": skill_md(name="tea" * 21 + "s")}

    run = api.run(kind="artifact", skill=skill, cases=[task("Is brief")], models=models, repeats=1)

    assert run["report"]["faults"] == {}


@pytest.mark.parametrize("model", [GPT, ON_CHAT])
def test_a_tool_name_that_the_model_made_up_goes_back_as_openai_takes_it(api, simulator, model):
    simulator.script = script(in_turn(uses("tools." + "brew" * 20), ACTIVATE, fires))

    assert api.only_trial(models=[model])["outcome"] == "passed"

    assert f'"name": "{("tools_" + "brew" * 20)[:64]}"' in json.dumps(simulator.calls[1].body)


@pytest.mark.parametrize("model", UNLISTED)
def test_a_model_newer_than_the_map_is_called_as_its_family_is(api, simulator, model):
    target = {"model": model, "reasoning_effort": "low"}

    trial = api.only_trial(models=[target], judge=model, allow_unpriced=True)

    assert (trial["outcome"], trial["cost_usd"]) == ("passed", None)
    assert '"low"' in json.dumps(simulator.calls[0].body)
    assert calls_to(simulator, "judge")[0].reply_schema


@pytest.mark.parametrize("model", [SONNET, GPT, FLASH])
def test_the_default_limit_leaves_room_for_thinking(api, simulator, model):
    simulator.script = script(thinking_tokens=24_000)

    assert api.only_trial(models=[model], judge=model)["outcome"] == "passed"


@pytest.mark.parametrize(
    ("model", "name", "value"),
    [
        (CLAUDE, "temperature", 0),
        (SONNET, "top_p", 0.5),
        (HAIKU, "seed", 7),
        (GPT, "temperature", 0),
        (GPT, "seed", 7),
        (ON_CHAT, "reasoning_effort", "low"),
        (FLASH, "temperature", 0),
        *((model, "temperature", 0) for model in UNLISTED),
    ],
)
def test_a_parameter_that_a_model_refuses_is_named_before_the_run(
    api, simulator, model, name, value
):
    response = api.try_run(models=[{"model": model, name: value}], allow_unpriced=True)

    assert f"{model} does not take {name}=" in problem(response, 422, "parameter_refused")
    assert simulator.calls == []


@pytest.mark.parametrize(
    "model",
    [
        *(HAIKU, "anthropic/claude-sonnet-4-6", CLAUDE, SONNET),
        *(ON_CHAT, "openai/o3", "openai/gpt-5", "openai/gpt-5.4", GPT),
        *("gemini/gemini-2.5-flash", GEMINI, FLASH),
        *UNLISTED,
    ],
)
def test_parameters_that_are_let_through_are_taken(api, simulator, model):
    efforts = ("none", "minimal", "low", "xhigh")
    choices = [
        *({"temperature": value} for value in (0, 1, 1.5)),
        *({"reasoning_effort": effort} for effort in efforts),
        *({"reasoning_effort": effort, "temperature": 0} for effort in ("none", "low")),
        {"top_p": 0.5},
        {"top_p": 1},
        {"top_p": 0.5, "temperature": 0},
        {"seed": 7},
    ]
    targets = [{"model": model, "label": str(each), **each} for each in choices]
    request = {"kind": "trigger", "cases": probes(0, 1), "repeats": 1, "allow_unpriced": True}
    runs = [api.try_run(models=[target], **request) for target in targets]

    results = [api.wait(run.json())["report"]["result"] for run in runs if run.status_code != 422]

    assert set(results) == {"passed"}


def test_claudes_thinking_budget_fits_its_output_limit(api, simulator):
    target = {"model": HAIKU, "reasoning_effort": "high"}

    api.run(models=[target], cases=probes(0, 1), max_output_tokens=2000)
    too_low = api.try_run(models=[target], max_output_tokens=1000)

    assert 1024 <= simulator.calls[0].body["thinking"]["budget_tokens"] < 2000
    assert "Raise the limit" in problem(too_low, 422, "parameter_refused")
