"""Reasoning that a model leaves in its text, where its endpoint does not set it apart."""

import re

# How reasoning opens, and how it closes.
_MARKS = (
    (r"<(?:\w+:)?think(?:ing)?>", r"</(?:\w+:)?think(?:ing)?>"),
    (r"\[THINK\]", r"\[/THINK\]"),
    (r"◁think▷", r"◁/think▷"),
    (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),
    (r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),
    (r"<\|channel>thought", r"<channel\|>"),
    (r"(?:<\|start\|>assistant)?<\|channel\|>analysis", r"<\|channel\|>final<\|message\|>"),
)
# These are words of an answer too, so they mark reasoning only at its start.
_LEADING_MARKS = (
    *((f"<{tag}>", f"</{tag}>") for tag in ("thought", "reasoning", "scratchpad")),
    (r"Here(?: is|'s) my thought process:(?=(?s:.*)my response:)", r"Here(?: is|'s) my response:"),
    (r"analysis(?=(?s:.*)assistantfinal)", r"assistantfinal"),
    (r"Here are my reasoning steps:", r"\[BEGIN FINAL RESPONSE\]"),
)
_OPENS = "|".join(opens for opens, _ in _MARKS)
_CLOSES = "|".join(closes for _, closes in _MARKS)
_LEADING = re.compile(
    "|".join(rf"\s*{opens}.*?(?:{closes}|\Z)" for opens, closes in (*_MARKS, *_LEADING_MARKS)),
    re.DOTALL | re.IGNORECASE,
)
# A mark in code, in quotes, in a sentence or before the word "tag" is being spoken of.
_MARK_OR_MENTION = re.compile(
    rf"""```.*?```|`[^`\n]*`|(["'])(?:{_OPENS}|{_CLOSES})\1"""
    rf"|(?:(?:{_OPENS})(?:[ .…]*| and ))?(?:{_OPENS}|{_CLOSES}) (?:tag|token|marker|block)s?\b"
    rf"|(?<=\w )(?:{_CLOSES})(?=[,.;)])"
    rf"|(?P<opens>{_OPENS})|(?P<closes>{_CLOSES})",
    re.DOTALL | re.IGNORECASE,
)
_ANSWER_MARKS = re.compile(
    r"<\|(?:(?:begin|end)_of_solution|(?:START|END)_RESPONSE|return|end)\|>|\[END FINAL RESPONSE\]"
)
_WRAPPED_ANSWER = re.compile(r"\s*<(answer|response)>(.*)</\1>\s*", re.DOTALL)


def without_reasoning(text: str) -> str:
    """Return what the model said to the user. Text with no reasoning is returned as it is."""
    answer = _without_inner_reasoning(text[_end_of_leading_reasoning(text) :])
    if answer == text:
        return text
    if wrapped := _WRAPPED_ANSWER.fullmatch(answer):
        answer = wrapped[2]
    return _ANSWER_MARKS.sub("", answer).strip()


def _end_of_leading_reasoning(text: str) -> int:
    end = 0
    while found := _LEADING.match(text, end):
        end = found.end()
    return end


def _without_inner_reasoning(text: str) -> str:
    # The full search is slow, and every mark has one of these.
    if not any(bracket in text for bracket in "<[◁"):
        return text
    kept: list[str] = []
    kept_from = 0
    opened_at = None
    # Reasoning may leave a fence open, which would take its closing mark for code.
    searched = text.replace("```", "   ", 1) if text.count("```") % 2 else text
    for mark in _MARK_OR_MENTION.finditer(searched):
        if mark["opens"] and opened_at is None:
            opened_at = mark.start()
        elif mark["closes"]:
            # With no opening mark, the chat template put one before the whole reply.
            if opened_at is not None or kept_from:
                kept.append(text[kept_from : mark.start() if opened_at is None else opened_at])
            kept_from, opened_at = mark.end(), None
    return "".join([*kept, text[kept_from:]])
