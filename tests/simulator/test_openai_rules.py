"""Each request that OpenAI refuses, beside a near twin that it takes."""

import pytest

from skillgrid.simulator.exchange import Completion, ToolUse
from tests.simulator.requests import GPT, PLAIN_GPT, Ask, assistant, chat, closed, responses, user

WORD = {"type": "string"}
TOOL = {"type": "function", "function": {"name": "steep"}}
CALLS = {
    "role": "assistant",
    "tool_calls": [{"id": "1", "type": "function", "function": {"name": "steep", "arguments": ""}}],
}
CALL_ITEM = {"type": "function_call", "call_id": "1", "name": "steep", "arguments": "{}"}


def said(*messages):
    return chat(messages=list(messages))


def items(*sent, **fields):
    return responses(input=[user(), *sent], **fields)


def result(call_id="1"):
    return {"role": "tool", "tool_call_id": call_id, "content": "Done."}


def output(call_id="1"):
    return {"type": "function_call_output", "call_id": call_id, "output": "Done."}


def named(name):
    return chat(tools=[{"type": "function", "function": {"name": name}}])


def shaped(schema, model=PLAIN_GPT, strict=True):
    described = {"name": "reply", "strict": strict, "schema": schema}
    return chat(model, response_format={"type": "json_schema", "json_schema": described})


def with_field(**schema):
    return shaped({**closed(field=schema), "$defs": {"word": WORD}})


def text_format(schema):
    described = {"type": "json_schema", "name": "reply", "strict": True, "schema": schema}
    return responses(text={"format": described})


def function_item(**fields):
    return responses(tools=[{"type": "function", "name": "steep", **fields}])


TWINS = {
    "no API key": (chat().without("authorization"), chat("llama").without("authorization")),
    "top_k: Extra": (chat(top_k=5), chat("llama", top_k=5)),
    "messages.0.role": (chat("llama", messages=[{"role": "robot"}]), chat("llama")),
    "messages.1.thinking_blocks: Extra": (
        said(user(), {"role": "assistant", "content": "Hm.", "thinking_blocks": []}, user()),
        said(user(), {"role": "assistant", "content": "Hm.", "annotations": []}, user()),
    ),
    "Use 'max_completion_tokens'": (chat("o3", max_tokens=99), chat(max_tokens=99)),
    "16385 > 16384": (chat(limit=16_385), chat(limit=16_384)),
    "not supported for gpt-5.4": (
        chat("gpt-5.4", tools=[TOOL], reasoning_effort="low"),
        chat("gpt-5.4", tools=[TOOL]),
    ),
    "not supported for gpt-5.5": (
        chat(GPT, tools=[TOOL]),
        chat(GPT, tools=[TOOL], reasoning_effort="none"),
    ),
    "not supported for gpt-5.6": (
        chat("gpt-5.6", tools=[TOOL], reasoning_effort="none"),
        chat("gpt-oss-120b", tools=[TOOL]),
    ),
    "'temperature' does not": (chat(GPT, temperature=0), chat(GPT, temperature=1)),
    "'top_p' does not": (responses(top_p=0.5), responses(top_p=0.5, reasoning={"effort": "none"})),
    "takes no reasoning effort.": (chat(reasoning_effort="low"), chat(GPT, reasoning_effort="low")),
    "effort of 'minimal'": (
        chat(GPT, reasoning_effort="minimal"),
        chat("gpt-5", reasoning_effort="minimal"),
    ),
    "does not match the pattern": (named("n" * 65), named("n" * 64)),
    "'tool_choice' is only": (chat(tool_choice="none"), chat(tool_choice="none", tools=[TOOL])),
    "'stream_options' is only": (
        chat(stream_options={"include_usage": True}),
        chat(stream_options={"include_usage": True}, stream=True),
    ),
    "'messages': empty": (said(), said(user())),
    "tool_calls': empty": (
        said(user(), {**CALLS, "tool_calls": []}),
        said(user(), CALLS, result()),
    ),
    "got null": (
        said(user(), {"role": "assistant", "content": None}, user()),
        said(user(), {"role": "assistant", "content": ""}, user()),
    ),
    "a preceding message": (said(user(), CALLS, result("2")), said(user(), CALLS, result())),
    "must be followed by": (
        said(user(), CALLS, user(), result()),
        said(user(), CALLS, result(), user()),
    ),
    "the root must": (shaped(WORD), shaped(WORD, strict=False)),
    "'additionalProperties'": (shaped({"type": "object"}), shaped({"type": "object"}, "llama")),
    "lacks 'tea'": (
        text_format(closed(tea=WORD) | {"required": []}),
        text_format(closed(tea=WORD)),
    ),
    "a quote or": (with_field(**WORD, enum=['a "b"']), with_field(**WORD, enum=["a 'b'"])),
    "a line break": (with_field(**WORD, enum=["a\nb"]), with_field(**WORD, enum=["a b"])),
    "'oneOf'": (with_field(oneOf=[WORD]), with_field(anyOf=[WORD])),
    "must have 'items'": (with_field(type="array"), with_field(type="array", items=WORD)),
    "'$ref' cannot": (
        with_field(**{"$ref": "#/$defs/word", "description": "A word."}),
        with_field(**{"$ref": "#/$defs/word"}),
    ),
    "schema for function 'steep'": (
        function_item(parameters={"type": "object"}, strict=True),
        function_item(parameters={"type": "object"}),
    ),
    "seed: Extra": (responses(seed=1), chat(seed=1)),
    "tools.0.name: Field required": (responses(tools=[TOOL]), function_item()),
    "minimum of 16": (responses(limit=15), responses(limit=16)),
    "parameter: 'input'": (responses(input=[]), items()),
    "Previous response": (
        responses(previous_response_id="1"),
        responses(previous_response_id=None),
    ),
    "Invalid value: 'input_text'": (
        items(assistant({"type": "input_text", "text": "Hm."})),
        items(assistant({"type": "output_text", "text": "Hm."})),
    ),
    "No tool call found": (items(CALL_ITEM, output("2")), items(CALL_ITEM, output())),
    "No tool output found": (items(CALL_ITEM), items(CALL_ITEM, output())),
}


