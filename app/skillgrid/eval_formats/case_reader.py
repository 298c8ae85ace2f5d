"""One record, read as a case."""

import re
from collections.abc import Callable
from typing import Any

from pydantic import ValidationError

from skillgrid.cases.case import MOST_CHECKS, Case
from skillgrid.eval_formats import normalized
from skillgrid.eval_formats import vocabulary as words
from skillgrid.eval_formats.case_files import take_files
from skillgrid.eval_formats.check_objects import is_label, is_type_by_code
from skillgrid.eval_formats.check_reader import CheckReader, validate_check
from skillgrid.eval_formats.labels import Labels
from skillgrid.eval_formats.leftovers import as_ungraded, is_note
from skillgrid.eval_formats.normalized import NormalizedCheck
from skillgrid.eval_formats.records import Record, Records
from skillgrid.eval_formats.source import EvalSource, text_file_named_by
from skillgrid.kit.text import clip, listed

_REFERENCES = (*words.REFERENCES, *words.LABEL_OR_REFERENCE)
_TYPE_COLUMNS = ("type", "check_type", "assertion_type", "match_type")
_SETUP_STEPS = (
    "setup",
    "setup_script",
    "setup_commands",
    "setup.commands",
    "scaffold",
    "scaffold_script",
)
# Past two hours, a time-out with no unit is as likely to be in milliseconds.
_LONGEST_BARE_TIMEOUT = 7200


class UnusableEntry(Exception):
    """An entry that is no case. `stand_in` keeps a run from passing over what it would check."""

    def __init__(self, cause: str, stand_in: Case | None) -> None:
        super().__init__(cause)
        self.stand_in = stand_in


