"""What came of putting one case to one target."""

from typing import Literal

from skillgrid.attempts.workspace.schemas import TrialFile
from skillgrid.llm.faults import Fault
from skillgrid.llm.messages import ToolCall
from skillgrid.schema import Output
from skillgrid.terms import Ending, Limit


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
    files: list[TrialFile] = []
    limits_hit: list[Limit] = []
    fault: Fault | None = None

    @property
    def tool_calls(self) -> list[ToolCall]:
        return [call for turn in self.transcript for call in turn.tool_calls]
