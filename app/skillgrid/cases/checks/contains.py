"""The search for a phrase, in the answer or in a file."""

from typing import Literal

from skillgrid.cases.checks.base import AttemptView, BaseCheck, Evaluation
from skillgrid.cases.checks.fields import PathGlob, Phrase, TurnNumber
from skillgrid.cases.checks.texts import evaluate_files, evaluate_search


class _PhraseSearch(BaseCheck):
    negate: bool = False
    text: Phrase
    case_sensitive: bool = True

    async def _evaluate_text(self, text: str) -> Evaluation:
        if self.case_sensitive:
            found = self.text in text
        else:
            found = self.text.casefold() in text.casefold()
        return evaluate_search(self.text if found else None, negate=self.negate)


class Contains(_PhraseSearch):
    """The answer holds this text."""

    type: Literal["contains"]
    turn: TurnNumber = None

    @property
    def statement(self) -> str:
        verb = "Does not contain" if self.negate else "Contains"
        return f"{verb}: {self.text}"

    async def evaluate(self, context: AttemptView) -> Evaluation:
        return await self._evaluate_text(context.answer(self.turn))


class FileContains(_PhraseSearch):
    """A file holds this text. Negated, the file must still exist."""

    type: Literal["file_contains"]
    path: PathGlob

    @property
    def statement(self) -> str:
        verb = "does not contain" if self.negate else "contains"
        return f"{self.path} {verb}: {self.text}"

    async def evaluate(self, context: AttemptView) -> Evaluation:
        return await evaluate_files(
            context, self.path, self._evaluate_text, all_must_pass=self.negate
        )
