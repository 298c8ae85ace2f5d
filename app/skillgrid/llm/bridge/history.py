"""The replies that a bridge has given, so that they go back to their provider as they came."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from uuid import uuid4

from skillgrid.llm.messages import Message, Reply, ToolCall, text_of

_USABLE_ID = re.compile(r"[a-zA-Z0-9_-]{1,64}")

_Key = tuple[str, ...] | str


class History:
    """A program's format has no place for another provider's signed blocks, so they wait here."""

    def __init__(self) -> None:
        self._given: defaultdict[_Key, list[Message]] = defaultdict(list)
        self._providers_ids: dict[str, str] = {}

    def give(self, reply: Reply) -> list[ToolCall]:
        """Remember a reply, and return its tool calls as the program is to have them."""
        calls = [call.model_copy(update={"id": self._id_for(call)}) for call in reply.tool_calls]
        if key := tuple(call.id for call in calls) or reply.text.strip():
            self._given[key].append(reply.message)
        return calls

    def restored(self, messages: Sequence[Message]) -> list[Message]:
        """Return a conversation with the replies in it as they came, each at most once."""
        used: Counter[_Key] = Counter()
        restored = []
        for message in messages:
            key = _key_of(message)
            given = self._given.get(key, [])
            if used[key] < len(given):
                restored.append(given[used[key]])
                used[key] += 1
            else:
                restored.append(self._with_providers_ids(message))
        return restored

    def _id_for(self, call: ToolCall) -> str:
        # Some servers give no id, or the same one in every reply, and programs drop such calls.
        is_usable = _USABLE_ID.fullmatch(call.id) and call.id not in self._providers_ids
        call_id = call.id if is_usable else f"call_{uuid4().hex[:24]}"
        self._providers_ids[call_id] = call.id
        return call_id

    def _with_providers_ids(self, message: Message) -> Message:
        def providers(call_id: str) -> str:
            return self._providers_ids.get(call_id, call_id)

        if "tool_call_id" in message:
            return message | {"tool_call_id": providers(message["tool_call_id"])}
        if calls := message.get("tool_calls"):
            return message | {"tool_calls": [c | {"id": providers(c["id"])} for c in calls]}
        return message


def _key_of(message: Message) -> _Key:
    if message["role"] != "assistant":
        return ""
    return tuple(call["id"] for call in message.get("tool_calls", [])) or text_of(message).strip()
