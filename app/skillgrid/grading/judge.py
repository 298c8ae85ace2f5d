"""The judge: one call that reads an answer and gives a verdict."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, BeforeValidator, Field

from skillgrid.attempts.attempt import Attempt
from skillgrid.cases.case import Case
from skillgrid.cases.checks.base import Evaluation
from skillgrid.formats.decoding import as_text
from skillgrid.formats.skill import Skill
from skillgrid.grading.material import JudgeMaterial, file_listing, fit_material
from skillgrid.grading.shown_files import ShownFile
from skillgrid.grading.transcript import read_transcript
from skillgrid.grading.unseen import fault_of_unseen
from skillgrid.kit.terms import Outcome
from skillgrid.kit.text import words_of
from skillgrid.llm.messages import (
    Ask,
    JsonSchema,
    Request,
    list_schema,
    object_schema,
)
from skillgrid.llm.structured import ask_for, structured_request
from skillgrid.prompts import render

# In characters. For less, going to a thread costs more than the work.
_LONGEST_WITHOUT_A_THREAD = 20_000


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


class CheckVerdict(BaseModel):
    """What the judge wrote about one expectation."""

    index: int
    quote: str | None = None
    evidence: str | None = None
    passed: bool
    weak: str | bool | None = None
    unseen: bool | None = None

    def evaluation(self, expectation: str, material: JudgeMaterial, answer: str) -> Evaluation:
        if fault := fault_of_unseen(
            expectation, material.files, passed=self.passed, judge_says=self.unseen
        ):
            return Evaluation.ungraded(fault)
        quote = self._cited_words()
        return Evaluation(
            Outcome.PASSED if self.passed else Outcome.FAILED,
            self.evidence,
            weak=self.weak if self.weak and isinstance(self.weak, str) else None,
            quote=quote,
            quote_found=material.contains_quote(quote, answer) if quote else None,
        )

    def _cited_words(self) -> str | None:
        quote = self.quote
        if self.passed and "quote" not in self.model_fields_set:
            # A judge that leaves the field out may have quoted in its evidence.
            quoted = re.search(r'["“]([^"“”]+)["”]', self.evidence or "")
            quote = quoted[1] if quoted else None
        return quote if quote and words_of(quote) else None


class Verdict(BaseModel):
    """The judge's reply."""

    reasoning: str
    activated: bool | None = None
    adherence: Annotated[float, Field(ge=0, le=10), BeforeValidator(_not_boolean)] | None = None
    waits: bool | None = None
    checks: list[CheckVerdict] = []


class Judgement(NamedTuple):
    """A verdict, with its quotes looked up and a list of what the judge was not shown."""

    verdict: Verdict
    evaluations: list[Evaluation]
    """One for each expectation."""
    left_out: list[str]


@dataclass(frozen=True)
class Rubric:
    """What the judge is asked."""

    activation: bool
    adherence: bool
    expectations: list[str]
    waiting: bool = False
    """Whether the answer stops to ask the user. It may leave that unsaid."""

    def schema(self, *, some_unseen: bool = False) -> JsonSchema:
        check = object_schema(
            index={"type": "integer"},
            quote={"type": ["string", "null"]},
            evidence={"type": "string"},
            **({"unseen": {"type": "boolean"}} if some_unseen else {}),
            passed={"type": "boolean"},
            weak={"type": ["string", "null"]},
        )
        wanted = len(self.expectations)
        return object_schema(
            reasoning={"type": "string"},
            activated={"type": "boolean" if self.activation else ["boolean", "null"]},
            adherence={"type": "number" if self.adherence else ["number", "null"]},
            checks=list_schema(check, wanted, wanted),
            **({"waits": {"type": "boolean"}} if self.waiting else {}),
        )

    def parse(self, found: dict[str, Any]) -> Verdict:
        """Read a verdict, keeping only what was asked. Raise ValueError if some is missing."""
        asked = {
            "reasoning": True,
            "activated": self.activation,
            "adherence": self.adherence,
            "checks": bool(self.expectations),
            "waits": self.waiting,
        }
        verdict = Verdict.model_validate({k: v for k, v in found.items() if asked.get(k)})
        if self.activation and verdict.activated is None:
            raise ValueError("activated is missing")
        if verdict.activated is False:
            verdict.adherence = None
        elif self.adherence and verdict.adherence is None:
            raise ValueError("adherence is missing")
        verdict.checks.sort(key=lambda check: check.index)
        if [check.index for check in verdict.checks] != list(range(len(self.expectations))):
            raise ValueError("checks must have each expectation's index once")
        return verdict


@dataclass(frozen=True)
class Judge:
    """The settings under which one skill's attempts are put to a judge model."""

    skill: Skill
    max_output_tokens: int
    material_chars: int
    in_workspace: bool
    compares_arms: bool

    def material(
        self, rubric: Rubric, case: Case, attempt: Attempt, files: Sequence[ShownFile]
    ) -> JudgeMaterial:
        transcript = read_transcript(case, attempt, self.skill if self.compares_arms else None)
        texts = {}
        if self.in_workspace:
            texts["The files that the assistant wrote"] = file_listing(attempt)
        texts |= {each.file.title: each.text for each in files if each.text is not None}
        texts["The transcript"] = transcript.text
        # Judging expectations alone, it must not be able to tell one arm from another.
        if rubric.adherence:
            for path in attempt.opened_files:
                if text := as_text(self.skill.files[path]):
                    texts[f"The skill's file {path}"] = text
        sought = rubric.expectations or [case.prompt]
        return fit_material(texts, files, transcript.calls_in_brief, sought, self.material_chars)

    def request(
        self, rubric: Rubric, case: Case, attempt: Attempt, material: JudgeMaterial
    ) -> Request:
        values = {
            "rubric": rubric,
            "skill": self.skill,
            "material": material,
            "in_workspace": self.in_workspace,
            "guide": case.expected_output if case.own_checks else None,
            "prompt": case.prompt,
            "answer": attempt.output,
        }
        schema = rubric.schema(some_unseen=bool(material.not_shown))
        request = structured_request("judge", values, schema, self.max_output_tokens)
        return replace(request, images=[url for _, url in material.pictures])

    async def verdict(
        self, ask: Ask, rubric: Rubric, case: Case, attempt: Attempt, files: Sequence[ShownFile]
    ) -> Judgement:
        """Ask the judge about an attempt. Raise CallFailed if it gives no usable verdict."""
        if files or attempt.opened_files or _length_of(attempt) > _LONGEST_WITHOUT_A_THREAD:
            material = await asyncio.to_thread(self.material, rubric, case, attempt, files)
        else:
            material = self.material(rubric, case, attempt, files)
        request = self.request(rubric, case, attempt, material)
        verdict = await ask_for(ask, request, rubric.parse, render("judge", "again"))
        evaluations = [
            check.evaluation(expectation, material, attempt.output)
            for check, expectation in zip(verdict.checks, rubric.expectations, strict=True)
        ]
        return Judgement(verdict, evaluations, [*material.not_shown, *material.left_out])


def _length_of(attempt: Attempt) -> int:
    said = sum(len(turn.content) for turn in attempt.transcript)
    return said + sum(len(call.arguments) for call in attempt.tool_calls)
