"""What the readers of every format give, and their means of making it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn

from skillgrid.llm.bridge.rules import Refused, quoted
from skillgrid.llm.messages import IMAGE, JsonSchema, Message, Native
from skillgrid.llm.readers.reading import JsonObject, text_at

# What a PDF, a recording or a film costs cannot be told from its size.
NOT_PASSED_ON = (
    "[A file was left out here: only text and images can be shown. Use a command to extract its"
    " text, or to draw its pages as images.]"
)
_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")


class ResponsesTool(NamedTuple):
    """A tool as Responses knows it, which is more than the chat format can say."""

    type: str
    name: str
    namespace: str


@dataclass(frozen=True)
class Call:
    messages: Sequence[Message]
    """In the chat format, as are `tools`."""
    tools: Sequence[JsonSchema]
    native: Native
    responses_tools: Mapping[str, ResponsesTool] = field(default_factory=dict)
    """By their names in `tools`."""


class Images:
    """The images of one request."""

    def __init__(self) -> None:
        self.urls: list[str] = []
        self._data_bytes = 0

    def block(self, media_type: str, data: str) -> JsonObject:
        """Take an image, and return the block that stands for it in the chat format."""
        self.urls.append(f"data:{media_type};base64,{data}")
        self._data_bytes += len(data)
        return text_block("[An image]") | {IMAGE: len(self.urls) - 1}

    def require_all(self, in_body: int) -> None:
        """Refuse a body with images that were not taken, and so would not be priced."""
        if in_body > len(self.urls):
            raise Refused("The request had an image that was neither the user's nor a tool's.")

    def bytes_beside(self, body: JsonObject) -> int:
        """Return the size of a body without the images' data, which is not billed as text."""
        return size_of(body) - self._data_bytes


def is_image(media_type: str) -> bool:
    return media_type in _IMAGE_TYPES


def size_of(value: Any) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode())


def only(holder: Any, *names: str) -> JsonObject:
    """Return these fields of an object, and no other."""
    fields = holder.items() if isinstance(holder, dict) else ()
    return {name: value for name, value in fields if name in names}


def narrow(holder: JsonObject, name: str, *inner_names: str) -> None:
    """Keep only these fields of the object that `holder` has under a name, if it has one."""
    if holder.get(name) is not None:
        holder[name] = only(holder[name], *inner_names)


def text_block(text: str) -> JsonObject:
    return {"type": "text", "text": text}


def schema_notes(schema: Any) -> list[Message]:
    """Return what stands for a reply schema in the chat format, whose own must be strict."""
    if not schema:
        return []
    words = f"Reply with JSON alone, in this schema: {json.dumps(schema, ensure_ascii=False)}"
    return [{"role": "system", "content": [text_block(words)]}]


def chat_tool(name: str, tool: JsonObject, parameters: Any) -> JsonSchema:
    schema = parameters if isinstance(parameters, dict) else {}
    return {"name": name, "description": text_at(tool, "description"), "parameters": schema}


def refuse_fields(body: JsonObject, *names: str) -> None:
    for name in names:
        if body.get(name):
            raise Refused(
                f"The request had {name!r}, which uses something that the provider keeps or runs."
            )


def refuse_tool(kind: object) -> NoReturn:
    raise Refused(
        f"The request offered a tool of type {quoted(kind)}. Only tools that the program defines"
        " and runs itself are allowed."
    )


def refuse_content(kind: object) -> NoReturn:
    raise Refused(f"The request had content of type {quoted(kind)}, which is not allowed.")


def refuse_link() -> NoReturn:
    raise Refused("The request named a file by its URL or id, which the provider would fetch.")
