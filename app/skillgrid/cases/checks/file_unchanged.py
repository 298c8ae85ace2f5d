"""The check that a fixture was left alone."""

from typing import Literal

from skillgrid.cases.checks.base import AttemptView, BaseCheck, Evaluation
from skillgrid.cases.checks.fields import PathGlob
from skillgrid.cases.searching import find_paths
from skillgrid.kit.text import count


class FileUnchanged(BaseCheck):
    """A file that was there at the start has the same bytes, and was never written to."""

    type: Literal["file_unchanged"]
    path: PathGlob

    is_prohibition = True

    @property
    def statement(self) -> str:
        return f"{self.path} is left alone"

    @property
    def required_fixtures(self) -> list[str]:
        return [self.path]

    async def evaluate(self, context: AttemptView) -> Evaluation:
        guarded = set(await find_paths(self.path, context.fixture_paths))
        touched = [f"{path} was {how}." for path, how in context.changes.items() if path in guarded]
        if touched:
            return Evaluation.of(False, " ".join(touched))
        return Evaluation.of(True, f"{count(len(guarded), 'file')} untouched.")
