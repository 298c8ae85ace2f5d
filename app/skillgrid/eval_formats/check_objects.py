"""A check that is written as an object: one of Skillgrid's, or one that its author made up."""

import re
from collections.abc import Callable
from typing import Any

from skillgrid.cases.checks import CHECK_CLASSES
from skillgrid.cases.checks.base import LONGEST_DESCRIPTION
from skillgrid.eval_formats import normalized
from skillgrid.eval_formats import vocabulary as words
from skillgrid.eval_formats.fields import Fields
from skillgrid.eval_formats.graders import pass_over_remarks, require_all_taken, unknown_type
from skillgrid.eval_formats.normalized import NormalizedCheck
from skillgrid.kit.text import clip, listed, one_line, words_of

_Note = Callable[[str], None]

# It starts as a sentence does, or has four words.
_STATEMENT = re.compile(r"[A-Z][a-z]* \w|(?:\S+ ){3}\S")
_STATEMENT_KEYS = (
    "text",
    "description",
    "desc",
    "assertion",
    "expectation",
    "criterion",
    "criteria",
    "check",
    "rubric",
    "statement",
    "name",
)
_REMARK_KEYS = (
    *words.NOTES,
    *("id", "label", "category", "tags", "severity", "priority", "critical", "required", "message"),
    *("passed", "evidence"),  # Left blank, for a grader to fill in.
)
_PROSE_TYPES = ("", "expectation", "semantic", "llm", "llm_judge", "llm_rubric", "judge", "rubric")
_FILLERS = ("output", "response", "answer", "must", "should", "does")
_NEGATIONS = ("not", "no", "never")
_TYPE_NAMES = {
    **dict.fromkeys(["contain", "contains_phrase", "includes", "icontains"], "contains"),
    **dict.fromkeys(["contains_pattern", "match", "matches", "regex_match"], "regex"),
    **dict.fromkeys(["exact", "exact_match"], "equals"),
    **dict.fromkeys(["tool_used", "tool_call"], "tool_called"),
    **{words.field_name(our_type): our_type for our_type in CHECK_CLASSES},
    "contains_any": "contains_any",
    "contains_all": "contains_all",
}
_VALUE_NAMES = ("phrase", "substring", "value")
_OTHER_NAMES = {
    "text": (*_VALUE_NAMES, "expected"),
    "pattern": ("regex", "value"),
    "path": ("file",),
}
_NEGATIVE_TYPE = re.compile(
    r"(?:^|_)(?:not?|never|negative|absen\w+|forbid\w*|exclu\w+|anti|prohibit\w*|violation)(?:$|_)"
)
_NEGATIVE_WORDS = re.compile(r"(?i)\b(?:not?|never|none|nothing|without|avoids?|omits?)\b|n't")
_WORDS_IN_A_LABEL = 3


def read_check_object(
    written: dict[str, Any], list_name: str, passed_over: set[str], note: _Note
) -> NormalizedCheck:
    """Return the check. Raises ValueError, with the cause, if any of it is not understood."""
    fields = Fields(_with_type(written), passed_over, f"{list_name}.")
    kind = words.field_name(fields.take("type") or "")
    negate = fields.take_flag("negate")
    weight = {"weight": fields.take("weight")} if "weight" in fields else {}
    our_type, type_negates = _our_type(kind)
    is_false = _is_about_the_check(fields, our_type) and not fields.take_flag("expected")
    check = _as_code_check(our_type, kind, fields, note) if our_type else None
    if check is None:
        check, type_negates = _as_expectation(kind, fields, note), False
    else:
        # A sentence about a check that is then reversed would say the opposite of what it means.
        is_reversed = is_false or list_name in words.PROHIBITIONS
        if not is_reversed and our_type != "ungraded" and (described := _take_description(fields)):
            check["description"] = described
        fields.pass_over(*_STATEMENT_KEYS, *_REMARK_KEYS)
        require_all_taken(fields)
    check |= weight
    # `negate: true` on a type that negates says the same thing twice.
    return normalized.negated(check) if (negate or type_negates) != is_false else check


def is_type_by_code(name: Any) -> bool:
    return isinstance(name, str) and _our_type(words.field_name(name))[0] is not None


def _is_about_the_check(fields: Fields, our_type: str | None) -> bool:
    """Say whether `expected` is a yes or a no about the check, and not the value to look for."""
    expected = fields.peek("expected")
    if isinstance(expected, bool):
        return True
    has_value = our_type not in ("equals", "contains") or any(n in fields for n in _VALUE_NAMES)
    return (
        has_value and words.as_number(expected) is None and words.as_boolean(expected) is not None
    )


def _with_type(written: dict[str, Any]) -> dict[str, Any]:
    """Return `{"contains": "x"}`, and the like, with a type and a value."""
    if len(written) == 1:
        [(name, value)] = written.items()
        if is_type_by_code(name):
            return {"type": name} | (value if isinstance(value, dict) else {"value": value})
    return written


def _our_type(kind: str) -> tuple[str | None, bool]:
    """Return the type of check by code that a name stands for, and whether the name negates it."""
    if kind in _PROSE_TYPES:
        return None, False
    if kind in _TYPE_NAMES:
        return _TYPE_NAMES[kind], False
    parts = kind.split("_")
    plain = "_".join(part for part in parts if part not in (*_FILLERS, *_NEGATIONS))
    return _TYPE_NAMES.get(plain), any(part in _NEGATIONS for part in parts)


