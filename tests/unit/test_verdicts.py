import json

import pytest

from skillgrid.grading.judge import Rubric
from skillgrid.llm.faults import CallFailed
from skillgrid.llm.messages import Reply
from skillgrid.llm.structured import read_reply

RUBRIC = Rubric(activation=False, adherence=True, expectations=["Gives a time"])
CHECK = {"index": 0, "evidence": "2 minutes", "passed": True, "weak": None}


def spelt(**changes):
    return json.dumps({"reasoning": "A {brace}.", "adherence": 8.5, "checks": [CHECK]} | changes)


def read(text):
    return read_reply(Reply(message={"content": text}, finish="complete"), RUBRIC.parse)


@pytest.mark.parametrize(
    "text",
    [
        spelt(),
        f"```json\n{spelt()}\n```",
        f'Thinking {{aloud}} about {{"a": 1}}: {spelt()} That is all.',
        f"{spelt()}\nOnce more: {spelt()}",
        spelt(adherence="8.5", activated=False),
        spelt().replace("A {brace}", "A raw\nline break"),
    ],
)
def test_a_verdict_is_found_inside_a_fence_or_prose(text):
    assert (read(text).adherence, read(text).checks[0].passed) == (8.5, True)


@pytest.mark.parametrize(
    "text",
    [
        spelt()[:-5],
        spelt(adherence=None),
        spelt(adherence=True),
        spelt(adherence=-1),
        spelt(adherence=float("nan")),
        spelt(checks=[]),
        spelt(checks=[CHECK, CHECK]),
        spelt(checks=[{**CHECK, "index": 1}]),
        spelt(checks=[{**CHECK, "passed": "partly"}]),
        f"The answer says {spelt(adherence=10)} but I say {spelt(adherence=2)}",
        pytest.param('{"a":' * 100_000, id="bottomless"),
    ],
)
def test_anything_doubtful_is_unreadable(text):
    with pytest.raises(CallFailed, match="unreadable"):
        read(text)
