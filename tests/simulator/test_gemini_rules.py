"""Each request that Gemini refuses, beside a near twin that it takes."""

from base64 import b64encode
from dataclasses import replace

import pytest

from skillgrid.simulator.exchange import Completion, ToolUse
from tests.simulator.requests import QUESTION, gemini, turn

OLDER = "gemini-2.5-flash"
ASKED = turn("user", {"text": QUESTION})
CALL = {"functionCall": {"name": "steep", "args": {}}}
RESPONSE = {"function_response": {"name": "steep", "response": {"content": "Done."}}}
SCHEMA = {"responseJsonSchema": {"type": "object"}}
PLACEHOLDER = b64encode(b"skip_thought_signature_validator").decode()


def stepped(calls, responses, *later, **fields):
    contents = [ASKED, turn("model", *calls), turn("user", *[RESPONSE] * responses), *later]
    return gemini(contents=contents, **fields)


def named(name):
    return gemini(tools=[{"functionDeclarations": [{"name": name}]}])


def thinking(**settings):
    return gemini(config={"thinkingConfig": settings})


KEYLESS = gemini().without("x-goog-api-key")
STREAMED = gemini(stream=True)
TWINS = {
    "no API key": (KEYLESS, replace(KEYLESS, path=KEYLESS.path + "?key=key")),
    "alt=sse": (replace(STREAMED, path=STREAMED.path.partition("?")[0]), STREAMED),
    "generationConfig.max_tokens: Extra": (
        gemini(config={"max_tokens": 99}),
        gemini(config={"stop_sequences": ["."]}),
    ),
    "65537 > 65536": (gemini(limit=65_537), gemini(limit=65_536)),
    "temperature is not": (
        gemini(config={"temperature": 0}),
        gemini(config={"temperature": 1, "topP": 0.95, "topK": 64}),
    ),
    "topP is not": (gemini(config={"top_p": 0.9}), gemini(OLDER, config={"top_p": 0.9})),
    "only set one": (
        thinking(thinkingBudget=9, thinkingLevel="low"),
        thinking(thinkingLevel="low"),
    ),
    "'text/plain'": (
        gemini(config=SCHEMA),
        gemini(config={**SCHEMA, "responseMimeType": "application/json"}),
    ),
    "does not match the pattern": (named("1st"), named("first")),
    "contents is not specified": (gemini(contents=[]), gemini(contents=[ASKED])),
    "a valid role": (
        gemini(contents=[{**ASKED, "role": "assistant"}]),
        gemini(contents=[{"parts": ASKED["parts"]}]),
    ),
    "must not be empty": (gemini(contents=[ASKED, turn("model"), ASKED]), gemini()),
    "number of function response": (
        stepped([CALL, CALL], 1, model=OLDER),
        stepped([CALL, CALL], 2, model=OLDER),
    ),
    "number of function call": (stepped([CALL], 2, model=OLDER), stepped([CALL], 1, model=OLDER)),
    "missing a thought_signature": (stepped([CALL], 1), stepped([CALL], 1, ASKED)),
}


@pytest.mark.parametrize("reason", TWINS)
def test_a_request_is_refused_and_its_twin_is_taken(provider, reason):
    refused, taken = TWINS[reason]

    assert reason in provider.refusal(refused)
    assert provider.post(taken).status_code == 200


@pytest.mark.parametrize(
    ("signature", "reason"), [(PLACEHOLDER, "missing"), ("b3RoZXI=", "Corrupted")]
)
def test_the_first_of_a_turns_calls_comes_back_with_its_signature(provider, signature, reason):
    provider.will(Completion(tool_uses=[ToolUse("steep", {})] * 2))
    first, second = provider.reply(gemini())["candidates"][0]["content"]["parts"]

    assert "thoughtSignature" not in second
    assert reason in provider.refusal(stepped([first | {"thoughtSignature": signature}, second], 2))
    assert provider.post(stepped([first, second], 2)).status_code == 200
