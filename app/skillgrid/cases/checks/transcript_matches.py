"""The search for a regular expression in more than the answer."""

from typing import Literal

from skillgrid.cases.checks.base import AttemptView, Evaluation
from skillgrid.cases.checks.matches import PatternSearch
from skillgrid.cases.checks.pattern_words import pattern_in_words
from skillgrid.cases.checks.texts import evaluate_search
from skillgrid.cases.searching import first_match

_SUBJECTS = {
    "replies": "A reply",
    "everything": "The transcript",
    "created_paths": "The list of new files",
}


class TranscriptMatches(PatternSearch):
    """The pattern matches somewhere in what the trial said or did."""

    type: Literal["transcript_matches"]
    of: Literal["replies", "everything", "created_paths"] = "replies"
    """The model's replies; those and its tools' calls and results; or its new files' paths."""

    @property
    def statement(self) -> str:
        verb = "never matches" if self.negate else "matches"
        return f"{_SUBJECTS[self.of]} {verb}: {self.pattern}"

    @property
    def meaning(self) -> str:
        if self.negate and self.of == "replies":
            return f"No reply {pattern_in_words(self.pattern)}"
        return f"{_SUBJECTS[self.of]} {pattern_in_words(self.pattern, negate=self.negate)}"

    @property
    def needs_workspace(self) -> bool:
        return self.of == "created_paths"

    async def evaluate(self, context: AttemptView) -> Evaluation:
        found = await first_match(self.pattern, self._texts(context), self.syntax)
        return evaluate_search(found, negate=self.negate)

    def _texts(self, context: AttemptView) -> list[str]:
        if self.of == "created_paths":
            created = (
                path for path in context.file_paths if context.changes.get(path) == "created"
            )
            return ["\n".join(created)]
        if self.of == "replies":
            return list(context.replies)
        calls = (f"{call.name} {call.arguments}" for call in context.tool_calls)
        return [*context.replies, *calls, *context.tool_results]
