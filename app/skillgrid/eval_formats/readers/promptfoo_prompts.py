"""promptfoo's prompts: templates, filled from a test's variables."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self

from skillgrid.eval_formats import normalized
from skillgrid.eval_formats import vocabulary as words
from skillgrid.eval_formats.normalized import NormalizedCheck
from skillgrid.eval_formats.records import Records
from skillgrid.eval_formats.source import EvalSource, text_file_named_by
from skillgrid.formats.archive import check_size
from skillgrid.formats.plain_yaml import MOST_VALUES
from skillgrid.kit.json_size import has_more_values
from skillgrid.kit.text import clip, listed, map_strings, storable

_VARIABLE = re.compile(r"\{\{-?\s*(\w+)\s*(?:\|\s*(?:safe|trim)\s*)*-?\}\}")
_RAW = re.compile(r"(?s)\{%-?\s*raw\s*-?%\}(.*?)(?:\{%-?\s*endraw\s*-?%\}|\Z)")
_SKILL_FILE = re.compile(r"(?:\{\{\s*)?file://\S{0,500}SKILL\.md(?:\s*\}\})?")
_REQUEST_NAMES = (
    *(name for name in words.PROMPTS if name != "prompt_file"),
    "message",
    "instruction",
    "scenario",
)


def fill(template: str, values: dict[str, Any]) -> str:
    """Return a template with its variables filled in. Raises ValueError if it needs more."""
    parts = _RAW.split(template)
    size = 0

    def value_of(variable: re.Match[str]) -> str:
        nonlocal size
        if variable[1] not in values:
            raise ValueError(f"its template has no value for {variable[1]}")
        value = values[variable[1]]
        text = words.as_text(value)
        text = json.dumps(value, ensure_ascii=False) if text is None else text
        size += len(text)
        check_size(1, size)
        return text

    for at in range(0, len(parts), 2):
        if logic := re.search(r"\{[{%].{0,40}", _VARIABLE.sub("", parts[at])):
            raise ValueError(f"its template has more than variables, at {logic[0]}")
        parts[at] = _VARIABLE.sub(value_of, parts[at])
    return "".join(parts)


def skills_in(variables: dict[str, Any]) -> list[str]:
    """Return the folders of the skills whose files the variables name."""
    found = (re.search(r"([\w-]+)/SKILL\.md\Z", str(value)[-300:]) for value in variables.values())
    return [each[1] for each in found if each]


@dataclass(frozen=True)
class Prompts:
    records: Records
    source: EvalSource
    templates: list[str] = field(default_factory=list)
    """Empty if the config has none that can be read."""
    flaws: list[str] = field(default_factory=list)
    """Why no request can be made of some of its prompts."""

    @classmethod
    def of(cls, written: Any, records: Records, source: EvalSource) -> Self:
        prompts = cls(records, source)
        for entry in list(written) if isinstance(written, dict) else words.as_list(written):
            fields = words.as_map(entry)
            text = str(fields.get("raw") or fields.get("id") or entry)
            if text.startswith("file://") or text_file_named_by(text):
                for path in source.glob(text.removeprefix("file://")):
                    prompts._add_file(path)
            else:
                prompts._add(text)
        return prompts

    def _add_file(self, path: str) -> None:
        if path.endswith("SKILL.md") or not path.endswith((".txt", ".md", ".j2", ".json")):
            self.records.warn(f"The prompt {clip(path, 200)} is code or a skill, and is not sent.")
        elif (text := self.source.text(path)) is None:
            self.flaws.append(f"the prompt {path} did not come with it")
        else:
            for template in re.split(r"(?m)^---\s*$", text) if path.endswith(".txt") else [text]:
                self._add(template)

    def _add(self, template: str) -> None:
        """Add a template without the skill's own text, and of a chat only the user's message."""
        with suppress(ValueError, RecursionError):
            is_small = not has_more_values(template, MOST_VALUES)
            match map_strings(json.loads(template), storable) if is_small else None:
                case [{"role": "system"}, {"role": "user", "content": str(template)}]:
                    self.records.warn(
                        "A prompt's system message is not sent. The skill is, instead."
                    )
                case [{"role": "user", "content": str(template)}]:
                    pass
                case [{"role": _}, *_]:
                    self.flaws.append("its prompt is a chat with more than the user's request")
                    return
        if request := _SKILL_FILE.sub("", template).strip():
            self.templates.append(request)

    def loaded(self, variables: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
        """Return the variables with the text of the files that they name, and those not found."""
        values, absent = dict(variables), []
        for name, value in variables.items():
            if not isinstance(value, str):
                continue
            if not value.startswith("file://"):
                with suppress(ValueError):  # Braces in a request are most often its own text.
                    values[name] = fill(value, values)
                continue
            if _SKILL_FILE.fullmatch(value):
                # In the request, it would reach the baseline too.
                self.records.warn(f"The variable {name} holds a skill, which is loaded instead.")
                values[name] = ""
                continue
            path = value.removeprefix("file://")
            text = self.source.text(path)
            values[name] = value if text is None else text
            if text is None:
                absent.append(path)
        return values, absent

    def filled(self, values: dict[str, Any]) -> Iterator[tuple[str, list[NormalizedCheck]]]:
        """Yield each different request, with a stand-in for the case if it cannot be made."""
        requests: dict[str, list[NormalizedCheck]] = {}
        flaws = list(self.flaws)
        for template in self.templates or ([] if flaws else [""]):
            try:
                requests[fill(template or self._sole_variable(values), values).strip()] = []
            except ValueError as flaw:
                flaws.append(str(flaw))
        if flaws:
            stand_in = clip(json.dumps(values, ensure_ascii=False), 2000)
            requests[stand_in] = [normalized.unreadable_case("Has its prompt", flaws[0])]
        yield from requests.items()

    def _sole_variable(self, values: dict[str, Any]) -> str:
        """Return a template of the one variable that is the request. Raises ValueError."""
        names = {self.source.field_name(name): name for name in values}
        known = [names[name] for name in _REQUEST_NAMES if name in names]
        if not known and len(values) == 1 and "prompt_file" not in values:
            known = list(values)
        if not known:
            raise ValueError(
                f"it has no template, and its variables are {listed(values, 8) or 'none'}. Say"
                " which is the request, by mapping NAME=prompt (in the terminal, with --map)"
            )
        request = known[0]
        self.records.passed_over.update(f"vars.{name}" for name in values if name != request)
        if len(values) > 1:
            self.records.warn(f"With no template, the request is the variable {request} alone.")
        return f"{{{{{request}}}}}"
