"""The tools that only a workspace has."""

import asyncio
import re
import time
from collections.abc import Callable
from dataclasses import dataclass

from skillgrid.attempts.tools import TEXT, Tool, ToolResult, shortened, text_argument
from skillgrid.attempts.workspace.tree import ToolError
from skillgrid.attempts.workspace.workspace import Workspace
from skillgrid.cases.patterns import read_pattern
from skillgrid.formats.decoding import as_text, encode_like
from skillgrid.kit.text import clip, count
from skillgrid.llm.messages import ToolCall, object_schema

_SEARCH_SECONDS = 2


@dataclass(frozen=True)
class FileTools:
    workspace: Workspace

    def tools(self) -> list[Tool]:
        return [
            _tool("write_file", "Create or replace a text file.", self._write, "path", "content"),
            _tool(
                "edit_file",
                "Replace old_text, which must be in the file once, with new_text.",
                self._edit,
                "path",
                "old_text",
                "new_text",
            ),
            _tool("list_files", 'List the files under a folder, such as ".".', self._list, "path"),
            _tool(
                "search",
                'Find the lines that match a regular expression, under a path such as ".".',
                self._search,
                "pattern",
                "path",
            ),
        ]

    def _write(self, path: str, content: str) -> str:
        self.workspace.write(path, content.encode())
        return f"Wrote {count(len(content), 'character')} to {path}."

    def _edit(self, path: str, old_text: str, new_text: str) -> str:
        data = self.workspace.tree.read(path)
        text = as_text(data) or ""
        times = text.count(old_text) if old_text else 0
        if times != 1:
            raise ToolError(f"old_text is in the file {times} times, and must be there once.")
        self.workspace.write(path, encode_like(data, text.replace(old_text, new_text)))
        return f"Edited {path}."

    def _files_under(self, path: str) -> dict[str, bytes]:
        tree = self.workspace.tree
        top = tree.resolve(path)
        if top and top not in tree.nodes:
            raise ToolError(f"There is no folder {path!r}.")
        files = sorted(tree.files.items())
        return {p: data for p, data in files if not top or f"{p}/".startswith(f"{top}/")}

    def _list(self, path: str) -> str:
        return "\n".join(self._files_under(path))

    def _search(self, pattern: str, path: str) -> str:
        deadline = time.monotonic() + _SEARCH_SECONDS
        found = []
        try:
            compiled = read_pattern(pattern)
            for name, data in self._files_under(path).items():
                for number, line in enumerate((as_text(data) or "").split("\n"), 1):
                    left = max(deadline - time.monotonic(), 1e-6)
                    if compiled.search(line, left) is not None:
                        found.append(f"{name}:{number}:{clip(line, 500)}")
        except ValueError as flaw:
            raise ToolError(f"The pattern {flaw}.") from None
        except TimeoutError:
            raise ToolError("The search took too long. Use a simpler pattern.") from None
        return "\n".join(found)


def _tool(name: str, description: str, act: Callable[..., str], *keys: str) -> Tool:
    async def use(call: ToolCall) -> ToolResult:
        given = {key: text_argument(call, key) for key in keys}
        if given["path"] is None:
            # The tools that only look take their path last, and it may be left out.
            default_path = "." if keys[-1] == "path" else None
            given["path"] = text_argument(call, "file_path") or default_path
        if None in given.values():
            return ToolResult(f"Error: the arguments must be the strings {', '.join(keys)}.")
        try:
            result = shortened(await asyncio.to_thread(act, **given), "[Nothing found.]")
            in_one_skill = re.search(r"skills/\w", given.get("path") or "")
            return result._replace(from_search=name == "search" and not in_one_skill)
        except (ToolError, ValueError) as error:
            return ToolResult(f"Error: {error}")

    return Tool(name, description, object_schema(**dict.fromkeys(keys, TEXT)), use)
