"""The tools of Responses: functions, free-form tools and a search, some of them in namespaces."""

import re
from collections.abc import Iterable
from typing import Any

from skillgrid.llm.bridge.requests.call import ResponsesTool, chat_tool, only, refuse_tool
from skillgrid.llm.messages import JsonSchema, object_schema
from skillgrid.llm.readers.reading import JsonObject, objects_at, text_at

_FIELDS = {
    "function": ("name", "parameters", "strict", "output_schema", "defer_loading"),
    "custom": ("name", "format", "defer_loading"),
    "tool_search": ("execution", "parameters"),
    "namespace": ("name",),
}
_LONGEST_NAME = 64


def allowed_tools(sent: Any) -> list[JsonObject]:
    """Return the tools, with only their known fields. Raise Refused if the provider runs any."""
    tools = []
    for tool in objects_at(sent):
        kind = text_at(tool, "type")
        if kind not in _FIELDS or (kind == "tool_search" and tool.get("execution") != "client"):
            refuse_tool(kind)
        tools.append(only(tool, "type", "description", *_FIELDS[kind]))
        if kind == "namespace":
            tools[-1]["tools"] = allowed_tools(tool.get("tools"))
    return tools


class Toolbox:
    """Those tools as plain functions, each under its own name unless that is taken."""

    def __init__(self, tools: Iterable[JsonObject]) -> None:
        self.chat_tools: list[JsonSchema] = []
        self.by_name: dict[str, ResponsesTool] = {}
        self._names: dict[tuple[str, str], str] = {}
        for tool in tools:
            self._add(tool, "")

    def name_of(self, name: str, namespace: str) -> str:
        return self._names.get((name, namespace), name)

    def _add(self, tool: JsonObject, namespace: str) -> None:
        kind = tool["type"]
        own_name = text_at(tool, "name") or kind
        if kind == "namespace":
            for inner in tool["tools"]:
                self._add(inner, own_name)
        elif (own_name, namespace) not in self._names:
            name = f"{namespace}__{own_name}" if own_name in self.by_name else own_name
            name = re.sub(r"[^a-zA-Z0-9_-]", "_", name)[-_LONGEST_NAME:]
            self._names[own_name, namespace] = name
            self.by_name[name] = ResponsesTool(kind, own_name, namespace)
            parameters = _free_form(tool) if kind == "custom" else tool.get("parameters")
            self.chat_tools.append(chat_tool(name, tool, parameters))


def _free_form(tool: JsonObject) -> JsonSchema:
    about = "The tool's whole input, as plain text."
    if grammar := text_at(tool, "format", "definition"):
        about += f" It follows this grammar:\n{grammar}"
    return object_schema(input={"type": "string", "description": about})
