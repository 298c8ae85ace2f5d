"""What a document holds, as checks and judges see it."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import PurePosixPath

MAX_PICTURES = 8
MAX_PICTURE_SIDE_PIXELS = 1024


class Kind(StrEnum):
    SPREADSHEET = "spreadsheet"
    WORD = "Word document"
    PRESENTATION = "presentation"
    PDF = "PDF"
    IMAGE = "image"


_KINDS = {
    ".xlsx": Kind.SPREADSHEET,
    ".xlsm": Kind.SPREADSHEET,
    ".docx": Kind.WORD,
    ".pptx": Kind.PRESENTATION,
    ".pdf": Kind.PDF,
    **dict.fromkeys(
        [".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff"], Kind.IMAGE
    ),
}


def kind_of(path: str) -> Kind | None:
    return _KINDS.get(PurePosixPath(path).suffix.lower())


@dataclass(frozen=True)
class Picture:
    title: str
    """Where the picture is, such as "page 2". It is empty for an image file itself."""
    url: str
    """A data: URL of a PNG or a JPEG."""


@dataclass(frozen=True)
class Document:
    text: str | None
    """The document's own words, with no labels of ours. An image or a scan has None."""
    described: str
    """The content with its structure and formatting, for a judge."""
    pictures: list[Picture] = field(default_factory=list)
    pictures_left_out: int = 0
    """How many pictures were not asked for, were too many, or could not be decoded."""
    gap: str | None = None
    """What `text` lacks, as a clause that follows the file's name."""


class Unreadable(Exception):
    """A document cannot be read. The message is a clause that follows the file's name."""
