"""What stands for a value, or a type of thing, that a later server has added."""

from enum import StrEnum
from functools import lru_cache
from typing import TypeVar

from pydantic import ConfigDict

from skillgrid.cases.checks.base import AttemptView, BaseCheck, Evaluation
from skillgrid.kit.schema import Output
from skillgrid.work.events import WorkEvent

_Enum = TypeVar("_Enum", bound=StrEnum)
_OPEN = ConfigDict(extra="allow")


class UnknownResult(Output):
    """The result of a type of job that this client does not know. Its fields are attributes."""

    model_config = _OPEN

    type: str


class UnknownEvent(WorkEvent):
    """A type of event that this client does not know. Its fields are attributes."""

    model_config = _OPEN

    type: str


class UnknownCheck(BaseCheck):
    """A type of check that this client does not know. Its fields are attributes."""

    model_config = _OPEN

    type: str

    @property
    def statement(self) -> str:
        return f"A check of the type {self.type}"

    async def evaluate(self, context: AttemptView) -> Evaluation:
        raise TypeError(f"Only the server can grade a check of the type {self.type}.")


@lru_cache(maxsize=1024)
def member_of(enum: type[_Enum], value: str) -> _Enum:
    """Return the member with this value, or else an instance that is none of the members.

    The enum itself is left as it is, so requests are held to it as strictly as before.
    """
    try:
        return enum(value)
    except ValueError:
        member = str.__new__(enum, value)
    vars(member).update(
        _name_=value.upper(),
        _value_=value,
        # An enum is copied and pickled by looking up its name or value.
        __reduce_ex__=lambda _: (member_of, (enum, value)),
    )
    return member
