"""Checks: what an answer is held to."""

import math
from typing import Annotated, Any, Literal

import regex
from pydantic import AfterValidator, BeforeValidator, Field

from skillgrid.schema import Input

# The engine unrolls counted repeats when it compiles, so nested ones multiply.
_MOST_UNROLLED = 100_000


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text


def _compiles(pattern: str) -> str:
    counts = regex.findall(r"(\)?)\s*\{\s*(\d+)", pattern)
    of_groups = math.prod(max(1, int(times)) for group, times in counts if group)
    if (
        of_groups * max((int(times) for group, times in counts if not group), default=1)
        > _MOST_UNROLLED
    ):
        raise ValueError("repeats too many times")
    try:
        regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError, KeyError) as error:
        raise ValueError(f"is not a regular expression: {error}") from None
    return pattern


Text = Annotated[str, AfterValidator(_not_blank)]


class _Check(Input):
    weight: Annotated[float, Field(gt=0, le=1000)] = 1
    """Its share towards the case's `threshold`."""


class Expectation(_Check):
    """A statement about the answer, which the judge grades."""

    type: Literal["expectation"] = "expectation"
    text: Text

    @property
    def statement(self) -> str:
        return self.text


class Contains(_Check):
    """The answer holds this text."""

    type: Literal["contains"]
    text: Annotated[str, Field(min_length=1)]
    case_sensitive: bool = True
    negate: bool = False

    @property
    def statement(self) -> str:
        return f"{'Does not contain' if self.negate else 'Contains'}: {self.text}"


class Regex(_Check):
    """The pattern matches somewhere in the answer."""

    type: Literal["regex"]
    pattern: Annotated[str, Field(min_length=1, max_length=2000), AfterValidator(_compiles)]
    negate: bool = False

    @property
    def statement(self) -> str:
        return f"{'Does not match' if self.negate else 'Matches'}: {self.pattern}"


def _expand_bare_text(check: Any) -> Any:
    if isinstance(check, dict):
        return {"type": "expectation", **check}
    return {"type": "expectation", "text": check} if isinstance(check, str) else check


Check = Annotated[
    Annotated[Expectation | Contains | Regex, Field(discriminator="type")],
    BeforeValidator(_expand_bare_text, json_schema_input_type=str | Expectation | Contains | Regex),
]
