"""An attempt as it is stored: with no answer written twice, and compressed.

An answer stands in the attempt's `output`, in its `answers` and in its transcript. The trial's
own column has the output, and the others are stored as slices of that or of an earlier answer.
"""

from collections.abc import Iterator
from functools import reduce
from operator import getitem
from typing import Any

from skillgrid.attempts.attempt import Attempt
from skillgrid.storage.documents import VersionedJson, compress, decompress

_DOCUMENT = VersionedJson("attempt", Attempt)
_SLICES = "$slices"
# A slice takes about this much to write down.
_SHORTEST_SLICE = 64

_Path = tuple[str | int, ...]


def pack_attempt(attempt: Attempt) -> bytes:
    """Return all of the attempt but its output."""
    document = _DOCUMENT.dump(attempt)
    sources: dict[_Path, str] = {("output",): document.pop("output")}
    slices = []
    for path, text in _said_by_the_model(attempt):
        if len(text) < _SHORTEST_SLICE:
            continue
        for source_path, source in sources.items():
            if (start := source.find(text)) >= 0:
                slices.append((path, source_path, start, start + len(text)))
                _put(document, path, "")
                break
        else:
            if path[0] == "answers":
                sources[path] = text
    return compress(document | {_SLICES: slices})


def unpack_attempt(packed: bytes, output: str) -> Attempt:
    document = decompress(packed) | {"output": output}
    # Before any upgrade, as the paths are those of the version that was stored.
    for path, source_path, start, end in document.pop(_SLICES):
        _put(document, path, reduce(getitem, source_path, document)[start:end])
    attempt: Attempt = _DOCUMENT.load(document)
    return attempt


def _said_by_the_model(attempt: Attempt) -> Iterator[tuple[_Path, str]]:
    for at, answer in enumerate(attempt.answers):
        yield ("answers", at), answer
    for at, turn in enumerate(attempt.transcript):
        if turn.role == "assistant":
            yield ("transcript", at, "content"), turn.content


def _put(document: Any, path: _Path, text: str) -> None:
    reduce(getitem, path[:-1], document)[path[-1]] = text
