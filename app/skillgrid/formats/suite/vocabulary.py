"""The many names that eval files have for the same few things."""

import re
from typing import Any

LISTS = ("evals", "cases", "test_cases", "tests", "queries")
BUCKETS = {"should_trigger": True, "should_not_trigger": False, "near_neighbor": False}
KEYS = ("key", "id", "name")
PROMPTS = ("prompt", "query", "question", "task", "input", "text", "user_input", "request", "probe")
REFERENCES = ("expected_output", "ground_truth", "expected_answer")
CHECKS = (
    *("expectations", "assertions", "expected_behavior", "expected_behaviour", "rubric", "checks"),
    *("expectation", "assertion"),
)
PROHIBITIONS = "must_not"
LABELS = ("should_trigger", "expected_skill", "should_fire", "trigger")
LABEL_OR_REFERENCE = ("expected", "expect")
TAGS = ("tags", "category", "family", "scenario_type")
NOTES = ("notes", "note", "description", "rationale", "comment", "reason")

_BOOLEANS = {
    **dict.fromkeys(("true", "yes", "y", "1", "1.0"), True),
    **dict.fromkeys(("false", "no", "n", "0", "0.0"), False),
}


def field_name(written: object) -> str:
    """`Should Trigger?`, `shouldTrigger` and `**should-trigger**` are all `should_trigger`."""
    text = str(written).strip()
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text))
    return ("_" if text.startswith("_") else "") + "_".join(words).casefold()


def as_boolean(value: Any) -> bool | None:
    return _BOOLEANS.get(str(value).strip().casefold())
