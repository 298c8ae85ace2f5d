"""What an eval format is, and its two usual kinds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from skillgrid.eval_formats.content import EvalContent, looks_like_json
from skillgrid.eval_formats.records import Records
from skillgrid.eval_formats.source import EvalSource

DOCUMENT_SUFFIXES = (".json", ".jsonl", ".ndjson", ".yaml", ".yml")


class EvalFormat(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def suffixes(self) -> tuple[str, ...]:
        """The endings of the files to try in a folder or a zip. Content decides the format."""

    def read(self, content: EvalContent, source: EvalSource) -> Records | None:
        """Read a file, or return None if it is in another format. Raises Invalid if broken."""


@dataclass(frozen=True)
class DocumentFormat:
    """A format that is a shape of JSON, JSON Lines or YAML."""

    name: str
    recognizes_document: Callable[[Any], bool]
    read_document: Callable[[Any, EvalSource], Records]
    suffixes: tuple[str, ...] = DOCUMENT_SUFFIXES

    def read(self, content: EvalContent, source: EvalSource) -> Records | None:
        if not self.recognizes_document(content.document):
            return None
        records = self.read_document(content.document, source)
        records.warnings += content.document_warnings
        return records


@dataclass(frozen=True)
class TextFormat:
    """A format with a syntax of its own, such as a table. It is never looked for inside JSON."""

    name: str
    read_text: Callable[[str, EvalSource], Records | None]
    suffixes: tuple[str, ...]

    def read(self, content: EvalContent, source: EvalSource) -> Records | None:
        if looks_like_json(content.text):
            return None
        return self.read_text(content.text, source)
