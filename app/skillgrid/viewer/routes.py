"""The routes that serve the viewer's page and its files."""

import json
from functools import cache
from pathlib import Path

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse

from skillgrid.kit.problems import NotFound
from skillgrid.kit.terms import ClientName, ProgramName
from skillgrid.viewer.files import STATIC

router = APIRouter(include_in_schema=False)

# Not guessed, as Windows' registry can call a script plain text.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self';"
    " img-src 'self' blob:; connect-src 'self'; base-uri 'none'; form-action 'none';"
    " frame-ancestors 'none'; require-trusted-types-for 'script'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


@cache
def _files() -> dict[str, bytes]:
    found = (path for path in STATIC.rglob("*") if path.suffix in _MEDIA_TYPES)
    files = {path.relative_to(STATIC).as_posix(): path.read_bytes() for path in found}
    # Written here, so that a new client or program needs no edit of the viewer.
    files["lib/clients.js"] = (
        f"export const CLIENTS = {json.dumps(list(ClientName))};\n"
        f"export const PROGRAMS = {json.dumps(list(ProgramName))};\n"
    ).encode()
    return files


@router.get("/")
async def redirect_to_viewer() -> Response:
    return RedirectResponse("/ui")


@router.get("/ui/static/{name:path}")
async def get_file(name: str) -> Response:
    if name not in _files():
        raise NotFound("file", name)
    return Response(_files()[name], headers=_HEADERS, media_type=_MEDIA_TYPES[Path(name).suffix])


@router.get("/docs")
async def get_docs() -> Response:
    # Swagger UI has inline styles and images, which the viewer's own policy forbids.
    policy = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:"
    headers = _HEADERS | {"Content-Security-Policy": f"{policy}; frame-ancestors 'none'"}
    return Response(_files()["docs/index.html"], headers=headers, media_type="text/html")


@router.get("/ui")
@router.get("/ui/{_page:path}")
async def get_page() -> Response:
    return await get_file("index.html")
