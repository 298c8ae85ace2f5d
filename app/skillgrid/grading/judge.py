"""The judge: one call that reads an answer and gives a verdict."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field

from skillgrid.attempts.attempt import Attempt
from skillgrid.formats.file_map import readable
from skillgrid.formats.skill import Skill
from skillgrid.llm.messages import (
    Ask,
    JsonSchema,
    Request,
    list_schema,
    object_schema,
)
from skillgrid.llm.structured import ask_for, structured_request
from skillgrid.prompts import render
from skillgrid.suites.cases import Case


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


class CheckVerdict(BaseModel):
    index: int
    evidence: str | None = None
    passed: bool
    weak: str | bool | None = None


class Verdict(BaseModel):
    reasoning: str
    activated: bool | None = None
    adherence: Annotated[float, Field(ge=0, le=10), BeforeValidator(_not_boolean)] | None = None
    checks: list[CheckVerdict] = []


@dataclass(frozen=True)
class Rubric:
    """What the judge is asked. False if that is nothing."""

    activation: bool
    adherence: bool
    expectations: list[str]

    def __bool__(self) -> bool:
        return self.activation or self.adherence or bool(self.expectations)

    def schema(self) -> JsonSchema:
        check = object_schema(
            index={"type": "integer"},
            evidence={"type": "string"},
            passed={"type": "boolean"},
            weak={"type": ["string", "null"]},
        )
        wanted = len(self.expectations)
        return object_schema(
            reasoning={"type": "string"},
            activated={"type": "boolean" if self.activation else ["boolean", "null"]},
            adherence={"type": "number" if self.adherence else ["number", "null"]},
            checks=list_schema(check, wanted, wanted),
        )

    def parse(self, found: dict[str, Any]) -> Verdict:
        """Keeps only what was asked, and refuses a verdict that leaves any of it out."""
        asked = {
            "reasoning": True,
            "activated": self.activation,
            "adherence": self.adherence,
            "checks": bool(self.expectations),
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
    skill: Skill
    max_output_tokens: int

    def request(self, rubric: Rubric, case: Case, attempt: Attempt) -> Request:
        # Judging expectations alone, it must not be able to tell one arm from another.
        opened = attempt.opened_files if rubric.adherence else []
        values = {
            "rubric": rubric,
            "skill": self.skill,
            "files": {path: readable(self.skill.files[path]) for path in opened}
            | case.readable_files,
            "guide": case.expected_output if case.own_checks else None,
            "prompt": case.prompt,
            "answer": attempt.output,
        }
        return structured_request("judge", values, rubric.schema(), self.max_output_tokens)

    async def verdict(self, ask: Ask, rubric: Rubric, case: Case, attempt: Attempt) -> Verdict:
        """Raises CallFailed."""
        request = self.request(rubric, case, attempt)
        return await ask_for(ask, request, rubric.parse, render("judge", "again"))