@pytest.mark.parametrize("reason", TWINS)
def test_a_request_is_refused_and_its_twin_is_taken(provider, reason):
    refused, taken = TWINS[reason]

    assert reason in provider.refusal(refused)
    assert provider.post(taken).status_code == 200


@pytest.fixture
def step(provider):
    """A reasoning item, the call that it led to, and the call's output."""
    provider.will(Completion(tool_uses=[ToolUse("steep", {})]))
    reasoning, call = provider.reply(responses())["output"]
    return reasoning, call, output(call["call_id"])


def test_reasoning_comes_back_with_what_followed_it(provider, step):
    reasoning, *_ = step

    assert "required following item" in provider.refusal(items(reasoning, user()))
    assert provider.post(items(*step)).status_code == 200


def test_a_call_that_keeps_its_id_comes_back_with_its_reasoning(provider, step):
    _, call, done = step
    anonymous = {name: value for name, value in call.items() if name != "id"}

    assert "required 'reasoning' item" in provider.refusal(items(call, done))
    assert provider.post(items(anonymous, done)).status_code == 200


def test_encrypted_reasoning_comes_back_unchanged(provider, step):
    reasoning, *rest = step
    changed = reasoning | {"encrypted_content": reasoning["encrypted_content"][:-4]}

    assert "could not be verified" in provider.refusal(items(changed, *rest))


def test_reasoning_that_was_not_stored_needs_its_content(provider, step):
    reasoning, *rest = step
    bare = reasoning | {"encrypted_content": None}

    assert "not persisted" in provider.refusal(items(bare, *rest, store=False))
    assert provider.post(items(bare, *rest)).status_code == 200


def test_a_custom_tool_in_a_namespace_is_offered_and_called(provider):
    space = {"type": "namespace", "name": "kitchen", "description": "Tools."}
    tools = [{**space, "tools": [{"type": "custom", "name": "run"}]}]
    offer = {"type": "additional_tools", "role": "developer", "tools": tools}
    provider.will(Completion(tool_uses=[ToolUse("run", "boil()")]))

    _, call = provider.reply(responses(input=[offer, {**user(), "id": "msg_1"}]))["output"]

    assert provider.simulator.calls[0].tools == ["run"]
    assert (call["type"], call["namespace"], call["input"]) == (
        "custom_tool_call",
        "kitchen",
        "boil()",
    )


def test_azure_refuses_max_tokens_too(provider):
    def on_azure(ask):
        path = f"/openai/deployments/{GPT}/chat/completions?api-version=2025-04-01-preview"
        return Ask(path, ask.body, {"api-key": "key"})

    assert "'max_tokens'" in provider.refusal(on_azure(chat(GPT, max_tokens=99)))
    assert provider.post(on_azure(chat(GPT, limit=99))).status_code == 200
