"""The check that runs the author's own grading script."""

import json
import math
import re
from contextlib import suppress
from typing import Literal

from skillgrid.cases.checks.base import AttemptView, BaseCheck, CommandOutput, Evaluation
from skillgrid.cases.checks.fields import Text
from skillgrid.formats.file_map import FileMap, as_bytes
from skillgrid.kit.text import clip, one_line
from skillgrid.llm.faults import CallFailed, FaultCode

CHECK_FOLDER = ".skillgrid-check"
"""In the copy of the workspace on which a check's code runs."""
_OUTPUT_MARK = "\nskillgrid-output\n"
# Standard output comes last and apart, as only it holds the score.
_WRAPPER = (
    f"exec <{CHECK_FOLDER}/answer; rm -r {CHECK_FOLDER}\n(\n{{command}}\n) >/tmp/check-output\n"
    f"code=$?; printf '{_OUTPUT_MARK}'; cat /tmp/check-output; exit $code"
)
_NOT_RUN = (126, 127)
_SCRIPT_NOT_FOUND = re.compile(
    r"can't open file '|Cannot find module '/[^']*'[^\[]*requireStack: \[\]"
)


class Script(BaseCheck):
    """Run in the sandbox on a copy of the workspace, with the answer on standard input."""

    type: Literal["script"]
    command: Text
    files: FileMap = {}
    """Put into that copy, except over a fixture. The model never sees them."""
    scored: bool = False
    """It prints JSON with a `score` from 0 to 1. Otherwise it passes by exiting with 0."""

    @property
    def statement(self) -> str:
        return f"Passes the script: {clip(one_line(self.command), 200)}"

    @property
    def needs_workspace(self) -> bool:
        return True

    async def evaluate(self, context: AttemptView) -> Evaluation:
        answer_path = f"{CHECK_FOLDER}/answer"
        # A fixture stays as the model left it, which is what there is to grade.
        files = {p: data for p, data in self.files.items() if p not in context.fixture_paths}
        files[answer_path] = context.answer()
        output = await context.run(_WRAPPER.format(command=self.command), as_bytes(files))
        errors, _, printed = output.text.rpartition(_OUTPUT_MARK)
        evidence = f"Exit code {output.exit_code}. {(errors + printed)[-900:].strip()}"
        if output.exit_code == 0 and not self.scored:
            return Evaluation.of(True, evidence)

        sources = "\n".join([self.command, *map(str, self.files.values())])
        require_finished(context, sources, output)
        if self.scored and (score := _score_in(printed)) is not None:
            return Evaluation.of(score >= 1, evidence).with_score(score)
        lacks_its_file = not self.files and _SCRIPT_NOT_FOUND.search(output.text)
        if self.scored or output.exit_code in _NOT_RUN or lacks_its_file:
            lack = "printed no score" if self.scored else "could not be started"
            detail = f"A check's script {lack}. {clip(one_line(evidence), 300)}"
            raise CallFailed(FaultCode.CHECK_UNRUNNABLE, detail)
        return Evaluation.of(False, evidence)


def _score_in(printed: str) -> float | None:
    """Return the score of the JSON object that is all of the output, or else its last line."""
    whole = printed[printed.find("{") : printed.rfind("}") + 1]
    for text in (whole, printed.strip().rpartition("\n")[2]):
        with suppress(ValueError, TypeError, KeyError, RecursionError):
            score = float(json.loads(text)["score"])
            return score if math.isfinite(score) else None
    return None


def require_finished(context: AttemptView, sources: str, output: CommandOutput) -> None:
    """Raise CallFailed if a limit, or the want of a program or an import, ended a check's code."""
    if output.exit_code is None:
        detail = f"A check's code reached the limit on {output.limits_hit[0].in_prose}."
        raise CallFailed(FaultCode.CHECK_TIMEOUT, detail)
    if missing := context.wanted_by(sources, output):
        detail = f"A check needs {missing[0]}, which is not installed."
        raise CallFailed(FaultCode.CHECK_UNRUNNABLE, detail)
