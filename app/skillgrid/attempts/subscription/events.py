"""What a program's JSON stream tells of, whichever program wrote it."""

from dataclasses import dataclass

from skillgrid.llm.faults import FaultCode
from skillgrid.llm.messages import ToolCall


@dataclass(frozen=True)
class Started:
    session: str
    skills: list[str] | None = None
    """Those that it has found, by folder. None if it does not say."""
    tools: list[str] | None = None
    model: str = ""
    """The one that an alias or `default` stands for, if it says."""


@dataclass(frozen=True)
class Said:
    """A part of the model's reply: words, or a tool call."""

    part: str | ToolCall
    reply_id: str | None = None
    """None if the stream does not tell one reply from the next."""
    parent_call: str | None = None
    """The call that began the subagent that said it."""


@dataclass(frozen=True)
class Returned:
    call_id: str
    text: str


@dataclass(frozen=True)
class Denied:
    """The program's permission system refused a tool call."""

    call_id: str


@dataclass(frozen=True)
class Told:
    """The program's own words to the model, such as a skill's body."""

    text: str
    parent_call: str | None = None


@dataclass(frozen=True)
class Failed:
    words: str
    code: FaultCode | None = None
    status: int | None = None


@dataclass(frozen=True)
class Finished:
    """The program has answered."""

    input_tokens: int | None
    output_tokens: int | None


Event = Started | Said | Returned | Denied | Told | Failed | Finished
