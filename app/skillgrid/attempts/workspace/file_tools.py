"""The tools that only a workspace has."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import partial
from inspect import iscoroutinefunction
from typing import Any

from skillgrid.attempts.tools import (
    LONGEST_RESULT,
    TEXT,
    Tool,
    ToolResult,
    shortened,
    text_argument,
)
from skillgrid.attempts.workspace.patches import changes_in
from skillgrid.attempts.workspace.tree import ToolError
from skillgrid.attempts.workspace.workspace import Workspace
from skillgrid.cases.searching import matching_lines
from skillgrid.formats.decoding import as_text, encode_like
from skillgrid.kit.text import count
from skillgrid.llm.messages import ToolCall, object_schema

_ABOUT_PATCHES = """Add, change or delete text files. `input` is a patch like this one:
*** Begin Patch
*** Add File: new.txt
+a line
*** Update File: old.txt
@@
 a line that stays
-a line that goes
+a line that comes
*** Delete File: gone.txt
*** End Patch"""


@dataclass(frozen=True)
class FileTools:
    workspace: Workspace

    def tools(self) -> list[Tool]:
        """Return the tools under their usual names."""
        return [self.write_tool(), self.edit_tool(), self.list_tool(), self.search_tool()]

    def write_tool(self, name: str = "write_file", path: str = "path") -> Tool:
        about = "Create or replace a text file."
        return _tool(name, about, self._write, path=path, content="content")

    def edit_tool(
        self,
        name: str = "edit_file",
        path: str = "path",
        old: str = "old_text",
        new: str = "new_text",
    ) -> Tool:
        about = f"Replace {old}, which must be in the file once, with {new}."
        return _tool(name, about, partial(self._edit, old), path=path, old_text=old, new_text=new)

    def list_tool(self, name: str = "list_files", path: str = "path") -> Tool:
        return _tool(name, 'List the files under a folder, such as ".".', self._list, path=path)

    def search_tool(self, name: str = "search", path: str = "path") -> Tool:
        about = 'Find the lines that match a regular expression, under a path such as ".".'
        return _tool(name, about, self._search, pattern="pattern", path=path)

    def patch_tool(self) -> Tool:
        return _tool("apply_patch", _ABOUT_PATCHES, self._patch, patch="input")

    def _patch(self, patch: str) -> str:
        tree, done = self.workspace.tree, []
        for path, data in changes_in(patch, tree):
            if data is None:
                tree.take({tree.resolve(path): None})
            else:
                self.workspace.write(path, data)
            done.append(f"{'Deleted' if data is None else 'Wrote'} {path}.")
        return "\n".join(done)

    def _write(self, path: str, content: str) -> str:
        self.workspace.write(path, content.encode())
        return f"Wrote {count(len(content), 'character')} to {path}."

    def _edit(self, old_key: str, path: str, old_text: str, new_text: str) -> str:
        data = self.workspace.tree.read(path)
        text = as_text(data) or ""
        times = text.count(old_text) if old_text else 0
        if times != 1:
            raise ToolError(f"{old_key} is in the file {times} times, and must be there once.")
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

    def _texts_under(self, path: str) -> dict[str, str]:
        return {name: as_text(data) or "" for name, data in self._files_under(path).items()}

    async def _search(self, pattern: str, path: str) -> str:
        texts = await asyncio.to_thread(self._texts_under, path)
        return "\n".join(await matching_lines(pattern, texts, LONGEST_RESULT))


def _tool(
    name: str, description: str, act: Callable[..., str | Awaitable[str]], **keys: str
) -> Tool:
    """Make a tool. `keys` has the name by which a model gives each of the parameters of `act`."""

    async def use(call: ToolCall) -> ToolResult:
        given = {parameter: text_argument(call, key) for parameter, key in keys.items()}
        if "path" in given and given["path"] is None:
            # The tools that only look take their path last, and it may be left out.
            default_path = "." if list(keys)[-1] == "path" else None
            other = text_argument(call, "file_path") or text_argument(call, "path")
            given["path"] = other or default_path
        if None in given.values():
            return ToolResult(
                f"Error: the arguments must be the strings {', '.join(keys.values())}."
            )
        try:
            result = shortened(await _perform(act, given), "[Nothing found.]")
            in_one_skill = re.search(r"skills/\w", given.get("path") or "")
            return result._replace(from_search="pattern" in keys and not in_one_skill)
        except (ToolError, ValueError) as error:
            return ToolResult(f"Error: {error}")

    return Tool(name, description, object_schema(**dict.fromkeys(keys.values(), TEXT)), use)


async def _perform(act: Callable[..., Any], given: Mapping[str, str | None]) -> str:
    doing = act(**given) if iscoroutinefunction(act) else asyncio.to_thread(act, **given)
    done: str = await doing
    return done
