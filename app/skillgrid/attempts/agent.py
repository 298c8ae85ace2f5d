"""The seam between a run and whatever carries out its attempts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from skillgrid.attempts.activation import Activation
from skillgrid.attempts.attempt import Attempt
from skillgrid.attempts.offer import Offer
from skillgrid.attempts.simulated_user import UserRules
from skillgrid.attempts.workspace.schemas import Shell, WorkspacePlan
from skillgrid.attempts.workspace.workspace import Workspace
from skillgrid.cases.case import Case
from skillgrid.formats.packages import Packages
from skillgrid.llm.messages import Ask, Request, ToolCall


@dataclass(frozen=True)
class AttemptRules:
    max_turns: int
    """For each thing that the user says. Sub-tasks draw on it too."""
    max_output_tokens: int
    stop_when_fired: bool
    parameters: Mapping[str, Any]
    user: UserRules
    stop_when_taken: bool = False
    """Whether any skill of the catalog ends the attempt, and not only the one under test."""

    def knows_enough(self, activation: Activation) -> bool:
        """Say whether the attempt has shown all that is asked of it."""
        if self.stop_when_taken:
            return activation.taken_by is not None
        return self.stop_when_fired and activation.fired


@dataclass(frozen=True)
class Assignment:
    """All that one attempt is given. It knows nothing of runs, budgets or storage."""

    case: Case
    offer: Offer
    rules: AttemptRules
    workspace: WorkspacePlan | None
    setup: Mapping[str, bytes]
    """The suite's overlay."""
    packages: Packages
    """What the shell has installed."""

    @property
    def max_user_turns(self) -> int:
        """The most replies that the simulated user could give."""
        return self.rules.user.max_turns if self.case.user and self.case.needs_answer else 0

    @property
    def max_user_calls(self) -> int:
        """Those, and for each follow-up a call that finds nothing to say."""
        return self.max_user_turns + len(self.case.follow_ups) if self.max_user_turns else 0


@dataclass(frozen=True)
class AttemptOutline:
    """What is known of an attempt before any call: for the estimate, the limits and reuse."""

    first_request: Request
    max_calls: int
    likely_tool_calls: list[ToolCall]
    """The first tool calls of a model that does as the case expects."""
    workspace: Workspace | None
    """The workspace as it starts."""
    reads_unloaded_skills: bool
    """Whether the model can read a skill's files without loading the skill."""


class Agent(Protocol):
    """Carries out attempts. It reaches models and runs commands only by the means given."""

    async def attempt(
        self, assignment: Assignment, ask: Ask, shell: Shell, ask_user: Ask
    ) -> tuple[Attempt, Workspace | None]:
        """Return the attempt, and the workspace that it left. A fault ends it, and is in it."""
