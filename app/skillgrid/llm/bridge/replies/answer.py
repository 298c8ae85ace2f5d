"""What the writers of every format are given."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from skillgrid.kit.text import likely_tokens
from skillgrid.llm.bridge.requests.call import Call
from skillgrid.llm.messages import Message, Reply, ToolCall
from skillgrid.llm.replay import replayed_parts


@dataclass(frozen=True)
class Answer:
    reply: Reply
    tool_calls: Sequence[ToolCall]
    """The reply's, with ids that the program can use."""
    call: Call
    model: str
    likely_input_tokens: int

    @property
    def input_tokens(self) -> int:
        """Estimated if the provider did not say, since programs compact their context by it."""
        return self.reply.input_tokens or self.likely_input_tokens

    @property
    def output_tokens(self) -> int:
        said = self.reply.text + "".join(call.arguments for call in self.tool_calls)
        return self.reply.output_tokens or likely_tokens(said) + 1

    def parts(self) -> Iterator[tuple[Message, list[ToolCall]]]:
        """Yield the reply's parts in their order, signed blocks included, each with its calls."""
        calls = iter(self.tool_calls)
        for part in replayed_parts(self.reply.message):
            yield part, [next(calls) for _ in part.get("tool_calls") or []]
