"""The check that is a piece of Python or JavaScript."""

import json
import math
from importlib.resources import files
from typing import Any, Literal

from pydantic import JsonValue

from skillgrid.cases.checks.base import AttemptView, BaseCheck, Evaluation
from skillgrid.cases.checks.fields import Text
from skillgrid.cases.checks.script import CHECK_FOLDER, require_finished
from skillgrid.cases.tool_names import TOOLS, usual_name
from skillgrid.formats.file_map import FileMap, as_bytes
from skillgrid.kit.text import clip, one_line
from skillgrid.llm.faults import CallFailed, FaultCode

_RUNNERS = {"python": ("python3", "run_check.py"), "javascript": ("node", "run_check.cjs")}
_VERDICT_MARK = "\nskillgrid-verdict "


class Code(BaseCheck):
    """Run in the sandbox. It has `output` and `context`, and gives a boolean or a score."""

    type: Literal["code"]
    language: Literal["python", "javascript"]
    code: Text
    """An expression, a function's body, or `file://path` or `file://path:function` in `files`."""
    files: FileMap = {}
    context: dict[str, JsonValue] = {}
    """Given to the code as `context`."""
    threshold: float | None = None
    """The least score that passes. By default, any above 0."""
    negate: bool = False

    @property
    def statement(self) -> str:
        return f"{'Is false' if self.negate else 'Holds'}: {clip(one_line(self.code), 300)}"

    @property
    def needs_workspace(self) -> bool:
        return True

    async def evaluate(self, context: AttemptView) -> Evaluation:
        program, runner = _RUNNERS[self.language]
        given = {
            "code": self.code,
            "context": self.context,
            "output": context.answer(),
            "tool_calls": [c.name for c in context.tool_calls if usual_name(c.name) in TOOLS],
            "duration_ms": round(sum(context.turn_seconds) * 1000),
        }
        own_files = {f"files/{path}": data for path, data in as_bytes(self.files).items()} | {
            runner: files("skillgrid.cases").joinpath("runners", runner).read_bytes(),
            "given.json": json.dumps(given).encode(),
        }
        command = f"{program} {CHECK_FOLDER}/{runner}"
        output = await context.run(
            command, {f"{CHECK_FOLDER}/{path}": data for path, data in own_files.items()}
        )
        _, marked, verdict = output.text.rpartition(_VERDICT_MARK)
        if output.exit_code != 0 or not marked:
            sources = "\n".join([command, self.code, *map(str, self.files.values())])
            require_finished(context, sources, output)
            detail = f"A check's code broke: {clip(one_line(output.text[-300:]), 300)}"
            raise CallFailed(FaultCode.CHECK_UNRUNNABLE, detail)
        return self._evaluation(verdict.partition("\n")[0])

    def _evaluation(self, verdict: str) -> Evaluation:
        evidence = f"It gave {verdict}"
        try:
            result = json.loads(verdict)
        except ValueError:
            result = None
        fields: dict[str, Any] = (
            result if isinstance(result, dict) else {"pass": result, "score": result}
        )
        if fields.get("raised"):
            return Evaluation.of(False, evidence)
        passed = fields.get("pass", fields.get("pass_"))
        score: Any = fields.get("score")
        has_score = isinstance(score, int | float) and math.isfinite(score)
        if has_score and not isinstance(passed, bool):
            passed = score > 0 if self.threshold is None else score >= self.threshold
        if not isinstance(passed, bool):
            detail = f"A check's code gave neither a boolean nor a score: {clip(verdict, 200)}"
            raise CallFailed(FaultCode.CHECK_UNRUNNABLE, detail)
        evaluation = Evaluation.of(passed != self.negate, evidence)
        if not has_score or isinstance(score, bool):
            return evaluation
        return evaluation.with_score(1 - score if self.negate else score)
