"""The check that a text is JSON of a given shape."""

import json
import marshal
from functools import lru_cache
from typing import Annotated, Literal

from pydantic import AfterValidator, ConfigDict, Field, JsonValue, ValidationInfo

from skillgrid.cases.checks.base import AttemptView, BaseCheck, Evaluation
from skillgrid.cases.checks.fields import PathGlob
from skillgrid.cases.checks.texts import evaluate_files_or_answer
from skillgrid.cases.matching.schema_rules import check_schema, is_quick_to_check
from skillgrid.cases.searching import CHILDREN_AT_ONCE, caps_for, ungraded_on_failure
from skillgrid.kit.capped import CappedPool
from skillgrid.kit.stored import is_stored
from skillgrid.kit.text import clip, one_line, storable

_SCHEMA_SECONDS = 10
_CHILDREN = CappedPool("skillgrid.cases.matching.schema_child", CHILDREN_AT_ONCE)


def _valid_schema(schema: dict[str, JsonValue], info: ValidationInfo) -> dict[str, JsonValue]:
    # One that is too large to check here is checked when it is used, under the caps.
    if not is_stored(info) and is_quick_to_check(schema):
        _check_once(json.dumps(schema))
    return schema


@lru_cache(maxsize=32)
def _check_once(schema_json: str) -> None:
    """A suite's cases often share one schema."""
    check_schema(json.loads(schema_json))


class JsonSchemaCheck(BaseCheck):
    """A file, or else the answer, is JSON that fits the schema."""

    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)

    type: Literal["json_schema"]
    path: PathGlob | None = None
    json_schema: Annotated[
        dict[str, JsonValue], AfterValidator(_valid_schema), Field(alias="schema")
    ]

    @property
    def statement(self) -> str:
        return f"{self.path or 'The answer'} fits the JSON Schema"

    async def evaluate(self, context: AttemptView) -> Evaluation:
        return await evaluate_files_or_answer(context, self.path, self._evaluate_text)

    async def _evaluate_text(self, text: str) -> Evaluation:
        # An answer may put its JSON in a code fence, and a file may not.
        request = {"may_be_fenced": self.path is None}
        with ungraded_on_failure("schema"):
            async with _CHILDREN.borrow() as child:
                data = marshal.dumps((json.dumps(self.json_schema), text))
                reply = json.loads(await child.ask(request, data, caps_for(data, _SCHEMA_SECONDS)))
            if "unusable" in reply:
                raise ValueError(clip(storable(one_line(reply["unusable"])), 200))
        return Evaluation.of(reply["flaw"] is None, reply["flaw"] or "It fits.")
