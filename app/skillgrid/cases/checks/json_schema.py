"""The check that a text is JSON of a given shape."""

import asyncio
import json
import re
import sys
from asyncio.subprocess import PIPE
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, ConfigDict, Field, JsonValue

from skillgrid.cases.checks.base import AttemptView, BaseCheck, Evaluation
from skillgrid.cases.checks.fields import PathGlob
from skillgrid.cases.checks.texts import evaluate_files_or_answer
from skillgrid.kit.text import clip, one_line
from skillgrid.llm.faults import CallFailed, FaultCode

_VALIDATOR = Path(__file__).parents[1] / "validate_json.py"
_VALIDATOR_SECONDS = 20
_FENCED = re.compile(r"(?s)\s*```\w*\n(.*)```\s*")


def _valid_schema(schema: dict[str, JsonValue]) -> dict[str, JsonValue]:
    import jsonschema  # Slow to load, and seldom needed.

    try:
        jsonschema.validators.validator_for(schema).check_schema(schema)
    except (jsonschema.SchemaError, TypeError, ValueError, AttributeError) as error:
        raise ValueError(f"is not a JSON Schema: {getattr(error, 'message', error)}") from None
    return schema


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
        if self.path is None and (fenced := _FENCED.fullmatch(text)):
            text = fenced[1]
        try:
            request = json.dumps([self.json_schema, json.loads(text)], allow_nan=False)
        except (ValueError, RecursionError) as error:
            return Evaluation.of(False, f"It is not JSON: {error}.")
        flaw = await _run_validator(request)
        return Evaluation.of(flaw is None, flaw or "It fits.")


async def _run_validator(request: str) -> str | None:
    """Return the document's chief flaw, or None. `request` is `[schema, document]` in JSON."""
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", str(_VALIDATOR), stdin=PIPE, stdout=PIPE, stderr=PIPE
    )
    try:
        async with asyncio.timeout(_VALIDATOR_SECONDS):
            stdout, stderr = await process.communicate(request.encode())
    except TimeoutError:
        raise CallFailed(FaultCode.CHECK_TIMEOUT, "A check's schema ran too long.") from None
    finally:
        with suppress(ProcessLookupError):
            process.kill()
    if process.returncode:
        last_line = stderr.decode(errors="replace").strip().rpartition("\n")[2]
        detail = f"A check's schema cannot be used: {clip(one_line(last_line), 200)}"
        raise CallFailed(FaultCode.CHECK_UNRUNNABLE, detail)
    flaw: str | None = json.loads(stdout)
    return flaw
