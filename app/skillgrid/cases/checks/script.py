"""The check that runs the author's own grading script."""

import re
from typing import Literal

from skillgrid.cases.checks.base import AttemptView, BaseCheck, CommandOutput, Evaluation
from skillgrid.cases.checks.fields import Text
from skillgrid.formats.file_map import FileMap, as_bytes
from skillgrid.kit.text import clip, one_line
from skillgrid.llm.faults import CallFailed, FaultCode
from skillgrid.llm.structured import json_objects

CHECK_FOLDER = ".skillgrid-check"
"""In the copy of the workspace on which a check's code runs."""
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
        output = await context.run(
            f"exec <{answer_path}; rm -r {CHECK_FOLDER}\n{self.command}",
            as_bytes(files) | {answer_path: context.answer().encode()},
        )
        evidence = f"Exit code {output.exit_code}. {output.text[-900:].strip()}"
        if output.exit_code == 0 and not self.scored:
            return Evaluation.of(True, evidence)

        sources = "\n".join([self.command, *map(str, self.files.values())])
        await require_finished(context, sources, output)
        if not self.scored:
            return Evaluation.of(False, evidence)
        scores = [each["score"] for each in json_objects(output.text) if "score" in each]
        if not scores or not isinstance(scores[0], int | float):
            detail = f"A check's script printed no score. {clip(one_line(evidence), 300)}"
            raise CallFailed(FaultCode.CHECK_UNRUNNABLE, detail)
        return Evaluation.scored(scores[0], evidence)


async def require_finished(context: AttemptView, sources: str, output: CommandOutput) -> None:
    """Raise CallFailed if a limit, or the want of a program or an import, ended a check's code."""
    if output.exit_code is None:
        detail = f"A check's code reached the limit on {output.limits_hit[0]}."
        raise CallFailed(FaultCode.CHECK_TIMEOUT, detail)
    if missing := context.wanted_by(sources, output):
        detail = f"A check needs {missing[0]}, which is not installed."
        raise CallFailed(FaultCode.CHECK_UNRUNNABLE, detail)
    if output.exit_code in _NOT_RUN or _SCRIPT_NOT_FOUND.search(output.text):
        detail = f"A check's code could not be started: {clip(one_line(output.text), 200)}"
        raise CallFailed(FaultCode.CHECK_UNRUNNABLE, detail)
