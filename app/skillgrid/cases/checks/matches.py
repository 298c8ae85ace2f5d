"""The search for a regular expression, in the answer or in a file."""

from typing import Literal

from skillgrid.cases.checks.base import AttemptView, BaseCheck, Evaluation
from skillgrid.cases.checks.fields import PathGlob, PatternText, TurnNumber
from skillgrid.cases.checks.pattern_words import pattern_in_words
from skillgrid.cases.checks.texts import evaluate_files, evaluate_search
from skillgrid.cases.patterns import Syntax
from skillgrid.cases.searching import first_match


class PatternSearch(BaseCheck):
    negate: bool = False
    syntax: Syntax = "python"
    pattern: PatternText

    async def _evaluate_text(self, text: str) -> Evaluation:
        found = await first_match(self.pattern, [text], self.syntax)
        return evaluate_search(found, negate=self.negate)


class Regex(PatternSearch):
    """The pattern matches somewhere in the answer."""

    type: Literal["regex"]
    turn: TurnNumber = None

    @property
    def statement(self) -> str:
        verb = "Does not match" if self.negate else "Matches"
        return f"{verb}: {self.pattern}"

    @property
    def meaning(self) -> str:
        return f"The answer {pattern_in_words(self.pattern, negate=self.negate)}"

    async def evaluate(self, context: AttemptView) -> Evaluation:
        return await self._evaluate_text(context.answer(self.turn))


class FileMatches(PatternSearch):
    """The pattern matches somewhere in a file. Negated, the file must still exist."""

    type: Literal["file_matches"]
    path: PathGlob

    @property
    def statement(self) -> str:
        verb = "does not match" if self.negate else "matches"
        return f"{self.path} {verb}: {self.pattern}"

    @property
    def meaning(self) -> str:
        return f"{self.path} {pattern_in_words(self.pattern, negate=self.negate)}"

    async def evaluate(self, context: AttemptView) -> Evaluation:
        return await evaluate_files(
            context, self.path, self._evaluate_text, all_must_pass=self.negate
        )
