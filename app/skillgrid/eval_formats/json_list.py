"""Adding to and taking from the list of cases in a JSON file, with every other character kept."""

import json
import re
from collections.abc import Container, Iterator, Sequence
from typing import Any, NamedTuple

from skillgrid.eval_formats.vocabulary import LISTS
from skillgrid.kit.problems import Invalid

_DECODER = json.JSONDecoder()
_GAP = re.compile(r"[\s,:]*")


class _Value(NamedTuple):
    parsed: Any
    start: int
    end: int


class JsonList:
    def __init__(self, text: str) -> None:
        """Raises Invalid unless the text is a list, or an object with a list of cases."""
        self._text = text
        self._list = _list_in(text)
        self._items = list(_values_in(text, self._list))

    @property
    def entries(self) -> list[Any]:
        return [item.parsed for item in self._items]

    def edited(self, removed: Container[int], added: Sequence[Any], *, ascii_only: bool) -> str:
        """Return the text without the entries at those positions, and with more at the end."""
        text, inside, closing = self._text, self._list.start + 1, self._list.end - 1
        if self._items:
            before = text[inside : self._items[0].start]
            after = text[self._items[-1].end : closing]
        else:
            margin = _margin_of(text[text.rfind("\n", 0, inside) + 1 :])
            before, after = f"\n{margin}  ", f"\n{margin}"
        line_start = before[before.rfind("\n") :] if "\n" in before else ""
        pieces = [
            (text[self._items[at - 1].end : item.start] if at else "", text[item.start : item.end])
            for at, item in enumerate(self._items)
            if at not in removed
        ]
        indent = self._indent(line_start)
        for entry in added:
            written = json.dumps(entry, indent=indent, ensure_ascii=ascii_only)
            pieces.append((f",{line_start or ' '}", written.replace("\n", line_start)))
        body = "".join(gap + piece if at else piece for at, (gap, piece) in enumerate(pieces))
        return text[:inside] + before + body + after + text[closing:]

    def _indent(self, line_start: str) -> str | None:
        """Return one step of the last entry's indent, or None if entries take a line each."""
        if not self._items:
            return "  "
        _, *lines = self._text[self._items[-1].start : self._items[-1].end].split("\n")
        if not (lines and line_start):
            return None
        return _margin_of(lines[0]).removeprefix(line_start[1:])


def _margin_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _list_in(text: str) -> _Value:
    try:
        root = _Value(json.loads(text), len(text) - len(text.lstrip()), len(text.rstrip()))
    except (ValueError, RecursionError):
        root = _Value(None, 0, 0)
    candidates = [root]
    if isinstance(root.parsed, dict):
        parts = list(_values_in(text, root))
        fields = {name.parsed: value for name, value in zip(parts[::2], parts[1::2], strict=True)}
        candidates = [fields[name] for name in LISTS if name in fields]
    for candidate in candidates:
        if isinstance(candidate.parsed, list):
            return candidate
    raise Invalid("not_appendable", "It is not a plain JSON list of cases. Name another file.")


def _values_in(text: str, container: _Value) -> Iterator[_Value]:
    """Yield a list's items, or an object's names and values in turn."""
    position = container.start + 1
    while (gap := _GAP.match(text, position)) and gap.end() < container.end - 1:
        parsed, position = _DECODER.raw_decode(text, gap.end())
        yield _Value(parsed, gap.end(), position)
