"""The check on a text's length in words."""

import asyncio
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from skillgrid.cases.checks.base import AttemptView, BaseCheck, Evaluation
from skillgrid.cases.checks.fields import PathGlob
from skillgrid.cases.checks.texts import evaluate_files_or_answer
from skillgrid.kit.text import count

_LONGEST_IN_LOOP = 20_000


def _count_words(text: str) -> int:
    # A bullet or a dash that stands alone is no word.
    return sum(1 for word in text.split() if any(map(str.isalnum, word)))


class WordCount(BaseCheck):
    """Of a file, or else of the answer."""

    type: Literal["word_count"]
    path: PathGlob | None = None
    min: Annotated[int, Field(ge=0)] = 0
    max: Annotated[int, Field(ge=0)] | None = None

    @model_validator(mode="after")
    def _can_fail_and_pass(self) -> Self:
        always_passes = self.min == 0 and self.max is None
        always_fails = self.max is not None and self.min > self.max
        if always_passes or always_fails:
            raise ValueError("give a min, a max, or both in order")
        return self

    @property
    def statement(self) -> str:
        bounds = f"{self.min} or more" if self.max is None else f"{self.min} to {self.max}"
        return f"{self.path or 'The answer'} has {bounds} words"

    async def evaluate(self, context: AttemptView) -> Evaluation:
        return await evaluate_files_or_answer(context, self.path, self._evaluate_text)

    async def _evaluate_text(self, text: str) -> Evaluation:
        is_long = len(text) > _LONGEST_IN_LOOP
        words = await asyncio.to_thread(_count_words, text) if is_long else _count_words(text)
        fits = words >= self.min and (self.max is None or words <= self.max)
        return Evaluation.of(fits, f"{count(words, 'word')}.")