def _as_code_check(our_type: str, kind: str, fields: Fields, note: _Note) -> NormalizedCheck | None:
    """Return None, with nothing taken, if only the name is that of a check by code."""
    if our_type in ("contains_any", "contains_all"):
        combine = normalized.contains_any if our_type == "contains_any" else normalized.contains_all
        phrases = fields.take_list("values", "value", "phrases")
        case_sensitive = fields.take_flag("case_sensitive", default=True)
        return combine(phrases, case_sensitive=case_sensitive) if phrases else None

    declared = CHECK_CLASSES[our_type].model_fields
    known = {
        field.alias or name: field
        for name, field in declared.items()
        if name not in ("type", "description")
    }
    their_names = {name: _name_in(fields, name, kind) for name in known}
    if any(known[name].is_required() and not theirs for name, theirs in their_names.items()):
        return None
    if our_type == "word_count" and not any(their_names.values()):
        return None
    given = {name: fields.take(theirs) for name, theirs in their_names.items() if theirs}
    texts = [str(given[name]) for name, theirs in their_names.items() if theirs == "text"]
    # In other tools' files, `text` may say what the check is for.
    if our_type in ("contains", "regex") and any(map(_STATEMENT.match, texts)):
        note(f"Checks of type {kind} look for their text itself")
    if "icontains" in kind:
        given["case_sensitive"] = False
    return normalized.check(our_type, **given)


def _take_description(fields: Fields) -> str | None:
    """Take the sentence in which the author says what a check by code is for."""
    for key in ("description", *_STATEMENT_KEYS):
        text = fields.peek(key)
        if isinstance(text, str) and text.strip() and not is_label(text):
            fields.take(key)
            return clip(one_line(text), LONGEST_DESCRIPTION)
    return None


def _name_in(fields: Fields, name: str, kind: str) -> str | None:
    """Return the name under which the object has one of our fields."""
    names = [name, *_OTHER_NAMES.get(name, ())]
    if name == "text" and kind != "ungraded":
        # Beside a phrase, `text` only describes the check. Alone, it may be the phrase.
        is_phrase = kind in ("contains", "not_contains") or kind in CHECK_CLASSES
        names = [*_OTHER_NAMES[name], "text"] if is_phrase else list(_OTHER_NAMES[name])
    elif name == "pattern" and kind == "regex":
        names.append("text")
    return next((each for each in names if each in fields), None)


def _as_expectation(kind: str, fields: Fields, note: _Note) -> NormalizedCheck:
    statement = _take_statement(kind, fields, note)
    if expected := fields.take_text("expected"):
        statement = f"{statement} (expected: {expected})"
    for name, value in (("type", kind), *((n, fields.peek(n)) for n in ("kind", "category"))):
        if _NEGATIVE_TYPE.search(words.field_name(value)) and not _NEGATIVE_WORDS.search(statement):
            raise ValueError(
                f"its {name} {value} may or may not reverse its text. Say so in the text"
            )
    fields.pass_over(*(key for key in _STATEMENT_KEYS if words.as_text(fields.peek(key))))
    fields.pass_over(*(key for key in _REMARK_KEYS if key not in _STATEMENT_KEYS))
    rest = [name.rpartition(".")[2] for name in fields.rest()]
    if kind not in _PROSE_TYPES:
        if rest:
            raise ValueError(f"{unknown_type(kind)} with the option {listed(rest, 5)}")
        note(f"Checks of type {kind} are graded by the judge, from their text")
    for name in pass_over_remarks(fields):
        note(f"The field {name[:60]} of a check is not used")
    require_all_taken(fields)
    return normalized.check("expectation", text=statement)


def _take_statement(kind: str, fields: Fields, note: _Note) -> str:
    """Take all the sentences, as any of them may be what is to be checked. Labels are left."""
    keys = [*_STATEMENT_KEYS, "value", "prompt"] if kind in _PROSE_TYPES else _STATEMENT_KEYS
    written = {key: map(words.as_text, words.as_list(fields.peek(key))) for key in keys}
    texts = {key: text for key in keys if (text := " ".join(filter(None, written[key]))).strip()}
    if not texts:
        if kind not in _PROSE_TYPES:
            raise unknown_type(kind)
        raise ValueError("it has no text. In YAML, quote a statement that holds ': '")
    chosen = [k for k, text in texts.items() if _length(text) > _WORDS_IN_A_LABEL and k != "name"]
    chosen = chosen or [max(texts, key=lambda key: _length(texts[key]))]
    if is_label(texts[chosen[0]]) and kind != "expectation":
        raise ValueError(f"its {chosen[0]} is a label, which the judge cannot grade. Describe it")
    if (first := next(iter(texts))) not in chosen:
        note(f"The {first} of a check is a label, so the judge gets its {chosen[0]}")
    for key in chosen:
        fields.take(key)
    return ": ".join(dict.fromkeys(texts[key] for key in chosen))


def is_label(text: str) -> bool:
    return re.fullmatch(r"[a-z][a-z0-9]*(?:[-_][a-z0-9]+)+", text) is not None


def _length(text: str) -> int:
    """Return a text's length in words, of which an identifier such as `right-units` is one."""
    return len(text.split()) if text.isascii() else len(words_of(text))
