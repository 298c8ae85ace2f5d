"""The checks that a path is in the workspace, or is not."""

from typing import Literal

from skillgrid.cases.checks.base import AttemptView, BaseCheck, Evaluation
from skillgrid.cases.checks.fields import PathGlob
from skillgrid.cases.searching import find_paths


class FileExists(BaseCheck):
    type: Literal["file_exists"]
    path: PathGlob

    @property
    def statement(self) -> str:
        return f"{self.path} exists"

    async def evaluate(self, context: AttemptView) -> Evaluation:
        found = await find_paths(self.path, context.reachable_paths)
        return Evaluation.of(bool(found), _evidence(found))


class FileAbsent(BaseCheck):
    type: Literal["file_absent"]
    path: PathGlob

    @property
    def statement(self) -> str:
        return f"{self.path} does not exist"

    async def evaluate(self, context: AttemptView) -> Evaluation:
        # A link that leads nowhere fails both checks: it is not the file, nor is it nothing.
        found = await find_paths(self.path, context.paths)
        return Evaluation.of(not found, _evidence(found))


def _evidence(found: list[str]) -> str:
    return f"Found: {', '.join(found)}" if found else "Not found."
