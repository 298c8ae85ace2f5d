"""The record of one attempt: what came of putting one case to one target."""

from typing import Literal

from skillgrid.attempts.workspace.schemas import TrialFile
from skillgrid.kit.schema import Output
from skillgrid.kit.terms import Ending, Limit
from skillgrid.llm.faults import Fault
from skillgrid.llm.messages import ToolCall


class Turn(Output):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str
    tool_calls: list[ToolCall] = []
    tool_call_id: str | None = None
    subtask: int | None = None
    """From 1, in a conversation that the model handed a sub-task to."""


class Attempt(Output):
    ending: Ending
    fired: bool
    """Whether the model was seen to ask for the skill."""
    taken_by: str | None = None
    """The first skill of the catalog that it asked for."""
    output: str
    transcript: list[Turn]
    opened_files: list[str] = []
    """The skill's own files that the model read."""
    applied: bool | None = None
    """For an instruction: whether its `applyTo` let it in."""
    turn_seconds: list[float] = []
    """The time of the calls and commands that answered each of the user's turns."""
    shell_off: str | None = None
    """Why its workspace had no shell."""
    files: list[TrialFile] = []
    limits_hit: list[Limit] = []
    fault: Fault | None = None

    @property
    def tool_calls(self) -> list[ToolCall]:
        return [call for turn in self.transcript for call in turn.tool_calls]

    def answer_to(self, user_turn: int | None) -> str:
        """Return the model's answer to one of the user's turns, or with None its last."""
        if user_turn is None:
            return self.output
        replies = (t for t in self.transcript if t.role == "assistant" and t.subtask is None)
        return [reply.content for reply in replies if not reply.tool_calls][user_turn]
