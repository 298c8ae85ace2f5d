"""One model's side of an attempt: the messages that it is sent, and what it says."""

from skillgrid.attempts.answers import says_its_work
from skillgrid.attempts.attempt import Turn
from skillgrid.attempts.clients.base import Opening
from skillgrid.llm.messages import Message, Reply, text_of, user


class Thread:
    """The messages of one model: the trial's own, or one that was handed a sub-task."""

    def __init__(self, opening: Opening, transcript: list[Turn], subtask: int | None) -> None:
        self.toolbox = opening.toolbox
        self.tools = {tool.name: tool for tool in opening.tools}
        self.messages: list[Message] = []
        self._transcript = transcript
        self._subtask = subtask
        self._turns: list[tuple[str, list[str]]] = [(self.toolbox.case.prompt, [])]
        for message in (*opening.messages, *opening.after_prompt):
            self.send(message)

    @property
    def exchanges(self) -> list[tuple[str, str]]:
        """Each thing that the user said, and all that the model said to it."""
        return [(said, "\n\n".join(replies)) for said, replies in self._turns]

    @property
    def answer(self) -> str:
        return self.exchanges[-1][1]

    @property
    def has_said_its_work(self) -> bool:
        """Whether the model has said more to the user's last words than what it is about to do."""
        return says_its_work(self._turns[-1][1])

    def start_turn(self, said: str, *before: str, simulated_user: bool = False) -> None:
        """Send the user's next words, after any that the client puts `before` them."""
        self._turns.append((said, []))
        self.send(user(*before, said), simulated_user=simulated_user)

    def send(self, message: Message, *, simulated_user: bool = False) -> None:
        self.messages.append(message)
        own = {"subtask": self._subtask, "simulated_user": simulated_user}
        self._transcript.append(Turn.model_validate(message | {"content": text_of(message)} | own))

    def receive(self, reply: Reply) -> None:
        answer = reply.answer
        if answer.strip():
            self._turns[-1][1].append(answer)
        # Providers refuse a turn with nothing in it.
        if reply.text.strip() or reply.tool_calls:
            self.messages.append(reply.message)
        as_it_came = "\n\n".join(filter(None, [reply.commentary, reply.text]))
        self._transcript.append(
            Turn(
                role="assistant",
                content=answer,
                tool_calls=reply.tool_calls,
                subtask=self._subtask,
                with_reasoning=None if answer == as_it_came else as_it_came,
            )
        )
