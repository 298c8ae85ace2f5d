"""The many names that eval files have for the same few things."""

import re
from typing import Any

LISTS = ("evals", "cases", "test_cases", "tests", "queries")
BUCKETS = {
    "should_trigger": True,
    "should_not_trigger": False,
    "should_trigger_prompts": True,
    "should_not_trigger_prompts": False,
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
    "user_prompt",
    "user_message",
    "user_query",
    "user_request",
    "prompt_file",
)
TURNS = ("follow_ups", "turns", "messages", "conversation")
REFERENCES = (
    "expected_output",
    "ground_truth",
    "expected_answer",
    "expected_response",
    "expected_result",
    "expected_outcome",
    "reference_answer",
    "answer",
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
    "expected_behaviors",
    "expected_behaviours",
    "expect_behavior",
    "expect_behaviour",
    "expected_outcomes",
    "criteria",
    "criterion",
    "success_criteria",
    "pass_criteria",
    "acceptance_criteria",
    "grading_criteria",
    "evaluation_criteria",
    "rubrics",
    "checklist",
    "golden_checklist",
    "success_goals",
    "assert",
    "asserts",
    "graders",
    "must",
    "should",
)
PROHIBITIONS = (
    "must_not",
    "should_not",
    "must_not_do",
    "forbidden",
    "prohibited",
    "anti_patterns",
    "forbidden_behavior",
    "forbidden_behaviors",
    "forbid_behaviors",
    "unexpected_behaviors",
)
SKILL_LABELS = ("expected_skill", "expected_skill_load", "skill_invoked")
LABELS = (
    "should_trigger",
    *SKILL_LABELS,
    "should_fire",
    "should_activate",
    "expect_activation",
    "expected_trigger",
    "expect_trigger",
)
LABEL_OR_REFERENCE = ("expected", "expect")
TAGS = ("tags", "category", "family", "scenario_type")
NOTES = ("notes", "note", "description", "rationale", "comment", "reason", "title", "why")
FILES = ("files", "fixtures", "input_files")
MAPPABLE = (
    "key",
    "prompt",
    "turns",
    "expected_output",
    "expectations",
    "must_not",
    "must_contain",
    "must_not_contain",
    "should_trigger",
    "expected_skill",
    "files",
    "user",
    "tags",
    "notes",
)
"""One name for each thing, which a user may map the fields of a file to."""

_YES = "true yes y t 1 1.0 positive trigger should_trigger fire wahr vrai verdadero ✅ ✓ ✔"
_NO = "false no n f 0 0.0 negative no_trigger should_not_trigger falsch faux falso ❌ ✗ ✘"
_BOOLEANS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)
_SECONDS_PER_UNIT = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


def field_name(written: object) -> str:
    """Return a name in snake case: `Should Trigger?` and `shouldTrigger` give `should_trigger`."""
    text = str(written).strip()
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text))
    return ("_" if text.startswith("_") else "") + "_".join(words).casefold()


def as_text(value: Any) -> str | None:
    """Return a string, number or boolean as it was written, and None for anything else."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, str | int | float) else None


def as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def split_text(text: str, separator: str = r"[,;\n]") -> list[str]:
    """Return the items of a list that is written as one text, without those that are blank."""
    return [item for written in re.split(separator, text) if (item := written.strip())]


def as_map(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_number(value: Any) -> float | None:
    found = re.fullmatch(r"[0-9]{0,12}(?:\.[0-9]+|[0-9])", str(value))
    return float(found[0]) if found else None


def as_boolean(value: Any) -> bool | None:
    return _BOOLEANS.get(re.sub("[ -]", "_", str(value).strip(" *`\t\n\ufe0f").casefold()))


def as_seconds(value: Any) -> float | None:
    found = re.fullmatch(r"(\d{1,7}(?:\.\d+)?) ?(ms|s|m|h)?", str(value))
    if not found:
        return None
    return float(found[1]) * _SECONDS_PER_UNIT[found[2] or "s"]
