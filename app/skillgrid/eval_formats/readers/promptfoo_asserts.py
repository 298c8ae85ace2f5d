"""promptfoo's asserts, as checks and labels."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from skillgrid.eval_formats import normalized
from skillgrid.eval_formats import vocabulary as words
from skillgrid.eval_formats.fields import Fields
from skillgrid.eval_formats.graders import Loads, unknown_type
from skillgrid.eval_formats.normalized import NormalizedCheck, check, text_of
from skillgrid.eval_formats.readers.promptfoo_prompts import fill
from skillgrid.eval_formats.source import EvalSource

_JUDGED = ("llm-rubric", "g-eval", "model-graded-closedqa", "agent-rubric")
_RUNNERS_OWN = re.compile(r"\bcontext\W{1,3}(?:get\W{1,2})?(provider\w*|trace|logProbs|metadata)")


@dataclass(frozen=True)
class PromptfooAsserts:
    source: EvalSource
    variables: dict[str, Any]
    is_transformed: bool

    def translate(self, kind: str, fields: Fields) -> Iterator[NormalizedCheck | Loads]:
        fields.pass_over("metric", "provider", "rubric_prompt")
        negate = kind.startswith("not-")
        kind = kind.removeprefix("not-")
        if kind == "skill-used":
            for each in fields.take_list("value"):
                name = fields.item(each, "value").take("name") if isinstance(each, dict) else each
                yield Loads(fill(text_of(name, "skill"), self.variables), fires=not negate)
        elif self.is_transformed:
            raise ValueError("it is for the output of a transform, which is not run here")
        elif kind == "assert-set" and not negate:
            # With a threshold of its own, that is left over and the set is ungraded.
            for inner in (fields.item(each, "assert") for each in fields.take_list("assert")):
                weight = inner.take_number("weight")
                for made in self.translate(inner.take_text("type") or "", inner):
                    if weight is not None and not isinstance(made, Loads):
                        made["weight"] = weight
                    yield made
        else:
            for found in self._checks(kind, fields):
                yield normalized.negated(found) if negate else found

    def _checks(self, kind: str, fields: Fields) -> Iterator[NormalizedCheck]:
        if kind in ("javascript", "python"):
            yield self._code(kind, fields)
            return
        value = self._value(fields.take("value"))
        case_sensitive = not kind.startswith("icontains")
        match kind:
            case "contains" | "icontains":
                yield normalized.contains(value, case_sensitive=case_sensitive)
            case "contains-any" | "icontains-any":
                yield normalized.contains_any(_phrases(value), case_sensitive=case_sensitive)
            case "contains-all" | "icontains-all":
                yield normalized.contains_all(_phrases(value), case_sensitive=case_sensitive)
            case "regex":
                yield normalized.matches(value, syntax="javascript")
            case "starts-with":
                yield normalized.matches(f"^{normalized.literally(value)}")
            case "equals" if isinstance(value, dict | list):
                yield check("json_schema", schema={"const": value})
            case "equals":
                yield check("equals", text=text_of(value, "value"))
            case "is-json":
                yield check("json_schema", schema=value or {})
            case "word-count":
                bounds = value if isinstance(value, dict) else {"min": value, "max": value}
                yield NormalizedCheck(bounds, type="word_count")
            case "latency":
                yield check("wall_time", max_seconds=(fields.take_number("threshold") or 0) / 1000)
            case "trajectory:tool-used":
                yield from map(normalized.tool_call, words.as_list(value))
            case "is-refusal":
                yield normalized.judged("Refuses to do what was asked")
            case "factuality":
                yield normalized.judged(f"Agrees with this: {text_of(value, 'value')}")
            case _ if kind in _JUDGED:
                fields.pass_over("threshold")  # The judge gives a pass or a failure, no score.
                yield from map(normalized.judged, words.as_list(value) or [None])
            case _:
                raise unknown_type(kind)

    def _value(self, written: Any) -> Any:
        if isinstance(written, list):
            return [self._value(each) for each in written]
        if not isinstance(written, str):
            return written
        if not written.startswith("file://"):
            return fill(written, self.variables)
        path = written.removeprefix("file://")
        if path.endswith((".txt", ".md")):
            return self.source.required_text(path).strip()
        if not path.endswith((".json", ".yaml", ".yml")):
            raise ValueError(f"its value comes from the code in {path}")
        if (document := self.source.document(path)) is None:
            raise ValueError(f"{path} did not come with it")
        return document

    def _code(self, language: str, fields: Fields) -> NormalizedCheck:
        code = text_of(fields.take("value"), "code")
        files, text = {}, code
        if code.startswith("file://"):
            path, colon, function = code.removeprefix("file://").partition(":")
            inside = posixpath.normpath(path).replace("../", "")
            if (text := self.source.text(path) or "") == "":
                raise ValueError(f"{path} did not come with it")
            files = self.source.scripts_of(path) | {inside: text}
            code = f"file://{inside}{colon}{function}"
        elif "{{" in code:
            code = fill(code, self.variables)
        if found := _RUNNERS_OWN.search(text):
            raise ValueError(f"its code reads promptfoo's own {found[1]}")
        return check(
            "code",
            language=language,
            code=code,
            files=files,
            context={"vars": self.variables, "config": fields.take("config", default={})},
            threshold=fields.take("threshold"),
        )


def _phrases(value: Any) -> list[Any]:
    return (
        [each.strip() for each in value.split(",")]
        if isinstance(value, str)
        else words.as_list(value)
    )
