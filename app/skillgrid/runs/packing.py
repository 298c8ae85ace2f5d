"""An attempt as it is stored: with no answer written twice, and compressed.

An answer stands in the attempt's `output`, in its `answers` and in its transcript. The output is
stored apart, as lists of trials show it. The others are slices of that or of an earlier answer.
"""

import zlib
from collections.abc import Iterator
from functools import reduce
from operator import getitem
from typing import Any

from skillgrid.attempts.attempt import Attempt
from skillgrid.storage.documents import ZLIB_LEVEL, VersionedJson, compress, decompress

_DOCUMENT = VersionedJson("attempt", Attempt)
_SLICES = "$slices"
# A slice takes about this much to write down.
_SHORTEST_SLICE = 64
# A shorter output gains too little.
_SHORTEST_PACKED_OUTPUT = 500

_Path = tuple[str | int, ...]


def pack_output(output: str | None) -> bytes | None:
    """Return the output compressed, or None if it is better stored as it is."""
    if output is None or len(output) < _SHORTEST_PACKED_OUTPUT:
        return None
    return zlib.compress(output.encode(), ZLIB_LEVEL)


def unpack_output(packed: bytes) -> str:
    return zlib.decompress(packed).decode()


def unpack_output_start(start: bytes) -> str:
    """Return as much of an output as its first packed bytes hold."""
    return zlib.decompressobj().decompress(start).decode(errors="ignore")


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
