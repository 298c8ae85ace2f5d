"""A record's checks. Whatever cannot be read stays, as an ungraded check with its cause."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

from pydantic import TypeAdapter, ValidationError

from skillgrid.cases.case import MOST_CHECKS
from skillgrid.cases.checks import Check
from skillgrid.cases.checks.base import LONGEST_DESCRIPTION
from skillgrid.eval_formats import normalized
from skillgrid.eval_formats import vocabulary as words
from skillgrid.eval_formats.check_lists import checks_by_name, holds_checks
from skillgrid.eval_formats.check_objects import is_label, read_check_object
from skillgrid.eval_formats.normalized import NormalizedCheck
from skillgrid.eval_formats.source import EvalSource, text_file_named_by
from skillgrid.kit.text import clip, one_line

_CHECK: TypeAdapter[Check] = TypeAdapter(Check)
_TEXT_FIELDS = ("text", "pattern", "path", "command")
_SEARCHES_FOR_TEXT = ("contains", "equals", "file_contains")
_FORBIDS_ALREADY = re.compile(
    r"(?i)(?:(?:the )?\w+ )?(?:(?:does|do|must|should|is) not|doesn't|don't|never)\b"
)


class BadPattern(Exception):
    """A check whose regular expression cannot be read."""


class CheckReader:
    def __init__(
        self, source: EvalSource, passed_over: set[str], note: Callable[[str], None]
    ) -> None:
        self._source = source
        self._passed_over = passed_over
        self._note = note

    def take_stated(self, fields: dict[str, Any]) -> list[NormalizedCheck]:
        """Take out of a record's fields the checks that say what a good answer is."""
        return list(self._take(fields, words.CHECKS))

    def take_others(self, fields: dict[str, Any]) -> Iterator[NormalizedCheck]:
        """Take out its prohibitions, and its lists of phrases, tools and the like."""
        yield from self._take(fields, words.PROHIBITIONS)
        for name in list(filter(holds_checks, fields)):
            values = words.as_list(fields.pop(name))
            try:
                yield from checks_by_name(name, values) if values else []
            except ValueError as flaw:
                yield normalized.ungraded({name: values}, str(flaw))

    def _take(self, fields: dict[str, Any], names: Sequence[str]) -> Iterator[NormalizedCheck]:
        for name in names:
            entries = (
                e for e in words.as_list(fields.pop(name, None)) if e is not None and str(e).strip()
            )
            for entry in islice(entries, MOST_CHECKS + 1):
                try:
                    yield self._read(name, entry)
                except ValueError as flaw:
                    yield normalized.ungraded(entry, str(flaw))

    def _read(self, name: str, entry: Any) -> NormalizedCheck:
        if isinstance(entry, NormalizedCheck):
            return entry
        if isinstance(entry, dict):
            check = read_check_object(entry, name, self._passed_over, self._note)
            if check["type"] == "script" and "files" not in check:
                check["files"] = self._source.scripts_of(str(check["command"]))
        elif isinstance(entry, bool):
            raise ValueError(f"{name} holds a yes or a no, and no statement")
        else:
            check = normalized.check("expectation", text=self._statement(name, entry))
        return self._forbidden(name, check) if name in words.PROHIBITIONS else check

    def _statement(self, name: str, entry: Any) -> str:
        statement = normalized.text_of(entry, "statement")
        path = text_file_named_by(statement)
        if path and path.endswith((".py", ".js", ".ts", ".sh")):
            raise ValueError(f"{name} names the script {path}. Make a `script` check of it")
        text = self._source.text(path) if path else None
        if text is not None:
            self._note(f"The field {name} names a file, whose text is used")
            return text.strip()
        if path and "/" in path:
            raise ValueError(f"{name} names the file {path}, which did not come with it")
        # In the singular, it is the answer that is expected, which may well be such a word.
        if is_label(statement) and name not in ("expectation", "must_not"):
            raise ValueError(f"{name} holds a label, which the judge cannot grade. Describe it")
        return statement

    def _forbidden(self, name: str, check: NormalizedCheck) -> NormalizedCheck:
        is_prose = check["type"] == "expectation"
        if _FORBIDS_ALREADY.match(check["text"]) if is_prose else check.get("negate") is True:
            self._note(f"A check under {name} is a prohibition already, and is used as it is")
            return check
        if not is_prose:
            return normalized.negated(check)
        return NormalizedCheck(check, text=f"The answer must not do this: {check['text']}")


def _without_echo(check: Check) -> Check:
    """Drop a description that is only the statement, which an export writes for other tools."""
    is_echo = check.description == clip(one_line(check.statement), LONGEST_DESCRIPTION)
    return check.model_copy(update={"description": None}) if is_echo else check


def validate_check(check: NormalizedCheck, *, refuse_bad_pattern: bool) -> Check:
    """Return the check, or an ungraded one that says what is wrong with it."""
    texts = {key: words.as_text(check[key]) or check[key] for key in _TEXT_FIELDS if key in check}
    if isinstance(check.get("text"), bool) and check["type"] in _SEARCHES_FOR_TEXT:
        texts["case_sensitive"] = False  # YAML does not keep whether it was `True` or `true`.
    try:
        return _without_echo(_CHECK.validate_python(check | texts))
    except ValidationError as error:
        flaw = error.errors()[0]
        field = flaw["loc"][-1]
        why = flaw["msg"].removeprefix("Value error, ")
        if refuse_bad_pattern and flaw["loc"][1:] == ("pattern",) and check["pattern"]:
            raise BadPattern(f"the pattern {clip(repr(flaw['input']), 100)} {why}") from None
        cause = why if field == check["type"] else f"its {field} is wrong: {why}"
        return _CHECK.validate_python(normalized.ungraded(check, cause))
