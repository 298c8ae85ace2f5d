"""Each request that Anthropic refuses, beside a near twin that it takes."""

import sys

import pytest

from skillgrid.simulator.exchange import Completion, ToolUse
from skillgrid.simulator.rules import request_types
from tests.simulator.requests import (
    HAIKU,
    MARK,
    OPUS_4,
    SONNET_4,
    assistant,
    claude,
    closed,
    text,
    user,
)

WORD = {"type": "string"}
HOUR_MARK = {**MARK, "ttl": "1h"}
USE = {"type": "tool_use", "id": "toolu_1", "name": "steep", "input": {}}


def result(use_id="toolu_1"):
    return {"type": "tool_result", "tool_use_id": use_id, "content": "Done."}


def said(*messages, **fields):
    return claude(messages=list(messages), **fields)


def after_use(*content):
    return said(user(), assistant(USE), user(*content))


def budget(tokens, model=HAIKU, **fields):
    return claude(model, thinking={"type": "enabled", "budget_tokens": tokens}, **fields)


def shaped(schema):
    return claude(output_config={"format": {"type": "json_schema", "schema": schema}})


def with_field(**schema):
    return shaped(closed(field=schema))


def with_node(child):
    return shaped({**closed(top={"$ref": "#/$defs/node"}), "$defs": {"node": closed(child=child)}})


def tool(name="steep", schema=None, **more):
    return {"name": name, "input_schema": schema or {"type": "object"}, **more}


def marked(*marks):
    return said(user(*(text("Tea?", cache_control=mark) for mark in marks)))


TWINS = {
    "no API key": (claude().without("x-api-key"), claude("local").without("x-api-key")),
    "anthropic-version": (claude().without("anthropic-version"), claude()),
    "seed: Extra": (claude(HAIKU, seed=1), claude(HAIKU)),
    "messages.0.content.0.colour: Extra": (
        said(user(text("Tea?", colour="green"))),
        said(user(text("Tea?", citations=None))),
    ),
    "messages.0.content.0.text: Field required": (said(user({"type": "text"})), said(user())),
    "max_tokens: Input should be a valid integer": (claude(limit="9"), claude(limit=9)),
    "context_management: Extra": (
        claude(context_management={"edits": []}),
        claude(context_management={"edits": []}, query="?beta=true"),
    ),
    "64001 > 64000": (claude(HAIKU, limit=64_001), claude(HAIKU, limit=64_000)),
    "outside the range": (claude(HAIKU, temperature=1.5), claude(HAIKU, temperature=0)),
    "`temperature` is deprecated": (claude(OPUS_4, temperature=0), claude(SONNET_4, temperature=0)),
    "`top_p` is deprecated": (claude(top_p=0.9), claude(HAIKU, top_p=0.9)),
    "cannot both": (claude(HAIKU, temperature=0, top_p=0.9), claude(HAIKU, temperature=0, top_k=5)),
    "when thinking is enabled": (budget(1024, temperature=0), budget(1024, temperature=1)),
    "at least 1024": (budget(1023), budget(1024)),
    "must be greater": (budget(4096), budget(4095)),
    "Use 'adaptive'": (budget(1024, OPUS_4), budget(1024, SONNET_4)),
    "adaptive thinking is not": (
        claude(HAIKU, thinking={"type": "adaptive"}),
        claude(OPUS_4, thinking={"type": "adaptive"}),
    ),
    "forces tool use": (
        budget(1024, tools=[tool()], tool_choice={"type": "any"}),
        budget(1024, tools=[tool()], tool_choice={"type": "auto"}),
    ),
    "'tool' and 'any' are not": (
        claude("claude-sonnet-5-5", tools=[tool()], tool_choice={"type": "any"}),
        claude("claude-haiku-5-5", tools=[tool()], tool_choice={"type": "any"}),
    ),
    "at least one message": (said(), said(user())),
    "non-empty content": (said(user(), assistant(), user()), said(user(), user())),
    "non-whitespace text": (claude(prompt=" \n"), claude(prompt=" .\n")),
    "system: text content": (claude(system=[text("")]), claude(system=[text("Be brief.")])),
    "prefill": (
        said(user(), assistant(text("{"))),
        said(user(), assistant(text("{")), model=HAIKU),
    ),
    "unexpected `tool_use_id`": (after_use(result(), result("toolu_2")), after_use(result())),
    "immediately after": (after_use(text("Go."), result()), after_use(result(), text("Go."))),
    "a single result": (after_use(result(), result()), after_use(result())),
    "ids must be unique": (said(user(), assistant(USE, USE), user(result())), after_use(result())),
    "Found 5": (marked(*[MARK] * 5), marked(*[MARK] * 4)),
    "must not come after": (marked(MARK, HOUR_MARK), marked(HOUR_MARK, MARK)),
    "does not match the pattern": (claude(tools=[tool("a.b")]), claude(tools=[tool("a-b")])),
    "names must be unique": (claude(tools=[tool(), tool()]), claude(tools=[tool(), tool("pour")])),
    "should be 'object'": (claude(tools=[tool(schema=WORD)]), claude(tools=[tool()])),
    "tools.0.input_schema: at #": (claude(tools=[tool(strict=True)]), claude(tools=[tool()])),
    "'additionalProperties'": (with_field(type="object"), with_field(**closed())),
    "'minItems'": (
        with_field(type="array", items=WORD, minItems=2),
        with_field(type="array", items=WORD, minItems=1),
    ),
    "'oneOf'": (with_field(oneOf=[WORD]), with_field(anyOf=[WORD])),
    "'anyOf' cannot": (with_field(anyOf=[WORD], **WORD), with_field(anyOf=[WORD], title="Any")),
    "an enum cannot": (with_field(enum=[["green"]]), with_field(enum=["green", 1, None])),
    "external": (with_node({"$ref": "leaf.json"}), with_node(WORD)),
    "'not'": (with_field(**WORD, **{"not": WORD}), shaped(closed(**{"not": WORD}))),
    "'maximum'": (with_field(type="number", maximum=10), with_field(type="number")),
    "must have a 'type'": (with_field(title="Any"), with_field(**WORD, title="Any")),
    "recursive": (with_node({"$ref": "#/$defs/node"}), with_node(WORD)),
}


