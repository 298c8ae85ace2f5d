"""From the bridge through LiteLLM to a simulated provider, in every pair of formats."""

import asyncio
import json
from contextlib import ExitStack
from dataclasses import replace

import httpx
import pytest

from skillgrid.llm.loading import load_gateway
from skillgrid.llm.models import Endpoint, Model
from skillgrid.outbound.sessions import Outbound
from skillgrid.simulator.exchange import Completion, Refusal, ToolUse
from tests.support.bridges import (
    FORMATS,
    MARK,
    gemini,
    messages,
    responses,
    served,
    with_file,
    with_results,
)

REAL_KEY = "sk-real-0123456789abcdefghij"
# By the simulator's name for the format: the model, its maker, and LiteLLM's provider.
PROVIDERS = {
    "messages": ("claude-sonnet-5", "anthropic", "anthropic"),
    "responses": ("gpt-5.5", "openai", "openai"),
    "generate_content": ("gemini-3.1-pro-preview", "google", "gemini"),
    "chat": ("qwen3", "local", "hosted_vllm"),
}
OWN = {messages: "messages", responses: "responses", gemini: "generate_content"}
LONG = "Steep with care. " * 1500
TWO_CALLS = Completion(
    "Steeping.",
    [ToolUse("steep", {"tea": "sencha"}), ToolUse("steep", {"tea": "assam"})],
    thinking_tokens=300,
)
THINKING = {"type": "enabled", "budget_tokens": 31_999}
CLEARING = {"edits": [{"type": "clear_thinking_20251015", "keep": "all"}]}
each_format = pytest.mark.parametrize("make", FORMATS)
each_provider = pytest.mark.parametrize("api", PROVIDERS)


@pytest.fixture(scope="module")
def http():
    with httpx.Client(trust_env=False, verify=False, timeout=30) as client:
        yield client


@pytest.fixture
def start(gateway, simulator, http):
    simulator.script = lambda call: Completion("Done.") if call.tool_results else TWO_CALLS

    def bridge_to(api, name=None, sees_images=True, **options):
        usual_name, maker, provider = PROVIDERS[api]
        endpoint = Endpoint(provider, provider, 1, simulator.url, api_key=REAL_KEY)
        name = name or usual_name
        model = Model(name, name, maker, endpoint, sees_images=sees_images)
        own_gateway = asyncio.run(load_gateway(outbound := Outbound()))

        async def ask(request):
            return await own_gateway.complete(model, request, 30)

        return stack.enter_context(served(ask, http, on_close=outbound.close, **options))

    with ExitStack() as stack:
        yield bridge_to


def with_betas(ask, betas="context-management-2025-06-27"):
    return replace(ask, headers=ask.headers | {"anthropic-beta": betas})


@each_format
@each_provider
def test_signed_tool_calls_go_back_to_any_provider(start, simulator, make, api):
    bridge, ask = start(api), with_file(make, "image/png")

    answer = bridge.ok(with_results(ask, bridge.ok(ask)))

    assert "Done." in json.dumps(answer)
    first, second = simulator.calls
    assert (second.api, second.system, second.tools) == (api, "Be brief.", ["steep"])
    assert (first.api_key, first.max_output_tokens, first.images) == (REAL_KEY, 4096, ["AAAA"])
    if api != OWN[make]:
        assert ["sencha" in result for result in second.tool_results] == [True, False]
    for request, entry in zip(bridge.requests, simulator.ledger.entries, strict=True):
        assert entry.input_tokens <= request.most_input_tokens_for(PROVIDERS[api][1])


def test_claude_gets_the_programs_body_less_what_is_not_priced(start, simulator):
    kept = messages(thinking=THINKING, context_management=CLEARING, stop_sequences=["END"])
    [system] = kept.body["system"]
    sent = kept.body | {
        "system": [system | {"cache_control": MARK["cache_control"] | {"ttl": "1h"}}],
        "context_management": {"edits": [*CLEARING["edits"], {"type": "compact_20260112"}]},
        "speed": "fast",
        "service_tier": "auto",
        "inference_geo": "us",
        "fallbacks": "default",
        "api_base": simulator.url + "/elsewhere",
        "mock_response": "Forged.",
    }
    betas = "context-1m-2025-08-07,context-management-2025-06-27,fast-mode-2026-02-01"
    bridge = start("messages", "claude-haiku-4-5")

    bridge.ok(with_betas(replace(kept, body=sent), betas))

    assert bridge.requests[0].native.headers == {"anthropic-beta": "context-management-2025-06-27"}
    assert simulator.calls[0].body == kept.body | {
        "model": "claude-haiku-4-5",
        "max_tokens": 4096,
        "thinking": THINKING | {"budget_tokens": 4095},
    }


