"""The many names that eval files have for the same few things."""

import re
from typing import Any

LISTS = ("evals", "cases", "test_cases", "tests", "queries")
BUCKETS = {
    "should_trigger": True,
    "should_not_trigger": False,
    "near_neighbor": False,
    "positive": True,
    "negative": False,
}
KEYS = ("key", "id", "name")
PROMPTS = (
    "prompt",
    "query",
    "question",
    "task",
    "input",
    "text",
    "user_input",
    "test_input",
    "request",
    "probe",
)
TURNS = ("follow_ups", "turns")
REFERENCES = (
    "expected_output",
    "ground_truth",
    "expected_answer",
    "expected_response",
    "expected_result",
)
CHECKS = (
    "expectations",
    "assertions",
    "expected_behavior",
    "expected_behaviour",
    "rubric",
    "checks",
    "expectation",
    "assertion",
)
PROHIBITIONS = "must_not"
LABELS = ("should_trigger", "expected_skill", "should_fire")
LABEL_OR_REFERENCE = ("expected", "expect")
TAGS = ("tags", "category", "family", "scenario_type")
NOTES = ("notes", "note", "description", "rationale", "comment", "reason")

_YES = "true yes y t 1 1.0 positive trigger should_trigger fire wahr vrai verdadero ✅ ✓ ✔"
_NO = "false no n f 0 0.0 negative no_trigger should_not_trigger falsch faux falso ❌ ✗ ✘"
_BOOLEANS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)
_SECONDS_PER_UNIT = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


def field_name(written: object) -> str:
    """Return a name in snake case: `Should Trigger?` and `shouldTrigger` give `should_trigger`."""
    text = str(written).strip()
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text))
    return ("_" if text.startswith("_") else "") + "_".join(words).casefold()


def as_boolean(value: Any) -> bool | None:
    return _BOOLEANS.get(re.sub("[ -]", "_", str(value).strip(" *`\t\n\ufe0f").casefold()))


def as_seconds(value: Any) -> float | None:
    found = re.fullmatch(r"(\d{1,7}(?:\.\d+)?) ?(ms|s|m|h)?", str(value))
    if not found:
        return None
    return float(found[1]) * _SECONDS_PER_UNIT[found[2] or "s"]
