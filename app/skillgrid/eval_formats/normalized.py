"""Checks under Skillgrid's own names, as readers make them. They are validated later."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from skillgrid.cases.tool_names import TOOLS, tools_matching, usual_name
from skillgrid.eval_formats import vocabulary as words
from skillgrid.kit.text import clip, one_line

_OPPOSITES = {
    "file_exists": "file_absent",
    "file_absent": "file_exists",
    "tool_called": "tool_not_called",
    "tool_not_called": "tool_called",
}
_NEGATABLE = (
    "contains",
    "regex",
    "equals",
    "file_contains",
    "file_matches",
    "transcript_matches",
    "code",
)
_LONGEST_PATTERN = 2000
_REGEX_SYNTAX = re.compile(r"[\\^$.*+?()[\]{}|]")


class NormalizedCheck(dict[str, Any]):
    """A check that already has Skillgrid's type and field names."""


def check(our_type: str, **fields: Any) -> NormalizedCheck:
    return NormalizedCheck(type=our_type, **fields)


def ungraded(written: Any, cause: str, stands_for: str = "check") -> NormalizedCheck:
    """Return the stand-in for a check. `cause` is a clause, such as "it has no pattern"."""
    text = written if isinstance(written, str) else json.dumps(written, ensure_ascii=False)
    lead = {"check": "A check cannot be graded", "setup": "The case cannot be set up"}
    return check(
        "ungraded",
        text=clip(one_line(text), 300) or "An empty check",
        cause=f"{lead.get(stands_for, 'The case cannot be read')}: {clip(cause.rstrip('.'), 400)}.",
        stands_for=stands_for,
    )


def unreadable_case(text: str, cause: str) -> NormalizedCheck:
    return ungraded(text, cause, "case")


def without_setup(name: str, written: Any) -> list[NormalizedCheck]:
    """Return the stand-in for a step before the attempt, if one is written. None is taken."""
    if not written:
        return []
    cause = f"{name} is not carried out here. Give the case what it makes as files"
    return [ungraded({name: written}, cause, "setup")]


def text_of(value: Any, what: str) -> str:
    """Return a value that must be text. Raises ValueError."""
    text = words.as_text(value)
    if not text:
        raise ValueError(f"its {what} is {'missing' if value in (None, '') else 'not text'}")
    return text


def judged(statement: Any) -> NormalizedCheck:
    return check("expectation", text=one_line(text_of(statement, "statement")))


def contains(phrase: Any, *, case_sensitive: bool, negate: bool = False) -> NormalizedCheck:
    text = text_of(phrase, "phrase")
    return check("contains", text=text, case_sensitive=case_sensitive, negate=negate)


def matches(pattern: Any, *, flags: str = "", **options: Any) -> NormalizedCheck:
    pattern = text_of(pattern, "pattern")
    return check("regex", pattern=f"(?{flags}){pattern}" if flags else pattern, **options)


def literally(phrase: Any) -> str:
    """Return a pattern for the phrase, in the syntax of Python and of JavaScript."""
    return _REGEX_SYNTAX.sub(r"\\\g<0>", text_of(phrase, "phrase"))


def contains_any(phrases: Sequence[Any], *, case_sensitive: bool) -> NormalizedCheck:
    return matches("|".join(map(literally, phrases)), flags="" if case_sensitive else "i")


def contains_all(phrases: Sequence[Any], *, case_sensitive: bool) -> NormalizedCheck:
    each = "".join(f"(?=.*{literally(phrase)})" for phrase in phrases)
    return matches(each and f"^{each}", flags="s" if case_sensitive else "is")


def short_pattern(pattern: str) -> str:
    """Return a pattern that a reader will use itself. Raises ValueError if a check could not."""
    if len(pattern) > _LONGEST_PATTERN:
        raise ValueError(f"its pattern is over {_LONGEST_PATTERN:,} characters")
    return pattern


def tools_named(name: Any, *, is_pattern: bool = False) -> list[str]:
    """Return the tools that another program's name, or a pattern, stands for. Raises ValueError."""
    name = text_of(name, "tool")
    tools = tools_matching(short_pattern(name)) if is_pattern else [usual_name(name)]
    if not tools or tools[0] not in TOOLS:
        raise ValueError(f"no model here is offered the tool {clip(name, 60)}")
    return tools


def tool_call(name: Any, *, negate: bool = False) -> NormalizedCheck:
    """Return the check that a tool is called. An unknown one leaves only this check ungraded."""
    try:
        return check("tool_not_called" if negate else "tool_called", tool=tools_named(name)[0])
    except ValueError as flaw:
        return ungraded(f"{name} is {'not ' if negate else ''}called", str(flaw))


def most_tool_calls(number: Any) -> NormalizedCheck:
    return check("tool_calls", rules=[{"min": 0, "max": number}])


def negated(given: NormalizedCheck) -> NormalizedCheck:
    """Return the opposite check. Raises ValueError if there is none."""
    our_type = given["type"]
    if our_type == "expectation":
        return NormalizedCheck(given, text=f"This is not so: {given['text']}")
    if our_type in _OPPOSITES:
        return NormalizedCheck(given, type=_OPPOSITES[our_type])
    if our_type in _NEGATABLE:
        return NormalizedCheck(given, negate=not words.as_boolean(given.get("negate")))
    if our_type == "ungraded":
        return given
    raise ValueError(f"a check of type {our_type} cannot be negated")


def sharing(weight: float, checks: Iterable[NormalizedCheck]) -> list[NormalizedCheck]:
    """Return the checks that one grader has become, each with its share of the grader's weight."""
    checks = list(checks)
    return [NormalizedCheck(each, weight=weight / len(checks)) for each in checks]
