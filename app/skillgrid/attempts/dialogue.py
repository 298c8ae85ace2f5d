"""The user's side of an attempt: the prompt, follow-ups, and replies to the model's questions."""

from collections.abc import Sequence
from typing import Protocol

from skillgrid.attempts.agent import Assignment
from skillgrid.attempts.answers import answer_among
from skillgrid.attempts.questions import waits_for_user
from skillgrid.attempts.simulated_user import SimulatedUser
from skillgrid.kit.terms import Ending, Limit
from skillgrid.llm.messages import Ask


class Respondent(Protocol):
    """An agent, as the user meets it."""

    @property
    def exchanges(self) -> Sequence[tuple[str, str]]:
        """Each thing that the user said, and all that the model said to it."""

    @property
    def seconds(self) -> float:
        """The time of its calls and commands so far."""

    async def answer(self, said: str, *, simulated_user: bool) -> Ending:
        """Take the user's words, and work until there is an answer. Raise CallFailed."""


class Dialogue:
    def __init__(self, assignment: Assignment, ask_user: Ask) -> None:
        case = self._case = assignment.case
        self._user = (
            SimulatedUser(case.user, assignment.rules.user, ask_user) if case.user else None
        )
        self.answers: list[str] = []
        self.turn_seconds: list[float] = []
        self.limits_hit: set[Limit] = set()

    async def run(self, agent: Respondent) -> Ending:
        """Say each of the case's turns, for as long as they are answered. Raise CallFailed."""
        ending = Ending.ANSWERED
        for said in (self._case.prompt, *self._case.follow_ups):
            ending = await self._turn(agent, said)
            if ending is not Ending.ANSWERED:
                break
        return ending

    async def _turn(self, agent: Respondent, said: str) -> Ending:
        """Take one of the case's turns to its end, through any questions that the model asks."""
        seconds_before = agent.seconds
        ending = await agent.answer(said, simulated_user=False)
        first = len(agent.exchanges) - 1
        while ending is Ending.ANSWERED and (reply := await self._reply(agent.exchanges)):
            ending = await agent.answer(reply, simulated_user=True)
        self.answers.append(answer_among([answer for _, answer in agent.exchanges[first:]]))
        self.turn_seconds.append(round(agent.seconds - seconds_before, 3))
        return ending

    async def _reply(self, exchanges: Sequence[tuple[str, str]]) -> str | None:
        _, answer = exchanges[-1]
        if self._user is None or not self._user.should_read(answer):
            return None
        if self._user.has_turns_left:
            return await self._user.reply_to(exchanges)
        if waits_for_user(answer):
            self.limits_hit.add(Limit.USER_TURNS)
        return None
