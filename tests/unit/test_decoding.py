import gzip

import pytest

from skillgrid.formats.decoding import as_text, encode_like

TEXTS = [
    "café",
    "it\N{RIGHT SINGLE QUOTATION MARK}s “tea”",
    "Größe ändern",
    "¿Qué año?",
    "São João",
    "Ærø på øl",
    "£5 or €6",
]
UNICODE_TEXTS = ["Привет, мир", "お茶をください", "Zażółć gęślą", "Tea 😀 time"]


@pytest.mark.parametrize("text", TEXTS)
def test_a_short_windows_1252_file_is_not_taken_for_another_code_page(text):
    assert as_text(text.encode("cp1252")) == text


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_unicode_is_read_with_or_without_a_byte_order_mark(encoding, mark):
    lines = [f"query: {text}\n" for text in TEXTS + UNICODE_TEXTS]

    assert [as_text((mark + line).encode(encoding)) for line in lines] == lines


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_accent_at_the_end_of_a_long_file_counts(encoding):
    text = "Steep the tea.\n" * 30_000 + "Voilà."

    assert as_text(text.encode(encoding)) == text


def test_coloured_terminal_output_is_text():
    assert as_text(b"\x1b[31mFAILED\x1b[0m\a") == "\x1b[31mFAILED\x1b[0m\a"


def test_utf_8_is_read_as_such_whatever_its_markup_declares():
    text = '<meta charset="windows-1252"> café'

    assert as_text(text.encode()) == text


@pytest.mark.parametrize(
    "data",
    [
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
        b"%PDF-1.4\n1 0 obj",
        gzip.compress(b"tea" * 99, mtime=0),
        bytes(range(256)),
        b"tea " * 99 + b"\0",
        b"\xff\xfea",
        b"caf\xe9 \x81",
    ],
    ids=["png", "pdf", "gzip", "every byte", "nul", "cut utf-16", "no known encoding"],
)
def test_a_binary_file_has_no_text(data):
    assert as_text(data) is None


@pytest.mark.parametrize("original", [b"", b"plain\n"])
def test_an_ascii_file_becomes_utf_8_when_it_gains_an_accent(original):
    assert encode_like(original, "thé\n") == "thé\n".encode()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_an_edit_keeps_the_byte_order_and_its_mark(encoding):
    assert encode_like("\ufeffold".encode(encoding), "thé") == "\ufeffthé".encode(encoding)
