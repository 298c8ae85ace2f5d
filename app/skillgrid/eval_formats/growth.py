"""How large an eval file's cases are, once each has its own copy of all that they share."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from pydantic_core import to_json

from skillgrid.cases.case import Case
from skillgrid.eval_formats.records import unreadable

# Storing cases, or replying with them, takes over three times their size.
_ALWAYS_ALLOWED_BYTES = 20 * 2**20
_MOST_BYTES = 64 * 2**20
_MOST_GROWTH = 100
_LONG_TEXT = 1000
_PIECE = 2**18


@dataclass
class Growth:
    """Refuses cases that are large, and far larger than the zip in which they could have come."""

    _size_bytes: int = 0
    _zipped_bytes: int = 0
    _sizes: dict[str, int] = field(default_factory=dict)
    """Of each long text, as JSON."""
    _not_yet_zipped: list[str] = field(default_factory=list)

    def add(self, case: Case) -> None:
        for text in _texts_in(case.model_dump(exclude_defaults=True)):
            self._size_bytes += self._size_of(text)
            if self._size_bytes > _ALWAYS_ALLOWED_BYTES:
                self._refuse_if_swollen()

    def _size_of(self, text: str) -> int:
        if len(text) < _LONG_TEXT:
            return len(to_json(text))
        if text not in self._sizes:
            pieces = (text[start : start + _PIECE] for start in range(0, len(text), _PIECE))
            self._sizes[text] = sum(len(to_json(piece)) for piece in pieces)
            self._not_yet_zipped.append(text)
        return self._sizes[text]

    def _refuse_if_swollen(self) -> None:
        while self._not_yet_zipped:
            self._zipped_bytes += len(zlib.compress(self._not_yet_zipped.pop().encode()))
        most_bytes = min(max(_ALWAYS_ALLOWED_BYTES, _MOST_GROWTH * self._zipped_bytes), _MOST_BYTES)
        if self._size_bytes > most_bytes:
            raise unreadable(
                f"Its cases take over {most_bytes // 2**20} MiB, as each has its own copy of the"
                " files that it names. Split it, or put what they share in a folder `setup`"
                " beside it."
            )


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _texts_in([*value, *value.values()])
    elif isinstance(value, list):
        for item in value:
            yield from _texts_in(item)
