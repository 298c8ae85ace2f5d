"""What is in a trial's files, for the checks by code and for the judge alike."""

from typing import Protocol

from skillgrid.documents.document import Document, Kind, Unreadable, kind_of
from skillgrid.formats.decoding import as_text

_MOST_OF_A_KIND = 20


class ReadDocument(Protocol):
    """A way to read a document. It raises Unreadable."""

    async def __call__(self, kind: Kind, data: bytes, /) -> Document: ...


def plain_text(path: str, data: bytes) -> str | None:
    """Return the file's text, unless it is binary or a PDF, which can be all letters."""
    return None if kind_of(path) is Kind.PDF and b"%PDF-" in data[:1024] else as_text(data)


def only_text_remark(kind: Kind) -> str:
    return f"It is plain text, and no real {kind}."


class TrialDocuments:
    """The documents among one trial's files. Each is read once."""

    def __init__(self, read: ReadDocument) -> None:
        self._read = read
        self._results: dict[tuple[Kind, bytes], Document | Unreadable] = {}

    async def read(self, path: str, data: bytes) -> Document:
        """Read a file that is not plain text. Raise Unreadable."""
        kind = kind_of(path)
        if kind is None:
            raise Unreadable("is not text, a document or an image")
        if (kind, data) not in self._results:
            if sum(own is kind for own, _ in self._results) == _MOST_OF_A_KIND:
                raise Unreadable(f"is past the limit of {_MOST_OF_A_KIND} of its kind in a trial")
            try:
                self._results[kind, data] = await self._read(kind, data)
            except Unreadable as cause:
                self._results[kind, data] = cause
        result = self._results[kind, data]
        if isinstance(result, Unreadable):
            raise result
        return result