def test_openai_gets_the_programs_body_less_what_is_not_priced(start, simulator):
    kept = responses(reasoning={"effort": "high"}, text={"verbosity": "low"})
    more = {"service_tier": "priority", "store": True, "prompt_cache_options": {"ttl": "12h"}}
    more["reasoning"] = {"effort": "high", "mode": "pro"}

    start("responses").ok(replace(kept, body=kept.body | more))

    assert (body := simulator.calls[0].body) == kept.body | {
        "model": "gpt-5.5",
        "max_output_tokens": 4096,
        "store": False,
        "include": ["reasoning.encrypted_content"],
        "prompt_cache_key": body["prompt_cache_key"],
    }


def test_gemini_gets_the_programs_body_less_what_is_not_priced(start, simulator):
    config = {"topK": 64, "thinkingConfig": {"thinkingBudget": 8192}}
    more = {"candidate_count": 8, "responseModalities": ["IMAGE"], "maxOutputTokens": 60_000}

    start("generate_content").ok(gemini(generationConfig=config | more, serviceTier="priority"))

    fitted = {"topK": 64, "thinkingConfig": {"thinkingBudget": 3072}, "maxOutputTokens": 4096}
    assert simulator.calls[0].body == gemini(generationConfig=fitted).body


@pytest.mark.parametrize(
    "options", [{"most_tokens": 1000}, {"parameters": {"temperature": 0.5}}], ids=str
)
def test_claude_does_not_think_where_it_cannot(start, simulator, options):
    ask = with_betas(messages(thinking=THINKING, context_management=CLEARING))

    start("messages", "claude-haiku-4-5", **options).ok(ask)

    body = simulator.calls[0].body
    assert not body.keys() & {"thinking", "context_management"}
    assert body.get("temperature") == options.get("parameters", {}).get("temperature")


@pytest.mark.parametrize(
    ("make", "fields"),
    [
        (messages, {"output_config": {"effort": "high"}}),
        (responses, {"reasoning": {"effort": "high"}}),
        (gemini, {"generationConfig": {"thinkingConfig": {"thinkingLevel": "high"}}}),
    ],
)
def test_the_targets_effort_replaces_the_programs(start, simulator, make, fields):
    start(OWN[make], parameters={"reasoning_effort": "low"}).ok(make(**fields))

    sent = json.dumps(simulator.calls[0].body)
    assert ('"low"' in sent, '"high"' in sent) == (True, False)


@each_format
@pytest.mark.parametrize("api", OWN.values())
def test_a_new_session_reads_the_last_ones_opening_from_the_cache(start, simulator, make, api):
    for session in ("one", "two"):
        ask = make(system=LONG, prompt_cache_key=session, metadata={"user_id": session})
        if make is messages:
            line = {"type": "text", "text": f"x-anthropic-billing-header: {session}"}
            ask.body["system"].insert(0, line)
        start(api).ok(ask)

    first, second = simulator.ledger.entries
    assert first.cache_read_tokens == 0
    assert second.cache_read_tokens > 0.9 * second.input_tokens
    assert json.dumps(second.call.body).count("cache_control") == (api == "messages")


def test_a_chat_template_gets_one_system_message_and_turns_that_alternate(start, simulator):
    ask = with_file(messages, "image/png")
    ask.body["messages"].append({"role": "system", "content": "These skills are listed."})

    start("chat", sees_images=False).ok(ask)

    system, user = simulator.calls[0].body["messages"]
    assert (system["role"], user["role"]) == ("system", "user")
    assert user["content"].endswith("cannot see images.]\n\nThese skills are listed.")


def test_a_key_that_the_provider_echoes_stays_outside(start, simulator):
    blocks = [
        {"type": "thinking", "thinking": REAL_KEY, "signature": "abc"},
        {"type": "text", "text": REAL_KEY},
    ]
    body = json.dumps({"content": blocks, "stop_reason": "end_turn"})
    simulator.script = lambda _call: Refusal(200, raw_body=body)

    thinking, text = start("messages").ok(messages())["content"]

    assert thinking["thinking"] == text["text"] == "[redacted]"