class CaseReader:
    """A reader that takes each field out as it uses it, so that what is left can be reported."""

    def __init__(
        self, record: Record, records: Records, source: EvalSource, note: Callable[[str], None]
    ) -> None:
        self._place = record.place
        self._fields = dict(record.fields)
        self._records = records
        self._source = source
        self._note = note
        self._lacks: list[NormalizedCheck] = []

    def read(self, labels: Labels, *, refuse_bad_pattern: bool) -> Case:
        """Return the case. Raises UnusableEntry or BadPattern."""
        key = self._key()
        prompt, follow_ups = self._turns()
        reference = self._reference(labels)
        files = take_files(self._fields, self._source, key)
        if files["missing_files"]:
            missing = clip(listed(files["missing_files"], 3), 300)
            self._note(f"The file {missing} did not come with its case")
        for name in _SETUP_STEPS:
            self._lacks += normalized.without_setup(name, self._fields.pop(name, None))
        options = {name: self._fields.pop(name, None) for name in ("advisory", "threshold")}
        case = {
            "key": key,
            "prompt": prompt,
            "follow_ups": follow_ups,
            "user": self._user_facts(),
            "inputs": self._inputs(),
            "max_seconds": self._seconds(),
            "expected_output": reference,
            "tags": self._tags(),
            **files,
            **{name: value for name, value in options.items() if value is not None},
        }
        flaw = None if prompt else "it has no prompt"
        try:
            case["should_trigger"], case["expected_skill"] = labels.read(self._fields)
        except ValueError as error:
            flaw = str(error)
        checks = [
            validate_check(check, refuse_bad_pattern=refuse_bad_pattern)
            for check in self._checks(reference)
        ]
        if not flaw:
            try:
                return Case.model_validate(case | {"checks": checks})
            except ValidationError as error:
                first = error.errors()[0]
                flaw = f"{first['loc'][0] if first['loc'] else 'it'} is wrong: {first['msg']}"
        unknown = (name for name in self._fields if name not in words.KEYS and not is_note(name))
        has_label = case.get("should_trigger") is not None
        says_something = (
            prompt or checks or has_label or reference or any(map(self._fields.get, unknown))
        )
        raise UnusableEntry(flaw, self._stand_in(case, flaw) if says_something else None)

    def _stand_in(self, case: dict[str, Any], flaw: str) -> Case:
        lack = normalized.unreadable_case(f"The case at {self._place}", flaw)
        fields = {
            "key": case["key"],
            "prompt": (case["prompt"] or "").strip() or lack["text"],
            "tags": case["tags"],
        }
        return Case.model_validate(fields | {"checks": [lack]})

    def _checks(self, reference: str | None) -> list[NormalizedCheck]:
        reader = CheckReader(self._source, self._records.passed_over, self._note)
        stated = reader.take_stated(self._fields)
        others = [*reader.take_others(self._fields), *self._lacks, *self._leftovers()]
        others += self._records.unread_at_the_top
        # Only what says more exactly what a good answer is can take the expected output's place.
        if reference and (stated or others) and all(each["type"] == "ungraded" for each in stated):
            stated.insert(0, normalized.check("expectation", text=reference))
        # With one too many, the case is refused. No more need be looked at.
        return (stated + others)[: MOST_CHECKS + 1]

    def _leftovers(self) -> list[NormalizedCheck]:
        found = []
        for name, value in self._fields.items():
            if checks := as_ungraded(name, value):
                found += checks
            elif value not in (None, "", [], {}):
                self._records.passed_over.add(name)
                if value and name not in words.KEYS and not is_note(name):
                    self._note(f"The field {clip(name, 60)} is not used")
        return found

    def _key(self) -> str:
        written = clip((self._text(words.KEYS) or "").strip(), 190)
        # Spreadsheets save the number 7 as 7.0.
        return re.sub(r"\A(\d+)\.0+\Z", r"\1", written)

    def _name_with_text(self, names: tuple[str, ...]) -> str | None:
        return next((n for n in names if (words.as_text(self._fields.get(n)) or "").strip()), None)

    def _text(self, names: tuple[str, ...]) -> str | None:
        name = self._name_with_text(names)
        return words.as_text(self._fields.pop(name)) if name else None

    def _text_or_file(self, names: tuple[str, ...]) -> tuple[str | None, str | None]:
        """Return a field's text, or that of the file that it names. Also say if that is absent."""
        name, written = self._name_with_text(names), self._text(names)
        path = written if name == "prompt_file" else text_file_named_by(written or "")
        if not path:
            return written, None
        if (text := self._source.text(path)) is not None:
            self._note(f"The field {name} names a file, whose text is used")
            return text.strip(), None
        if "/" in path or name == "prompt_file":
            return written, f"{name} names the file {path}, which did not come with it"
        self._note(f"The field {name} may name a file. There is none, so it is used as it is")
        return written, None

    def _turns(self) -> tuple[str | None, list[str]]:
        texts = {name: words.as_text(self._fields.get(name)) for name in words.PROMPTS}
        # One that only names the case, as `task: tea-basic` does, gives way to another.
        names = sorted(
            words.PROMPTS, key=lambda name: name != "prompt" and is_label(texts[name] or "")
        )
        prompt, absent = self._text_or_file(tuple(names))
        if absent:
            self._lacks.append(normalized.unreadable_case("Has its prompt", absent))
        name = next((n for n in words.TURNS if isinstance(self._fields.get(n), list)), None)
        written = self._fields.pop(name) if name else []
        turns = [self._turn(number, turn) for number, turn in enumerate(written, 1)]
        if not prompt and turns:
            prompt = turns.pop(0)
        if prompt and (prefix := self._text(("state_prefix",))):
            prompt = f"{prefix}\n\n{prompt}"
        return prompt, turns

    def _turn(self, number: int, written: Any) -> str:
        """Return what the user says. Only a model may write the other side."""
        turn = self._records.fields(written if isinstance(written, dict) else {"text": written})
        role = turn.take_text("role") or "user"
        text = turn.take_text("content", "user", "message", *words.PROMPTS)
        if role != "user" or not text:
            cause = "one of its turns is not the user's text, and only the model gives the others"
            self._lacks.append(normalized.unreadable_case("Has only the user's turns", cause))
        self._fields |= {f"turns.{number}.{name}": value for name, value in turn.rest().items()}
        return text or role

    def _reference(self, labels: Labels) -> str | None:
        names = tuple(name for name in _REFERENCES if name not in labels.keys)
        self._gather_typed_check(names)
        for name in names:
            if isinstance(self._fields.get(name), list):
                earlier = words.as_list(self._fields.get("expectation"))
                self._fields["expectation"] = earlier + self._fields.pop(name)
        reference, absent = self._text_or_file(names)
        if absent and not any(self._fields.get(name) for name in words.CHECKS):
            self._lacks.append(normalized.ungraded(reference, absent))
        elif absent:
            self._note("The file with a good answer did not come, so the judge goes by the checks")
        return None if absent else reference

    def _gather_typed_check(self, references: tuple[str, ...]) -> None:
        """Make a check of a type and a value that are columns of their own, as in a table."""
        name = next((n for n in _TYPE_COLUMNS if is_type_by_code(self._fields.get(n))), None)
        if name and (value := self._text((*references, "value", "pattern", "expectation"))):
            check = {"type": self._fields.pop(name), "value": value}
            self._fields["checks"] = [*words.as_list(self._fields.get("checks")), check]

    def _user_facts(self) -> str | None:
        """Return `user`, which may be prose, a list of facts, or facts by name."""
        if isinstance(self._fields.get("user"), dict | list):
            return "\n".join(self._list("user", separator=": ")) or None
        return self._text(("user",))

    def _inputs(self) -> Any:
        inputs = self._fields.pop("inputs", None) or {}
        if not isinstance(inputs, dict):
            return inputs
        return {name: words.as_text(value) or value for name, value in inputs.items()}

    def _seconds(self) -> float | None:
        for name in ("max_seconds", "timeout_seconds", "timeout", "timeout_ms"):
            written = self._fields.get(name)
            seconds = words.as_seconds(f"{written}ms" if name == "timeout_ms" else written)
            if not seconds:
                continue
            del self._fields[name]
            if name == "timeout" and (words.as_number(written) or 0) > _LONGEST_BARE_TIMEOUT:
                self._note(
                    f"Is the timeout of {written} in seconds or in milliseconds? It is not used."
                    f" Write {written}s or {written}ms"
                )
                return None
            return seconds
        return None

    def _list(self, name: str, separator: str = ":") -> list[str]:
        value = self._fields.pop(name, None) or []
        if isinstance(value, dict):
            return [f"{key}{separator}{words.as_text(each) or each}" for key, each in value.items()]
        if not isinstance(value, list):
            return words.split_text(str(words.as_text(value)))
        return [words.as_text(each) or str(each) for each in value]

    def _tags(self) -> list[str]:
        tags = [tag for name in words.TAGS for tag in self._list(name)]
        tags += [f"skill:{name}" for name in self._list("skill")]
        return list(dict.fromkeys(tags))
