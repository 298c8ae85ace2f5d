"""Patches, in the format in which OpenAI's models edit files."""

import re
from collections.abc import Callable, Iterator

from skillgrid.attempts.workspace.tree import ToolError, Tree
from skillgrid.formats.decoding import as_text, encode_like

_FILE = re.compile(r"(?m)^\*\*\* (Add|Update|Delete) File: (.+)$")
_MOVE = "*** Move to: "
# From the strictest, as models are careless with white space.
_LIKENESSES: tuple[Callable[[str], str], ...] = (str, str.rstrip, str.strip)


def changes_in(patch: str, tree: Tree) -> Iterator[tuple[str, bytes | None]]:
    """Yield each path with its new content, or None if it is deleted. Raise ToolError."""
    _, *parts = _FILE.split(patch)
    if not parts:
        raise ToolError("The patch names no file to add, update or delete.")
    for change, written, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        path, all_lines = written.strip(), text.strip("\n").split("\n")
        lines = [line for line in all_lines if not line.startswith("*** ")]
        if change == "Add":
            yield path, "".join(f"{line.removeprefix('+')}\n" for line in lines if line).encode()
            continue
        data = tree.read(path)
        if change == "Delete":
            yield path, None
            continue
        target = all_lines[0][len(_MOVE) :].strip() if all_lines[0].startswith(_MOVE) else path
        yield target, encode_like(data, _updated(as_text(data) or "", lines, path))
        if tree.resolve(target) != tree.resolve(path):
            yield path, None


def _updated(text: str, patch_lines: list[str], path: str) -> str:
    lines = text.removesuffix("\n").split("\n") if text else []
    position = 0
    for anchor, hunk in _hunks(patch_lines):
        if anchor:
            position = _find([anchor], lines, position, path)
        old = [line[1:] for line in hunk if not line.startswith("+")]
        new = [line[1:] for line in hunk if not line.startswith("-")]
        if old:
            position = _find(old, lines, position, path)
            lines[position : position + len(old)] = new
            position += len(new)
        else:
            lines += new
    return "".join(f"{line}\n" for line in lines)


def _hunks(patch_lines: list[str]) -> list[tuple[str, list[str]]]:
    """Return each hunk's lines, with the line of the file that it comes after, if it says."""
    hunks: list[tuple[str, list[str]]] = [("", [])]
    for line in patch_lines:
        if line.startswith("@@"):
            hunks.append((re.sub(r"\A-\d.* @@", "", line[2:].strip()).strip(), []))
        else:
            hunks[-1][1].append(line)
    return hunks


def _find(wanted: list[str], lines: list[str], start: int, path: str) -> int:
    for like in _LIKENESSES:
        run, end = "".join(f"\n{like(line)}" for line in wanted), start
        # The lines are mostly close by, and each hunk must not cost a pass over the whole file.
        while end < len(lines):
            end += max(len(wanted), end - start)
            rest = "".join(f"\n{like(line)}" for line in lines[start:end])
            if (offset := f"{rest}\n".find(f"{run}\n")) >= 0:
                return start + rest.count("\n", 0, offset)
    raise ToolError(f"These lines are not in {path}:\n" + "\n".join(wanted))
