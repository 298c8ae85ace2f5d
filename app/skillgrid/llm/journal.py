"""What a Caller needs of storage: a bill that is written before each call is sent."""

from typing import NamedTuple, Protocol

from skillgrid.kit.terms import Role
from skillgrid.llm.messages import Reply, Request
from skillgrid.llm.models import Model


class CallKey(NamedTuple):
    """The name of a call within its work, the same each time that the work is taken up."""

    trial_number: int
    """0 for a call that belongs to no trial."""
    role: Role
    turn: int


class ModelCall(NamedTuple):
    key: CallKey
    model: Model
    request: Request


class Hold(Protocol):
    """A call's worst case, on the bill. It stays there unless one of these proves it too much."""

    def settle(self, reply: Reply) -> None:
        """Keep the reply, and put its cost in place of the worst case, if it has one."""

    def release(self) -> None:
        """Take the call off the bill: it was never sent, or the provider refused it."""


class Journal(Protocol):
    def recall(self, key: CallKey, request: Request) -> Reply | None:
        """Return the reply to this call, if it was bought before."""

    def was_counted(self, key: CallKey) -> bool:
        """Say whether an earlier worker bought a reply under this key, to another request."""

    def hold(self, call: ModelCall, worst_case_usd: float) -> Hold: ...

    async def commit(self) -> None:
        """Wait until all that was noted so far would outlast a crash."""

    def note_pause(self, model: str, seconds: float) -> None:
        """Show that a rate limit is holding the work up."""
