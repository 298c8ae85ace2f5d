"""The makers' own clients, reading the simulator's replies whole and streamed."""

import json
from dataclasses import replace

import anthropic
import openai
import pytest
from google import genai

from skillgrid.simulator.exchange import Completion, Refusal, ToolUse
from tests.simulator.requests import GEMINI, GPT, PLAIN_GPT, QUESTION, SONNET, user

TEXT = "Heat the water to 80 °C, and steep the leaves for two minutes. " * 2
ARGUMENTS = {"tea": "sencha", "note": "Pour it all out, so that the leaves do not stew."}
BUSY = Completion(
    TEXT,
    [ToolUse("steep", ARGUMENTS), ToolUse("pour", {})],
    input_tokens=1000,
    cached_tokens=600,
    output_tokens=90,
    thinking_tokens=30,
)
OVERTHOUGHT = Completion(TEXT, thinking_tokens=5000)
DECLINED = Completion(refusal="I cannot help with that.")

pytestmark = pytest.mark.parametrize("streamed", [False, True], ids=["whole", "streamed"])


@pytest.fixture(scope="module")
def gpt(running_provider):
    url = running_provider.simulator.url
    options = {"api_key": "key", "max_retries": 0, "_strict_response_validation": True}
    with openai.OpenAI(base_url=f"{url}/v1", **options) as client:
        yield client


@pytest.fixture(scope="module")
def claude(running_provider):
    options = {"api_key": "key", "max_retries": 0, "_strict_response_validation": True}
    with anthropic.Anthropic(base_url=running_provider.simulator.url, **options) as client:
        yield client


@pytest.fixture(scope="module")
def google(running_provider):
    options = {"base_url": running_provider.simulator.url}
    with genai.Client(api_key="key", vertexai=False, http_options=options) as client:
        yield client


@pytest.fixture
def complete(gpt, streamed):
    def ask(**fields):
        fields = {"model": PLAIN_GPT, "messages": [user()], **fields}
        if not streamed:
            return gpt.chat.completions.create(**fields)
        state = openai.lib.streaming.chat.ChatCompletionStreamState()
        options = {"stream": True, "stream_options": {"include_usage": True}}
        for chunk in gpt.chat.completions.create(**fields, **options):
            state.handle_chunk(chunk)
        return state.current_completion_snapshot

    return ask


@pytest.fixture
def respond(gpt, streamed):
    def ask(**fields):
        fields = {"model": GPT, "input": QUESTION, **fields}
        if not streamed:
            return gpt.responses.create(**fields)
        with gpt.responses.stream(**fields) as stream:
            *events, last = stream
        written = [each.delta for each in events if each.type == "response.output_text.delta"]
        parts = [p for item in last.response.output if item.type == "message" for p in item.content]
        assert "".join(written) == "".join(p.text for p in parts if p.type == "output_text")
        return last.response

    return ask


@pytest.fixture
def message(claude, streamed):
    def ask(**fields):
        fields = {"model": SONNET, "max_tokens": 4096, "messages": [user()], **fields}
        if not streamed:
            return claude.messages.create(**fields)
        with claude.messages.stream(**fields) as stream:
            return stream.get_final_message()

    return ask


@pytest.fixture
def converse(google, streamed):
    """A function that sends the next message of one chat, and returns its parts and last chunk."""
    chat = google.chats.create(model=GEMINI, config={"max_output_tokens": 4096})

    def ask(said=QUESTION):
        chunks = list(chat.send_message_stream(said)) if streamed else [chat.send_message(said)]
        return [part for chunk in chunks for part in chunk.parts or []], chunks[-1]

    return ask


def test_chat_completions_carries_text_calls_and_usage(provider, complete):
    provider.will(BUSY)

    reply = complete()

    [choice] = reply.choices
    assert (choice.message.content, choice.finish_reason) == (TEXT, "tool_calls")
    functions = [each.function for each in choice.message.tool_calls]
    assert [(f.name, json.loads(f.arguments)) for f in functions] == [
        ("steep", ARGUMENTS),
        ("pour", {}),
    ]
    assert (reply.usage.prompt_tokens, reply.usage.completion_tokens) == (1000, 90)
    assert reply.usage.prompt_tokens_details.cached_tokens == 600
    assert reply.usage.completion_tokens_details.reasoning_tokens == 30


def test_chat_completions_ends_in_other_ways(provider, complete):
    provider.will(DECLINED)
    declined = complete().choices[0].message
    provider.will(Completion(TEXT, thinking_tokens=90))
    cut = complete(max_completion_tokens=100)

    assert (declined.content, declined.refusal) == (None, DECLINED.refusal)
    assert (cut.choices[0].finish_reason, cut.usage.completion_tokens) == ("length", 100)
    assert cut.choices[0].message.content == TEXT[:39]


