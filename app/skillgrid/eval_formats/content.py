"""An eval file's text, parsed once as JSON or YAML for all the formats to look at."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

import yaml

from skillgrid.eval_formats import vocabulary as words
from skillgrid.eval_formats.no_break_spaces import parse_copied_yaml
from skillgrid.eval_formats.records import unreadable
from skillgrid.formats.plain_yaml import MOST_VALUES, WrittenFloat
from skillgrid.kit.json_size import has_more_values
from skillgrid.kit.problems import Invalid
from skillgrid.kit.text import duplicates, map_strings, storable

_MOST_NAMED = 5
# Readers split a text into lines, and each takes some 60 bytes however short it is.
_MOST_LINES = 500_000
_NOT_SPACE = re.compile(r"\S")
_YAML_IN_BRACES = re.compile(r"[\s\[]*+\{\s*+\w++:\s")
_EVAL_KEYS = (*words.PROMPTS, "graders", "assert", "tasks", "tests", "cases")
_LOOKS_LIKE_YAML = re.compile(rf"^[ \t\xa0-]*+(?:{'|'.join(_EVAL_KEYS)}):", re.MULTILINE)


@dataclass(frozen=True)
class EvalContent:
    text: str
    document: Any = None
    """The text as JSON or YAML, if it is either. JSON Lines give a list."""
    document_warnings: list[str] = field(default_factory=list)
    yaml_problem: Invalid | None = None
    """Why it is broken as YAML. That matters only if no format recognises the text."""


def parse_content(text: str) -> EvalContent:
    """Parse an eval file's text. Raises Invalid for broken JSON, and for too many lines."""
    if text.count("\n") > _MOST_LINES:
        raise unreadable(f"It has over {_MOST_LINES:,} lines. Split it.")
    text = _without_comments_above_json(_without_fence(text))
    is_json = looks_like_json(text) and not _YAML_IN_BRACES.match(text)
    return _parse_json(text) if is_json else _parse_yaml(text)


def looks_like_json(text: str) -> bool:
    return bool(re.match(r"""\s*+(?:\[\s*+(?:[{"'\]\[/]|\Z)|\{)""", text))


def _without_fence(text: str) -> str:
    """Blank a code fence around the whole text, so that line numbers stay."""
    # Not parsed as Markdown, which would end it at the first fence inside a prompt.
    fenced = re.fullmatch(r"(\s*+)```\w*(\n.*\n)```\s*+", text, re.DOTALL)
    return fenced[1] + fenced[2] if fenced else text


def _without_comments_above_json(text: str) -> str:
    """Blank the comments, so that line numbers stay."""
    comments = re.match(r"(?:(?://|#).*\n|\n)*+(?=[\[{])", text)
    if not comments:
        return text
    blank_lines = "\n" * comments[0].count("\n")
    return blank_lines + text[comments.end() :]


def _parse_json(text: str) -> EvalContent:
    """Parse one document, or several in a row as JSON Lines has them."""
    too_large = unreadable(f"It has over {MOST_VALUES:,} keys and values. Split it.")
    if has_more_values(text, MOST_VALUES):
        raise too_large
    repeated: list[str] = []

    def as_map(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        repeated.extend(duplicates(key for key, _ in pairs))
        return dict(pairs)

    decoder = json.JSONDecoder(strict=False, object_pairs_hook=as_map, parse_float=WrittenFloat)
    documents = []
    position = 0
    try:
        while start := _NOT_SPACE.search(text, position):
            document, position = decoder.raw_decode(text, start.start())
            documents.append(map_strings(document, storable))
            if len(documents) > MOST_VALUES:
                raise too_large
    except json.JSONDecodeError as error:
        flaw = error.msg.removesuffix(" at")
        raise unreadable(f"It is not valid JSON: {flaw} at line {error.lineno}.") from None
    except (RecursionError, ValueError):
        raise unreadable("Its JSON is nested too deeply, or holds too long a number.") from None
    document = documents[0] if len(documents) == 1 else documents
    return EvalContent(text, document, _repeat_warnings(repeated))


def _parse_yaml(text: str) -> EvalContent:
    try:
        parsed = parse_copied_yaml(text)
        document = parsed.json_value()
    except Invalid as problem:
        return EvalContent(text, yaml_problem=problem)
    except (yaml.YAMLError, ValueError) as error:
        if not _LOOKS_LIKE_YAML.search(text):
            return EvalContent(text)
        detail = f"It is not valid YAML: {_yaml_flaw(text, error)}"
        return EvalContent(text, yaml_problem=unreadable(detail))
    warnings = _repeat_warnings(parsed.repeated_keys())
    if lines := parsed.lines_cut_by_comments():
        places = ", ".join(map(str, lines[:_MOST_NAMED]))
        warnings.append(
            f"YAML reads ' #' as a comment, which cuts a value short (line {places}). Quote it."
        )
    return EvalContent(text, document, warnings)


def _repeat_warnings(keys: list[str]) -> list[str]:
    names = storable(", ".join(list(dict.fromkeys(keys))[:_MOST_NAMED]))
    if not names:
        return []
    return [f"These keys stand twice in one entry, and only the last value is read: {names}."]


def _yaml_flaw(text: str, error: Exception) -> str:
    if not isinstance(error, yaml.MarkedYAMLError) or not error.problem_mark:
        return "it holds a character that YAML does not allow."
    number = error.problem_mark.line + 1
    problem = str(error.problem)
    if re.match("[ \xa0]*\t", "".join(text.split("\n")[number - 1 : number])):
        return f"line {number} is indented with a tab. Use spaces."
    if problem == "but found another document":
        return f"a second document starts at line {number}. Put all cases in one."
    if problem.startswith("found undefined alias"):
        return f"found undefined alias at line {number}."
    if "mapping values" in problem:
        return f"{problem} at line {number}. Quote values that hold ': ', and check the indent."
    return f"{problem} at line {number}."
