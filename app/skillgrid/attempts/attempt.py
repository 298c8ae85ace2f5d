"""The record of one attempt: what came of putting one case to one target."""

from typing import Literal

from skillgrid.attempts.inner_calls import with_inner_calls
from skillgrid.attempts.workspace.schemas import TrialFile
from skillgrid.kit.schema import Output
from skillgrid.kit.terms import Ending, Limit, ListedAs
from skillgrid.llm.faults import Fault
from skillgrid.llm.messages import ToolCall


class Turn(Output):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str
    tool_calls: list[ToolCall] = []
    tool_call_id: str | None = None
    subtask: int | None = None
    """From 1, in a conversation that the model handed a sub-task to."""
    with_reasoning: str | None = None
    """The reply as it came, if reasoning or commentary was taken out of it."""
    simulated_user: bool = False
    """Whether a model wrote it, from the case's `user`."""


class Attempt(Output):
    ending: Ending
    fired: bool
    """Whether the model was seen to ask for the skill, or the user invoked it."""
    invoked: bool = False
    """Whether the user's `/name` or `$name` loaded it."""
    taken_by: str | None = None
    """The first skill of the catalog that it asked for."""
    listed_as: ListedAs | None = None
    """In the discover arm, once a catalog was sent."""
    output: str
    """All that the model said after the user's last words."""
    answers: list[str] = []
    """Likewise, for the prompt and for each follow-up."""
    ended_on_question: bool = False
    transcript: list[Turn]
    tools: list[str] = []
    """Those that the model was offered."""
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
    missing: list[str] = []
    """The programs and imports that its commands did not find."""
    stuck_on: list[str] = []
    """Those of them after which it made nothing more."""
    program_version: str | None = None
    refused_calls: list[str] = []
    """Why the bridge refused each call that it did."""
    denied: list[str] = []
    """The tool calls that a signed-in program's own permission system refused."""
    fault: Fault | None = None

    @property
    def tool_calls(self) -> list[ToolCall]:
        calls = (call for turn in self.transcript for call in turn.tool_calls)
        return [each for call in calls for each in with_inner_calls(call)]

    def answer_to(self, user_turn: int | None) -> str:
        """Return the model's answer to one of the user's turns, or with None its last."""
        if user_turn is None:
            return self.output
        if self.answers:
            return self.answers[user_turn] if user_turn < len(self.answers) else ""
        # It was stored without them, when an answer was only the last reply of its turn.
        replies = (t for t in self.transcript if t.role == "assistant" and t.subtask is None)
        return [reply.content for reply in replies if not reply.tool_calls][user_turn]