@pytest.mark.parametrize("reason", TWINS)
def test_a_request_is_refused_and_its_twin_is_taken(provider, reason):
    refused, taken = TWINS[reason]

    assert reason in provider.refusal(refused)
    assert provider.post(taken).status_code == 200


@pytest.fixture
def turn(provider):
    """A turn of [thinking, text, tool_use, thinking, tool_use], and the results of its calls."""
    provider.will(Completion("Both.", [ToolUse("steep", {}), ToolUse("pour", {})]))
    content = provider.reply(claude())["content"]
    kinds = [block["type"] for block in content]
    assert kinds == ["thinking", "text", "tool_use", "thinking", "tool_use"]
    return content, user(result(content[2]["id"]), result(content[4]["id"]))


@pytest.mark.parametrize(
    "order",
    [(1, 2, 4), (0, 1, 2, 4), (0, 3, 1, 2, 4), (3, 1, 2, 0, 4), (1, 0, 2, 3, 4)],
    ids=["all dropped", "one dropped", "moved to the front", "swapped", "after the text"],
)
def test_thinking_must_come_back_whole_and_in_order(provider, turn, order):
    content, results = turn
    rearranged = assistant(*(content[position] for position in order))

    assert "cannot be modified" in provider.refusal(said(user(), rearranged, results))
    assert provider.post(said(user(), assistant(*content), results)).status_code == 200


def test_tool_calls_may_be_gathered_if_the_thinking_stays_apart(provider, turn):
    content, results = turn
    gathered = assistant(*(content[position] for position in (0, 1, 3, 2, 4)))

    assert provider.post(said(user(), gathered, results)).status_code == 200


@pytest.mark.parametrize("change", [{"thinking": "Other."}, {"signature": "b3RoZXI="}])
def test_changed_thinking_has_an_invalid_signature(provider, turn, change):
    (first, *rest), results = turn
    changed = said(user(), assistant(first | change, *rest), results)

    assert "Invalid `signature`" in provider.refusal(changed)


def test_thinking_may_be_dropped_once_the_user_speaks_again(provider, turn):
    content, results = turn
    bare = assistant(*(block for block in content if block["type"] != "thinking"))

    ask = said(user(), bare, results, assistant(text("Ready.")), user())

    assert provider.post(ask).status_code == 200


def test_a_scripted_signature_is_sent_and_taken_back(provider):
    provider.will(Completion("Ready.", signature="chosen"))
    content = provider.reply(claude(HAIKU))["content"]

    assert content[0]["signature"] == "chosen"
    assert provider.post(said(user(), assistant(*content), user(), model=HAIKU)).status_code == 200


def test_without_the_sdk_only_the_simulators_own_rules_apply(provider, monkeypatch):
    monkeypatch.setitem(sys.modules, "anthropic.types.message_create_params", None)
    monkeypatch.setattr(request_types, "_validator", request_types._validator.__wrapped__)

    assert provider.post(claude(seed=1)).status_code == 200
    assert "at least 1024" in provider.refusal(budget(1023))
