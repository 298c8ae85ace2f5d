"""What an eval format is, and its two usual kinds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from skillgrid.eval_formats.content import EvalContent, looks_like_json
from skillgrid.eval_formats.records import Records


class EvalFormat(Protocol):
    @property
    def suffixes(self) -> tuple[str, ...]:
        """The endings of the files to try in a folder or a zip. Content decides the format."""

    def recognizes(self, content: EvalContent) -> bool:
        """Say whether the file is in this format, even if it is broken."""

    def read(self, content: EvalContent) -> Records:
        """Read a file that it recognises. Raises Invalid if that is broken."""


@dataclass(frozen=True)
class DocumentFormat:
    """A format that is a shape of JSON, JSON Lines or YAML."""

    recognizes_document: Callable[[Any], bool]
    read_document: Callable[[Any], Records]
    suffixes: tuple[str, ...] = (".json", ".jsonl", ".ndjson", ".yaml", ".yml")

    def recognizes(self, content: EvalContent) -> bool:
        return self.recognizes_document(content.document)

    def read(self, content: EvalContent) -> Records:
        records = self.read_document(content.document)
        records.warnings += content.document_warnings
        return records


@dataclass(frozen=True)
class TextFormat:
    """A format with a syntax of its own, such as a table. It is never looked for inside JSON."""

    recognizes_text: Callable[[str], bool]
    read_text: Callable[[str], Records]
    suffixes: tuple[str, ...]

    def recognizes(self, content: EvalContent) -> bool:
        return not looks_like_json(content.text) and self.recognizes_text(content.text)

    def read(self, content: EvalContent) -> Records:
        return self.read_text(content.text)
