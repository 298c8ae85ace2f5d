"""Files inside JSON: a map from path to text, or to base64 for what is not text."""

from base64 import b64decode, b64encode
from collections.abc import Mapping
from typing import Annotated

from pydantic import AfterValidator

from skillgrid.formats.decoding import as_text
from skillgrid.formats.paths import relative_path
from skillgrid.kit.schema import Input


def _valid_base64(text: str) -> str:
    compact = "".join(text.split())
    b64decode(compact, validate=True)
    return compact


class Binary(Input):
    base64: Annotated[str, AfterValidator(_valid_base64)]


def to_bytes(content: str | Binary) -> bytes:
    return content.encode() if isinstance(content, str) else b64decode(content.base64)


def as_bytes(files: Mapping[str, str | Binary]) -> dict[str, bytes]:
    return {path: to_bytes(content) for path, content in files.items()}


def from_bytes(data: bytes) -> str | Binary:
    """Return plain UTF-8 as text and all else as base64, so that no byte is lost."""
    try:
        if b"\x00" not in data:
            return data.decode()
    except UnicodeDecodeError:
        pass
    return Binary(base64=b64encode(data).decode())


def readable(data: bytes) -> str:
    """Return what a model is shown of a file."""
    text = as_text(data)
    return "[The file is not text. Only a program can open it.]" if text is None else text


def _with_relative_paths(files: dict[str, str | Binary]) -> dict[str, str | Binary]:
    normal: dict[str, str | Binary] = {}
    for path, content in files.items():
        if (relative := relative_path(path)) in normal:
            raise ValueError(f"{relative!r} is given twice")
        normal[relative] = content
    return normal


FileMap = Annotated[dict[str, str | Binary], AfterValidator(_with_relative_paths)]
