"""A program's transcript, put together from the calls that pass the bridge."""

from dataclasses import dataclass, field

from skillgrid.attempts.attempt import Turn
from skillgrid.attempts.inner_calls import with_inner_calls
from skillgrid.cases.tool_names import usual_name
from skillgrid.kit.text import storable
from skillgrid.llm.messages import Message, Reply, Request, ToolCall, text_of, texts_of


@dataclass
class Strand:
    """One of the program's conversations: its main one, or a subagent's."""

    subtask: int | None
    delegated: bool = False
    """Whether it is known for a subagent's. A summary too begins a conversation anew."""
    unanswered: list[ToolCall] = field(default_factory=list)
    last_text: str | None = None
    sent: list[Message] = field(default_factory=list)
    """What has been recorded since its last reply that the program kept."""


@dataclass(frozen=True)
class News:
    """What a request holds that no earlier one did."""

    strand: Strand
    results: list[tuple[ToolCall, str]]
    texts: list[str]
    """All else, but for the user's own words."""


class Transcript:
    """Every request repeats its conversation, so only what follows the last reply is new."""

    def __init__(self) -> None:
        self.turns: list[Turn] = []
        self._main = Strand(None)
        self._strands = [self._main]
        self._said: Turn | None = None
        self._replies: list[tuple[Strand, Reply]] = []
        """Those to the user's last words, but for the subagents'."""
        self._subagents_due = 0
        self._earlier: list[tuple[str, str]] = []
        self._last_said: str | None = None

    @property
    def replies(self) -> list[str]:
        """What the model has said to the user's last words.

        The last to speak is not a subagent, even if a summary has begun its conversation anew.
        """
        speakers = [self._main, *(strand for strand, _ in self._replies[-1:])]
        spoken = (reply for strand, reply in self._replies if any(strand is s for s in speakers))
        return [reply.answer for reply in spoken if reply.answer.strip()]

    @property
    def last_reply(self) -> Reply | None:
        return self._replies[-1][1] if self._replies else None

    @property
    def is_at_rest(self) -> bool:
        """Whether the model has answered, and no subagent waits for a tool."""
        return bool(self._replies) and not any(strand.unanswered for strand in self._strands)

    @property
    def exchanges(self) -> list[tuple[str, str]]:
        if self._last_said is None:
            return []
        return [*self._earlier, (self._last_said, "\n\n".join(self.replies))]

    def start_turn(self, said: str, words: str, *, simulated_user: bool) -> None:
        """`words` are what the program is given: what was said, and any order to load a skill."""
        self._earlier, self._last_said, self._replies = self.exchanges, said, []
        self._said = Turn(role="user", content=words, simulated_user=simulated_user)

    def send(self, request: Request) -> News:
        messages = list(request.messages)
        replies = [at for at, message in enumerate(messages) if message["role"] == "assistant"]
        recent = messages[replies[-1] + 1 :] if replies else messages
        strand = self._strand_of(messages[replies[-1]] if replies else None, recent)
        # Programs ask again after an empty reply, with the same messages and perhaps a nudge.
        new = [message for message in recent if message not in strand.sent]
        strand.sent += new
        results = self._record_results(strand, [m for m in new if m["role"] == "tool"])
        texts = self._record_others(strand, [m for m in new if m["role"] != "tool"])
        return News(strand, results, texts)

    def receive(self, strand: Strand, reply: Reply) -> None:
        answer = reply.answer
        # A reader pairs results with calls by their order, so none may be passed over.
        self._record_results(strand, [], all_of_them=True)
        if reply.text.strip() or reply.tool_calls:
            strand.unanswered, strand.last_text, strand.sent = reply.tool_calls, reply.text, []
        if not strand.delegated:
            self._replies.append((strand, reply))
        calls = (each for call in reply.tool_calls for each in with_inner_calls(call))
        self._subagents_due += sum(usual_name(call.name) == "delegate" for call in calls)
        as_it_came = "\n\n".join(filter(None, [reply.commentary, reply.text]))
        self.turns.append(
            Turn(
                role="assistant",
                content=answer,
                tool_calls=reply.tool_calls,
                subtask=strand.subtask,
                with_reasoning=None if answer == as_it_came else as_it_came,
            )
        )

    def _strand_of(self, last_reply: Message | None, recent: list[Message]) -> Strand:
        if self._said:
            return self._main
        if last_reply is None:
            unbegun = (s for s in self._strands if s.last_text is None and s.sent[:1] == recent[:1])
            found = next((s for s in unbegun if _words(s.sent) <= _words(recent)), None)
        elif ids := {call.get("id") for call in last_reply.get("tool_calls") or []}:
            waiting = (s for s in self._strands if ids & {call.id for call in s.unanswered})
            retried = (s for s in self._strands if s.sent and s.sent[0] in recent)
            found = next(waiting, None) or next(retried, None)
        else:
            said = text_of(last_reply).strip()
            found = next((s for s in self._strands if said in (s.last_text or "")), None)
        if found is None:
            found = Strand(len(self._strands), delegated=self._subagents_due > 0)
            self._subagents_due -= found.delegated
            self._strands.append(found)
        return found

    def _record_results(
        self, strand: Strand, messages: list[Message], *, all_of_them: bool = False
    ) -> list[tuple[ToolCall, str]]:
        if not (messages or all_of_them):
            return []
        results, left = [], list(messages)
        for call in strand.unanswered:
            own = next((each for each in left if each.get("tool_call_id") == call.id), None)
            if own:
                left.remove(own)
            text = storable(text_of(own)) if own else ""
            results.append((call, text))
            self.turns.append(
                Turn(role="tool", content=text, tool_call_id=call.id, subtask=strand.subtask)
            )
        strand.unanswered = []
        return results

    def _record_others(self, strand: Strand, messages: list[Message]) -> list[str]:
        """Record the messages, with the user's words as a turn apart from the program's own."""
        said, self._said = self._said, None
        texts = []
        for message in messages:
            blocks = [storable(block) for block in texts_of(message)]
            own = [b for b in blocks if not (said and b.strip() == said.content.strip())]
            if own:
                content = "\n\n".join(own)
                self.turns.append(
                    Turn(role=message["role"], content=content, subtask=strand.subtask)
                )
                texts.append(content)
            if said and own != blocks:
                self.turns.append(said)
                said = None
        if said:  # The program reworded them, as it does a command.
            self.turns.append(said)
        return texts


def _words(messages: list[Message]) -> set[str]:
    return {text for message in messages for text in texts_of(message)}
