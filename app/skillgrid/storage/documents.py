"""The column type for JSON that has a shape and a version."""

from typing import Any

from pydantic import BaseModel, TypeAdapter
from sqlalchemy import JSON, Dialect, TypeDecorator

from skillgrid.storage.upgrades import current_version, upgrade

_VERSION = "$version"
_CONTENT = "$content"


class VersionedJson(TypeDecorator[Any]):
    """A document that is written from a type that Pydantic knows, and upgraded when it is read."""

    impl = JSON(none_as_null=True)
    cache_ok = True

    def __init__(self, document: str, shape: Any) -> None:
        super().__init__()
        self.document = document
        self.shape = shape
        self._adapter: TypeAdapter[Any] = TypeAdapter(shape)

    def process_bind_param(self, value: Any, dialect: Dialect) -> Any:
        if value is None:
            return None
        content = self._adapter.dump_python(value, mode="json")
        version = {_VERSION: current_version(self.document)}
        if isinstance(value, BaseModel):
            # Its fields stay at the top, so that one query finds them in rows of any version.
            return version | content
        return version | {_CONTENT: content}

    def process_result_value(self, value: Any, dialect: Dialect) -> Any:
        if value is None:
            return None
        return self._adapter.validate_python(upgrade(self.document, *_unwrap(value)))


def _unwrap(stored: Any) -> tuple[int, Any]:
    """Return a stored document's version and content."""
    # An unversioned map of files may have one named "$version", but its content is no number.
    if not (isinstance(stored, dict) and isinstance(stored.get(_VERSION), int)):
        return 1, stored
    fields = dict(stored)
    version = fields.pop(_VERSION)
    return version, fields.get(_CONTENT, fields)
