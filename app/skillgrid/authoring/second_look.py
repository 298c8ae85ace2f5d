"""One call that labels generated cases again, without seeing how they were labelled."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, Literal, TypeVar, get_args

from pydantic import BaseModel

from skillgrid.cases.case import Case
from skillgrid.llm.faults import CallFailed
from skillgrid.llm.messages import Ask, Request, list_schema, object_schema
from skillgrid.llm.structured import ask_for, structured_request

_TOKENS_AN_ANSWER = 20
_NUMBER = {"type": "integer"}
_Kind = Literal["outcome", "wording", "ceremony", "method"]


class _Numbered(BaseModel):
    number: int


class _RequestAnswer(_Numbered):
    for_skill: bool


class _ExpectationAnswer(_Numbered):
    kind: _Kind


class _LookReply(BaseModel):
    requests: list[_RequestAnswer]
    expectations: list[_ExpectationAnswer] = []


_Answer = TypeVar("_Answer", bound=_Numbered)


@dataclass(frozen=True)
class SecondOpinion:
    for_skill: frozenset[str]
    """The prompts that the skill is for."""
    outcomes: frozenset[str]
    """The expectations that a user would want met."""


class SecondLook:
    def __init__(self, description: str, instructions: str, cases: Sequence[Case]) -> None:
        self._description = description
        self._instructions = instructions
        self._prompts = _shuffled(case.prompt for case in cases)
        # They are listed apart. Beside its request, one would show that the request is a task.
        self._expectations = _shuffled(check.statement for case in cases for check in case.checks)

    @property
    def output_tokens(self) -> int:
        return _TOKENS_AN_ANSWER * (len(self._prompts) + len(self._expectations))

    def request(self, max_output_tokens: int) -> Request:
        label = object_schema(number=_NUMBER, for_skill={"type": "boolean"})
        kind = object_schema(number=_NUMBER, kind={"type": "string", "enum": list(get_args(_Kind))})
        lists = {"requests": list_schema(label, len(self._prompts), len(self._prompts))}
        if number := len(self._expectations):
            lists["expectations"] = list_schema(kind, number, number)
        values = {
            "description": self._description,
            "instructions": self._instructions,
            "requests": self._prompts,
            "expectations": self._expectations,
        }
        output_tokens = max_output_tokens + self.output_tokens
        return structured_request("second-look", values, object_schema(**lists), output_tokens)

    async def take(self, ask: Ask, max_output_tokens: int) -> SecondOpinion:
        """Raise CallFailed if the reply is of no use after a second try."""
        try:
            return await ask_for(ask, self.request(max_output_tokens), self._parse)
        except CallFailed as failure:
            detail = f"The second look at the cases failed. {failure.fault.detail}"
            failure.fault = failure.fault.model_copy(update={"detail": detail})
            raise

    def _parse(self, found: dict[str, Any]) -> SecondOpinion:
        reply = _LookReply.model_validate(found)
        requests = _paired(self._prompts, reply.requests, "requests")
        expectations = _paired(self._expectations, reply.expectations, "expectations")
        return SecondOpinion(
            for_skill=frozenset(text for text, answer in requests if answer.for_skill),
            outcomes=frozenset(text for text, answer in expectations if answer.kind == "outcome"),
        )


def _shuffled(texts: Iterable[str]) -> list[str]:
    """Return each once, in an order that only they decide: resumed work must ask the same."""
    return sorted(set(texts), key=lambda text: sha256(text.encode()).digest())


def _paired(
    texts: Sequence[str], answers: Sequence[_Answer], key: str
) -> list[tuple[str, _Answer]]:
    in_order = sorted(answers, key=lambda answer: answer.number)
    if texts and [answer.number for answer in in_order] != list(range(1, len(texts) + 1)):
        raise ValueError(f'"{key}" must have each number from 1 to {len(texts)} once')
    return list(zip(texts, in_order, strict=False))
