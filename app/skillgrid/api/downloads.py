"""Replies that are files."""

from collections.abc import Iterator
from typing import IO
from urllib.parse import quote

from fastapi import Response
from fastapi.responses import StreamingResponse


def download(content: bytes, filename: str, media_type: str) -> Response:
    return Response(content, headers=_headers(filename), media_type=media_type)


def download_file(file: IO[bytes], filename: str, media_type: str) -> Response:
    """Closes the file."""

    def chunks() -> Iterator[bytes]:
        with file:
            yield from iter(lambda: file.read(2**20), b"")

    return StreamingResponse(chunks(), headers=_headers(filename), media_type=media_type)


def _headers(filename: str) -> dict[str, str]:
    return {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(filename, safe='')}",
        "X-Content-Type-Options": "nosniff",
    }
