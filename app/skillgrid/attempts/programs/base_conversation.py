"""What a trial has in any real program, whether it is sandboxed or signed in."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from skillgrid.attempts.activation import Activation
from skillgrid.attempts.agent import Assignment
from skillgrid.attempts.answers import EMPTY_REPLY
from skillgrid.attempts.attaching import applies, filled
from skillgrid.attempts.attempt import Attempt
from skillgrid.attempts.dialogue import Dialogue
from skillgrid.attempts.programs.base import Program
from skillgrid.attempts.programs.watch import Watch
from skillgrid.attempts.questions import waits_for_user
from skillgrid.attempts.workspace.layers import lay_out
from skillgrid.attempts.workspace.workspace import Workspace
from skillgrid.formats.skill import Skill
from skillgrid.kit.terms import Ending, ListedAs, SkillType
from skillgrid.llm.faults import CallFailed, Fault, FaultCode
from skillgrid.llm.messages import Ask


class BaseConversation(ABC):
    def __init__(self, program: Program, assignment: Assignment, ask: Ask) -> None:
        case, plan, offer = assignment.case, assignment.workspace, assignment.offer
        assert plan is not None, "A program always has a workspace."
        if offer.forced:
            offer = replace(offer, skill=program.made_forcible(offer.forced))
        tree, offer = lay_out(offer, case, assignment.setup, program.skill_location)
        seconds = plan.seconds_for(case.max_seconds)
        self.workspace = Workspace(tree, plan, seconds, assignment.packages)
        self._program = program
        self._case = case
        self._offer = offer
        self._rules = assignment.rules
        self._ask = ask
        loaded = [offer.forced] if offer.forced else []
        self._watch = Watch(Activation(offer, program.skill_location, case.files, loaded), tree)
        self._was_silent = False
        self._tools: list[str] = []
        self._listed_as: ListedAs | None = None

    @property
    @abstractmethod
    def exchanges(self) -> Sequence[tuple[str, str]]:
        """Each thing that the user said, and all that the model said to it."""

    @abstractmethod
    def _forcing(self, skill: Skill, prompt: str) -> str:
        """Return the words that load the skill for the prompt. Raise CallFailed."""

    def require_work(self, ending: Ending) -> None:
        """Raise CallFailed if the model stopped with no work said or written."""
        if ending is Ending.ANSWERED and self._was_silent and not self.workspace.tree.changes():
            raise CallFailed(FaultCode.PROVIDER_ERROR, EMPTY_REPLY)

    def _attempt(
        self, ending: Ending, dialogue: Dialogue, fault: Fault | None, **fields: Any
    ) -> Attempt:
        activation, workspace = self._watch.activation, self.workspace
        last_answer = self.exchanges[-1][1] if self.exchanges else ""
        is_whole = ending is not Ending.INTERRUPTED and dialogue.answers
        return Attempt(
            ending=ending,
            fired=activation.fired,
            invoked=activation.invoked,
            taken_by=activation.taken_by,
            output=dialogue.answers[-1] if is_whole else last_answer,
            answers=dialogue.answers,
            ended_on_question=ending is Ending.ANSWERED and waits_for_user(last_answer),
            tools=self._tools,
            opened_files=activation.opened_files,
            applied=self._applied,
            turn_seconds=dialogue.turn_seconds,
            files=workspace.tree.changes(),
            limits_hit=sorted(workspace.limits_hit | dialogue.limits_hit),
            missing=self._watch.missing,
            stuck_on=self._watch.stuck_on,
            fault=fault,
            **fields,
        )

    @property
    def _applied(self) -> bool | None:
        attached = self._offer.attached
        is_instruction = attached and attached.type is SkillType.INSTRUCTION
        return applies(attached, self._case) if attached and is_instruction else None

    def _first_words(self) -> str:
        offer, prompt = self._offer, self._case.prompt
        if offer.forced:
            return self._forcing(offer.forced, prompt)
        if offer.attached and offer.attached.type is SkillType.PROMPT:
            return f"{filled(offer.attached, self._case)}\n\n{prompt}"
        return prompt
