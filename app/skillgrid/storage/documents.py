"""The column types for JSON that has a shape and a version."""

import zlib
from collections.abc import Callable
from functools import partial
from typing import Any, get_origin

from pydantic import BaseModel, TypeAdapter
from pydantic_core import from_json, to_json
from sqlalchemy import JSON, Dialect, LargeBinary, TypeDecorator
from sqlalchemy.types import TypeEngine

from skillgrid.kit.stored import STORED
from skillgrid.storage.pacing import ConversionPacer
from skillgrid.storage.upgrades import current_version, upgrade

_VERSION = "$version"
_CONTENT = "$content"
# Higher levels cost much more CPU, and save little.
ZLIB_LEVEL = 2


class VersionedJson(TypeDecorator[Any]):
    """A document that is written from a type that Pydantic knows, and upgraded when it is read."""

    impl: TypeEngine[Any] = JSON(none_as_null=True)
    cache_ok = True

    def __init__(self, document: str, shape: Any) -> None:
        super().__init__()
        self.document = document
        self.shape = shape
        self._adapter: TypeAdapter[Any] = TypeAdapter(shape)
        self._pacer = ConversionPacer()

    def process_bind_param(self, value: Any, dialect: Dialect) -> Any:
        return None if value is None else self.dump(value)

    def process_result_value(self, value: Any, dialect: Dialect) -> Any:
        return None if value is None else self.load(value)

    def dump(self, value: Any) -> Any:
        content = self._convert(partial(self._adapter.dump_python, mode="json"), value)
        version = {_VERSION: current_version(self.document)}
        if isinstance(value, BaseModel):
            # Its fields stay at the top, so that one query finds them in rows of any version.
            return version | content
        return version | {_CONTENT: content}

    def load(self, stored: Any) -> Any:
        content = upgrade(self.document, *_unwrap(stored))
        return self._convert(partial(self._adapter.validate_python, context=STORED), content)

    def _convert(self, change: Callable[[Any], Any], value: Any) -> Any:
        if get_origin(self.shape) is list and isinstance(value, list):
            return self._pacer.convert_list(change, value)
        return self._pacer.convert(change, value)


class CompressedJson(VersionedJson):
    """A document that may be long, and that no query looks into."""

    impl = LargeBinary()
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> bytes | None:
        return None if value is None else compress(self.dump(value))

    def process_result_value(self, value: Any, dialect: Dialect) -> Any:
        return None if value is None else self.load(decompress(value))


def compress(document: Any) -> bytes:
    return zlib.compress(to_json(document), ZLIB_LEVEL)


def decompress(data: bytes) -> Any:
    # A migration can move a document to such a column, but cannot compress it.
    return from_json(data if data.startswith(b"{") else zlib.decompress(data))


def _unwrap(stored: Any) -> tuple[int, Any]:
    """Return a stored document's version and content."""
    # An unversioned map of files may have one named "$version", but its content is no number.
    if not (isinstance(stored, dict) and isinstance(stored.get(_VERSION), int)):
        return 1, stored
    fields = dict(stored)
    version = fields.pop(_VERSION)
    return version, fields.get(_CONTENT, fields)
