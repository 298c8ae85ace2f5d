"""The tool calls inside a tool call: Codex's scripts and patches, which each stand for several."""

import json
import re
from collections.abc import Iterator

from skillgrid.attempts.tools import text_argument
from skillgrid.llm.messages import ToolCall

_SCRIPTED_CALL = re.compile(r"\btools\.(\w+)\s*\(")
_STRING = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\.)*`"""
_WHOLE_ARGUMENT = re.compile(rf"\s*({_STRING})\s*\)", re.DOTALL)
_FIELD = re.compile(rf"""[{{,]\s*["']?(\w+)["']?\s*:\s*({_STRING})\s*(?=[,}}])""", re.DOTALL)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_PATCHED_FILE = re.compile(r"(?m)^\*\*\* (Add|Update|Delete) File: (.+)$")
_MOST_CALLS = 100


def with_inner_calls(call: ToolCall) -> Iterator[ToolCall]:
    """Yield the call, and then those that it makes, under the names that checks know."""
    yield call
    text = text_argument(call, "input") or ""
    if call.name == "exec":
        for name, arguments in _in_script(text):
            yield from with_inner_calls(_call(call, name, arguments))
    elif call.name == "apply_patch":
        _, *parts = _PATCHED_FILE.split(text, _MOST_CALLS)
        for change, path, lines in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
            name = "write_file" if change == "Add" else "edit_file"
            yield _call(call, name, {"path": path.strip(), "patch": lines})


def unescaped(text: str) -> str:
    """Return text with the escapes of JavaScript and JSON undone."""

    def character(escape: re.Match[str]) -> str:
        return chr(int(escape[1], 16)) if escape[1] else _ESCAPES.get(escape[2], escape[2])

    return re.sub(r"\\u(?![dD][89a-fA-F])([0-9a-fA-F]{4})|\\(.)", character, text)


def _in_script(script: str) -> Iterator[tuple[str, dict[str, str]]]:
    _, *parts = _SCRIPTED_CALL.split(script, _MOST_CALLS)
    for name, rest in zip(parts[::2], parts[1::2], strict=True):
        fields = {key: unescaped(text[1:-1]) for key, text in reversed(_FIELD.findall(rest))}
        if whole := _WHOLE_ARGUMENT.match(rest):
            fields = {"input": unescaped(whole[1][1:-1])}
        elif not fields.keys() & {"cmd", "path"} or "${" in fields.get("cmd", ""):
            # The script works the argument out, so any of it may be a part.
            fields["input"] = unescaped(re.sub(r"""["'`](?=\*\*\* )""", "\n", script))
        yield name, fields


def _call(outer: ToolCall, name: str, arguments: dict[str, str]) -> ToolCall:
    return ToolCall(id=outer.id, name=name, arguments=json.dumps(arguments, ensure_ascii=False))
