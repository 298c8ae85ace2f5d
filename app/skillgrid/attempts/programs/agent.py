"""The Agent that is a real program."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass

from skillgrid.attempts.agent import Assignment
from skillgrid.attempts.attempt import Attempt
from skillgrid.attempts.dialogue import Dialogue
from skillgrid.attempts.programs.base import Program
from skillgrid.attempts.programs.conversation import Conversation
from skillgrid.attempts.programs.runner import Session, Setting
from skillgrid.attempts.workspace.schemas import Shell
from skillgrid.attempts.workspace.workspace import Workspace
from skillgrid.kit.terms import Ending, Role
from skillgrid.llm.faults import CallFailed
from skillgrid.llm.messages import Ask

StartProgram = Callable[[Setting, Ask], AbstractAsyncContextManager[Session]]


@dataclass(frozen=True)
class ProgramAgent:
    program: Program
    start: StartProgram

    async def attempt(
        self, assignment: Assignment, ask: Ask, shell: Shell, ask_user: Ask
    ) -> tuple[Attempt, Workspace | None]:
        conversation = Conversation(self.program, assignment, ask)
        dialogue = Dialogue(assignment, ask_user)
        ending, fault = Ending.ANSWERED, None
        try:
            if assignment.case.needs_answer:
                async with self.start(conversation.setting, conversation.pass_on) as session:
                    conversation.session = session
                    ending = await dialogue.run(conversation)
                conversation.require_work(ending)
        except CallFailed as failure:
            ending, fault = Ending.INTERRUPTED, failure.fault.of(Role.TARGET)
        return conversation.attempt(ending, dialogue, fault), conversation.workspace
