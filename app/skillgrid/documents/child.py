"""The process that reads one document."""

import json
from dataclasses import asdict
from importlib import import_module
from io import BytesIO
from typing import Any
from zipfile import BadZipFile, ZipFile

from skillgrid.documents.document import Document, Kind, Unreadable
from skillgrid.documents.draft import Draft
from skillgrid.kit.capped_child import serve
from skillgrid.kit.text import clip, one_line, storable

# Each is imported only when needed, as its library takes longer to load than most files to read.
_MODULES = {
    Kind.SPREADSHEET: "spreadsheet",
    Kind.WORD: "word",
    Kind.PRESENTATION: "presentation",
    Kind.PDF: "pdf",
    Kind.IMAGE: "image",
}
_ZIPPED = {Kind.SPREADSHEET, Kind.WORD, Kind.PRESENTATION}


def read(
    kind: Kind, data: bytes, *, with_pictures: bool, max_chars: int, max_memory_bytes: int
) -> Document:
    """Read a document in this process, and turn whatever its library raises into `Unreadable`."""
    too_large = Unreadable(f"needs more than {max_memory_bytes // 2**20:,} MiB of memory to read")
    draft = Draft(max_chars, with_pictures=with_pictures)
    try:
        # The libraries hold a part several times over. This also guards macOS, which has no limit.
        if kind in _ZIPPED and _unpacked_bytes(data) > max_memory_bytes / 4:
            raise too_large
        import_module(f"skillgrid.documents.{_MODULES[kind]}").read(data, draft)
        return draft.finish()
    except Unreadable:
        raise
    except MemoryError:
        raise too_large from None
    except Exception as error:
        article = "an" if kind is Kind.IMAGE else "a"
        raise Unreadable(f"could not be read as {article} {kind}: {_cause(error)}") from error


def _unpacked_bytes(data: bytes) -> int:
    with ZipFile(BytesIO(data)) as archive:
        return sum(entry.file_size for entry in archive.infolist())


def _cause(error: BaseException) -> str:
    error = error.__cause__ or error
    if isinstance(error, BadZipFile) and "not a zip file" in str(error):
        return "it is not a zip file"
    if isinstance(error, KeyError):
        return f"a part that it needs is missing ({clip(storable(str(error.args[0])), 200)})"
    return clip(storable(one_line(str(error))), 200).rstrip(".") or type(error).__name__


def _handle(request: dict[str, Any], data: bytes) -> str:
    try:
        return json.dumps(asdict(read(Kind(request.pop("kind")), data, **request)))
    except Unreadable as error:
        return json.dumps({"unreadable": str(error)})


if __name__ == "__main__":
    serve(_handle)
