"""The Agent that is the user's own signed-in program."""

from dataclasses import dataclass

from skillgrid.attempts.agent import Assignment
from skillgrid.attempts.attempt import Attempt
from skillgrid.attempts.dialogue import Dialogue
from skillgrid.attempts.subscription.base import Driver
from skillgrid.attempts.subscription.conversation import Conversation
from skillgrid.attempts.subscription.runner import SubscriptionRunner
from skillgrid.attempts.workspace.schemas import Shell
from skillgrid.attempts.workspace.workspace import Workspace
from skillgrid.kit.terms import Ending, Role
from skillgrid.llm.faults import CallFailed
from skillgrid.llm.messages import Ask


@dataclass(frozen=True)
class SubscriptionAgent:
    driver: Driver
    runner: SubscriptionRunner

    async def attempt(
        self, assignment: Assignment, ask: Ask, shell: Shell, ask_user: Ask
    ) -> tuple[Attempt, Workspace | None]:
        conversation = Conversation(self.driver, self.runner, assignment, ask)
        dialogue = Dialogue(assignment, ask_user)
        ending, fault = Ending.ANSWERED, None
        try:
            if assignment.case.needs_answer:
                ending = await dialogue.run(conversation)
                conversation.require_work(ending)
        except CallFailed as failure:
            ending, fault = Ending.INTERRUPTED, failure.fault.of(Role.TARGET)
        finally:
            await conversation.forget()
        return conversation.attempt(ending, dialogue, fault), conversation.workspace
