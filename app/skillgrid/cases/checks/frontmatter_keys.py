"""The check on the keys of a text's YAML frontmatter."""

import asyncio
from typing import Annotated, Literal

from pydantic import Field

from skillgrid.cases.checks.base import AttemptView, BaseCheck, Evaluation
from skillgrid.cases.checks.fields import PathGlob, Text
from skillgrid.cases.checks.texts import evaluate_files_or_answer
from skillgrid.formats.frontmatter import read_document
from skillgrid.kit.problems import Invalid

_NO_FRONTMATTER = Evaluation.of(False, "There is no valid frontmatter.")


class FrontmatterKeys(BaseCheck):
    """A file, or else the answer, has YAML frontmatter with these keys."""

    type: Literal["frontmatter_keys"]
    path: PathGlob | None = None
    keys: Annotated[list[Text], Field(min_length=1, max_length=100)]

    @property
    def statement(self) -> str:
        return f"{self.path or 'The answer'} has the frontmatter keys {', '.join(self.keys)}"

    async def evaluate(self, context: AttemptView) -> Evaluation:
        return await evaluate_files_or_answer(context, self.path, self._evaluate_text)

    async def _evaluate_text(self, text: str) -> Evaluation:
        try:
            document = await asyncio.to_thread(read_document, text)
        except Invalid:
            return _NO_FRONTMATTER
        if not document.has_frontmatter or document.invalid_line:
            return _NO_FRONTMATTER
        missing = [key for key in self.keys if key not in document.fields]
        if missing:
            return Evaluation.of(False, f"Missing: {', '.join(missing)}.")
        return Evaluation.of(True, "All there.")