def test_responses_carries_a_turn_that_can_be_sent_back(provider, respond):
    provider.will(BUSY)
    first = respond()
    provider.will(Completion("Ready.", commentary="Checking the pot."))
    outputs = [
        {"type": "function_call_output", "call_id": call.call_id, "output": "Done."}
        for call in first.output[2:]
    ]
    second = respond(input=[user(), *first.output, *outputs], store=False)

    kinds = [item.type for item in first.output]
    assert kinds == ["reasoning", "message", "function_call", "function_call"]
    assert json.loads(first.output[2].arguments) == ARGUMENTS
    assert (first.usage.input_tokens, first.usage.input_tokens_details.cached_tokens) == (1000, 600)
    assert [(item.phase, item.content[0].text) for item in second.output[1:]] == [
        ("commentary", "Checking the pot."),
        ("final_answer", "Ready."),
    ]
    assert provider.simulator.calls[1].tool_results == ["Done.", "Done."]


def test_responses_ends_in_other_ways(provider, respond):
    provider.will(DECLINED)
    declined = respond()
    provider.will(OVERTHOUGHT)
    cut = respond(max_output_tokens=4096)

    assert declined.output[-1].content[0].refusal == DECLINED.refusal
    assert (cut.status, cut.incomplete_details.reason) == ("incomplete", "max_output_tokens")
    assert [item.type for item in cut.output] == ["reasoning"]
    assert cut.usage.output_tokens == cut.usage.output_tokens_details.reasoning_tokens == 4096


def test_messages_carries_a_turn_that_can_be_sent_back(provider, message):
    provider.will(replace(BUSY, cache_write_tokens=100))
    first = message(thinking={"type": "adaptive", "display": "summarized"})
    uses = [block for block in first.content if block.type == "tool_use"]
    results = [{"type": "tool_result", "tool_use_id": use.id, "content": "Done."} for use in uses]
    message(messages=[user(), {"role": "assistant", "content": first.content}, user(*results)])

    assert (first.content[1].text, first.stop_reason) == (TEXT, "tool_use")
    assert [use.input for use in uses] == [ARGUMENTS, {}]
    usage = first.usage
    assert (usage.input_tokens, usage.output_tokens) == (300, 90)
    assert (usage.cache_read_input_tokens, usage.cache_creation_input_tokens) == (600, 100)
    assert provider.simulator.calls[1].tool_results == ["Done.", "Done."]


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (OVERTHOUGHT, "max_tokens"),
        (DECLINED, "refusal"),
        (Completion(native_finish="pause_turn"), "pause_turn"),
    ],
)
def test_messages_ends_in_other_ways(provider, message, answer, reason):
    provider.will(answer)

    reply = message()

    assert (reply.stop_reason, [block.type for block in reply.content]) == (reason, ["thinking"])


def test_gemini_carries_a_turn_that_can_be_sent_back(provider, converse):
    provider.will(BUSY)
    parts, last = converse()
    calls = [part.function_call for part in parts if part.function_call]
    answer = genai.types.Part.from_function_response
    converse([answer(name=call.name, response={"content": "Done."}) for call in calls])

    assert "".join(part.text or "" for part in parts) == TEXT
    assert [call.args for call in calls] == [ARGUMENTS, {}]
    usage = last.usage_metadata
    assert (usage.prompt_token_count, usage.cached_content_token_count) == (1000, 600)
    assert (usage.candidates_token_count, usage.thoughts_token_count) == (60, 30)
    assert provider.simulator.calls[1].tool_results == ["Done.", "Done."]


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (OVERTHOUGHT, "MAX_TOKENS"),
        (DECLINED, "SAFETY"),
        (Completion(native_finish="MALFORMED_FUNCTION_CALL"), "MALFORMED_FUNCTION_CALL"),
    ],
)
def test_gemini_ends_in_other_ways(provider, converse, answer, reason):
    provider.will(answer)

    parts, last = converse()

    assert (parts, last.candidates[0].finish_reason) == ([], reason)


def test_each_client_reads_its_makers_error(provider, respond, message, converse):
    provider.will(Refusal(429))

    with pytest.raises(openai.RateLimitError) as from_openai:
        respond()
    with pytest.raises(anthropic.RateLimitError) as from_anthropic:
        message()
    with pytest.raises(genai.errors.ClientError) as from_google:
        converse()

    assert from_openai.value.code == "rate_limit_exceeded"
    assert from_anthropic.value.type == "rate_limit_error"
    assert from_google.value.status == "RESOURCE_EXHAUSTED"
