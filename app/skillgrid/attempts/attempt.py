"""What came of putting one case to one target."""

from typing import Literal

from skillgrid.llm.faults import Fault
from skillgrid.llm.messages import ToolCall
from skillgrid.schema import Output
from skillgrid.terms import Ending


class Turn(Output):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str
    tool_calls: list[ToolCall] = []
    tool_call_id: str | None = None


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
    fault: Fault | None = None
