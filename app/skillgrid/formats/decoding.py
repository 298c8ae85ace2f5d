"""Bytes as people save them, read as text."""

import codecs
import re
from contextlib import suppress

from skillgrid.kit.problems import Invalid

# UTF-32 comes first, as its little-endian mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)


def _likely_encodings(data: bytes) -> tuple[str, ...]:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return (encoding,)
    # Unmarked UTF-16 shows in its opening ASCII: every other byte is zero.
    match [bool(byte) for byte in data[:4]]:
        case [True, False, True, False]:
            return ("utf-16-le",)
        case [False, True, False, True]:
            return ("utf-16-be",)
    return ("utf-8", "cp1252")


def as_text(data: bytes) -> str | None:
    """The text with Unix line ends and no byte-order mark, or None for a binary file."""
    for encoding in _likely_encodings(data):
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\x00" not in text:
            return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return None


def is_legacy(data: bytes) -> bool:
    """Whether it was read as Windows-1252 and looks as if it was written in something else."""
    not_utf8 = "\ufffd" in data.decode(errors="replace") and "cp1252" in _likely_encodings(data)
    return not_utf8 and bool(re.search(rb"[\xc2-\xdf][\x80-\xbf]|[\x80-\xff]{4}", data))


def decode(data: bytes, name: str) -> str:
    if (text := as_text(data)) is None:
        raise Invalid(
            "not_text", f"{name} is not text, or holds a NUL character. Save it as UTF-8."
        )
    return text


def encode_like(original: bytes, text: str) -> bytes:
    """With the original's line ends, encoding and mark. Raises ValueError if that falls short."""
    for encoding in _likely_encodings(original):
        # Named by byte order, these keep the mark as a character instead of adding their own.
        if encoding in ("utf-16", "utf-32"):
            encoding += "-le" if original.startswith(codecs.BOM_UTF16_LE) else "-be"
        with suppress(UnicodeError):
            was = original.decode(encoding)
            line_end = "\r\n" if 2 * was.count("\r\n") > was.count("\n") else "\n"
            return ("\ufeff" * was.startswith("\ufeff") + text.replace("\n", line_end)).encode(
                encoding
            )
    # Its real encoding is a guess, so converting it could garble what was not edited.
    raise ValueError("the file is not UTF-8 and cannot hold the new text: save it as UTF-8")
