"""A file that a trial wrote, in a form that is safe and small enough to show."""

import asyncio
from typing import Literal

from skillgrid.documents.document import Kind, Unreadable, kind_of
from skillgrid.documents.reader import DocumentReader
from skillgrid.grading.contents import only_text_remark, plain_text
from skillgrid.kit.schema import Output

MOST_PREVIEW_CHARS = 50_000


class PreviewPicture(Output):
    title: str
    """Where it is, such as "page 2". It is empty for an image file itself."""
    url: str
    """A data: URL of a PNG or a JPEG that Skillgrid made, of at most 1,024 pixels a side."""


class FilePreview(Output):
    """What a judge is shown of a file. HTML and SVG are text, and must be shown as text."""

    path: str
    kind: Literal["text", "document", "image", "unreadable"]
    text: str | None = None
    """Of a document, its content with its structure and formatting."""
    chars_left_out: int = 0
    """Those after the first 50,000."""
    pictures: list[PreviewPicture] = []
    remarks: list[str] = []
    """What the preview lacks, or why there is none."""


async def preview_file(path: str, data: bytes, reader: DocumentReader) -> FilePreview:
    kind = kind_of(path)
    if (text := await asyncio.to_thread(plain_text, path, data)) is not None:
        remarks = [only_text_remark(kind)] if kind else []
        return _with_text(FilePreview(path=path, kind="text", remarks=remarks), text)
    if kind is None:
        return _unreadable(path, "is not text, a document or an image")
    try:
        document = await reader.read(kind, data, with_pictures=True)
    except Unreadable as cause:
        return _unreadable(path, str(cause))
    remarks = [f"It {document.gap}."] if document.gap else []
    if document.pictures_left_out:
        remarks.append(f"Pictures or pages that are not shown: {document.pictures_left_out:,}.")
    preview = FilePreview(
        path=path,
        kind="image" if kind is Kind.IMAGE else "document",
        pictures=[PreviewPicture.model_validate(each) for each in document.pictures],
        remarks=remarks,
    )
    return _with_text(preview, document.described)


def _unreadable(path: str, clause: str) -> FilePreview:
    return FilePreview(path=path, kind="unreadable", remarks=[f"It {clause}."])


def _with_text(preview: FilePreview, text: str) -> FilePreview:
    shown = text[:MOST_PREVIEW_CHARS]
    return preview.model_copy(update={"text": shown, "chars_left_out": len(text) - len(shown)})
