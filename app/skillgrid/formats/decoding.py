"""Bytes as people save them, read as text."""

import codecs
import re
import sys

from chardet import EncodingEra
from chardet.pipeline.orchestrator import _run_pipeline_core

from skillgrid.kit.problems import Invalid

# Left to choose among all encodings, chardet takes short Windows-1252 for other code pages.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_ASCII_AS_LETTERS = bytes.maketrans(bytes(range(128)), b"a" * 128)
# Runs of letters that Western European words do not have.
_GARBLED = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\x80-\xff]{4}")


def _encoding_of(data: bytes) -> str | None:
    # chardet calls a file binary for a PDF's signature or a log's control codes. Checks search
    # such files, and stored digests rest on their text, so only a NUL may make one binary.
    sample = data if b"\0" in data else data.translate(_ASCII_AS_LETTERS)
    # `detect` would then guess the language too, with 26 MB of models.
    found = _run_pipeline_core(
        sample, EncodingEra.ALL, sys.maxsize, include_encodings=frozenset(_ENCODINGS)
    )
    return found[0].encoding


def as_text(data: bytes) -> str | None:
    """Return the text with Unix line ends and no byte-order mark, or None for a binary file."""
    encoding = _encoding_of(data)
    if encoding is None:
        return None
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        return None
    if "\x00" in text:  # Postgres cannot store it.
        return None
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def decode(data: bytes, name: str) -> str:
    """Return the text, or raise Invalid for a binary file."""
    text = as_text(data)
    if text is None:
        raise Invalid(
            "not_text", f"{name} is not text, or holds a NUL character. Save it as UTF-8."
        )
    return text


def looks_garbled(data: bytes) -> bool:
    """Say whether a file reads as Windows-1252, but seems to be written in something else."""
    return bool(_GARBLED.search(data)) and _encoding_of(data) == "cp1252"


def encode_like(original: bytes, text: str) -> bytes:
    """Encode text with the original's line ends, encoding and byte-order mark.

    Raises ValueError if that encoding cannot hold the text.
    """
    encoding = _encoding_of(original)
    if encoding is None:
        raise ValueError("the file is not text")
    if encoding == "ascii":
        encoding = "utf-8"
    elif encoding in ("utf-16", "utf-32"):
        # Without a byte order in its name, Python would write this machine's.
        encoding += "-le" if original.startswith(codecs.BOM_UTF16_LE) else "-be"
    try:
        before = original.decode(encoding)
        if 2 * before.count("\r\n") > before.count("\n"):
            text = text.replace("\n", "\r\n")
        if before.startswith("\ufeff"):
            text = f"\ufeff{text}"
        return text.encode(encoding)
    except UnicodeError:
        # Its real encoding is a guess, so converting it could garble what was not edited.
        raise ValueError(
            "the file is not UTF-8 and cannot hold the new text: save it as UTF-8"
        ) from None
