"""Reading a reply: its reasoning, its questions, and tool calls that are only text."""

import pytest

from skillgrid.attempts.questions import waits_for_user
from skillgrid.attempts.text_calls import refuse_text_call
from skillgrid.llm.faults import CallFailed
from skillgrid.llm.reasoning import without_reasoning

CALL = '{"name": "activate_skill", "arguments": {"name": "tea-timer"}}'


@pytest.mark.parametrize(
    "text",
    [
        "<think>Hm.</think>\n\nTwo minutes.",
        "Hm.\n</think>Two minutes.",
        "<THINKING>Hm.</THINKING>Two<think>Hm.</think> minutes.",
        "Hm:\n```\n2\n</think>Two minutes.",
        "[THINK]Hm.[/THINK]Two minutes.",
        "<reasoning>Hm.</reasoning><answer>Two minutes.</answer>",
        "<|channel|>analysis<|message|>Hm.<|end|><|channel|>final<|message|>Two minutes.<|return|>",
    ],
)
def test_reasoning_is_no_part_of_the_answer(text):
    assert without_reasoning(text) == "Two minutes."


@pytest.mark.parametrize(
    "text",
    [
        "  Two minutes.\n",
        "Strip all up to `</think>` first.",
        "Some models leave out the <think> tag.",
        "```xml\n<think>Hm.</think>\n```",
        "Its reasoning ends with </think>, so split there.",
        "Put it in <reasoning>these</reasoning>.",
    ],
)
def test_an_answer_about_such_marks_is_left_whole(text):
    assert without_reasoning(text) == text


@pytest.mark.parametrize(
    ("answer", "waits"),
    [
        ("Which tea do you have?", True),
        ("**Which tea?**\n1. Sencha\n2. Oolong", True),
        ("Please tell me which tea it is.", True),
        ("Before I start, would you like me to use Celsius?", True),
        ("Send the menu and I'll time each tea.", True),
        ("¿Qué té tienes?", True),
        ("Two minutes.", False),
        ("Two minutes. Would you like me to set a timer?", False),
        ("Two minutes. Let me know if it is bitter.", False),
        ("Why so short? Sencha turns bitter.", False),
        ('Ask the shop "Is it shaded?" first.', False),
        ("Here is the plan: two minutes. Does your pot have a lid?", False),
        ("See https://tea.example/?", False),
    ],
)
def test_an_answer_waits_only_if_it_stops_to_ask(answer, waits):
    assert waits_for_user(answer) is waits


@pytest.mark.parametrize(
    "text",
    [
        CALL,
        f"I will load it.\n```json\n{CALL}\n```",
        f"<tool_call>\n{CALL}",
        f"[TOOL_CALLS][{CALL}]",
        '<function=activate_skill>{"name": "tea-timer"}</function>',
        '{"name": "tea-timer", "arguments": {}}',
        '{"arguments": {"name": "tea-timer"}, "name": "activate_skill"}',
        "activate_skill tea-timer",
        f"{'Let me think. ' * 30}\n```json\n{CALL}\n```",
        '[activate_skill(name="tea-timer")]',
    ],
)
def test_a_call_in_plain_text_is_refused_if_tools_were_offered(text):
    refuse_text_call(text, [], ["tea-timer"])
    with pytest.raises(CallFailed, match="as plain text"):
        refuse_text_call(text, ["activate_skill"], ["tea-timer"])


@pytest.mark.parametrize(
    "text",
    [
        '{"name": "sencha", "arguments": {"minutes": 2}}',
        f"The log has `{CALL}` in it.",
        "Qwen wraps each call in <tool_call> tags.",
        "I could use activate_skill, but tea-timer is not for bikes.",
    ],
)
def test_an_answer_that_only_looks_like_a_call_is_an_answer(text):
    assert refuse_text_call(text, ["activate_skill"], ["tea-timer"]) is None
