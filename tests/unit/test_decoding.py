import gzip

import pytest

from skillgrid.eval_formats.reader import read_suite
from skillgrid.formats.decoding import as_text, encode_like
from skillgrid.formats.skill import digest_of

TEXTS = [
    "é",
    "a\N{NO-BREAK SPACE}b",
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


@pytest.mark.parametrize(
    "text",
    [
        "\x1b[31mFAILED\x1b[0m\a",
        "one\ftwo",
        "a,b\n\x1a",
        "id\x1fname\x1e1\x1fBo\x1e",
        "8=FIX.4.2\x019=65\x0135=A\x01",
        "%PDF-1.4\n%âãÏÓ\n1 0 obj",
        "GIF89a is a format",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_neither_control_codes_nor_a_signature_make_a_file_binary(text, encoding):
    assert as_text(text.encode(encoding)) == text


def test_a_skills_digest_is_the_one_that_was_released():
    files = {"SKILL.md": "Thé\r\n".encode("utf-16"), "a.pdf": b"%PDF\r\n%\xe2\xe3", "b": b"\0\xff"}

    assert digest_of(files, "tea").startswith("9bd657dc3eeea258")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("words", ["Привет мир ", "Καλημέρα κόσμε ", "مرحبا بالعالم "])
def test_utf_16_in_another_alphabet_needs_no_byte_order_mark(words, encoding):
    text = "query: " + words * 30

    assert as_text(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("prompt", "encoding", "warnings"),
    [("Привет", "cp1251", 1), ("Привет\ufffd", "utf-8", 0), ("Größe", "cp1252", 0)],
)
def test_an_eval_file_in_another_code_page_is_warned_of(prompt, encoding, warnings):
    data = f"query,should_trigger\n{prompt},yes".encode(encoding)

    assert len(read_suite(data, "tea").warnings) == warnings


def test_utf_8_is_read_as_such_whatever_its_markup_declares():
    text = '<meta charset="windows-1252"> café'

    assert as_text(text.encode()) == text


@pytest.mark.parametrize(
    "data",
    [
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
        gzip.compress(b"tea" * 99, mtime=0),
        bytes(range(256)),
        b"tea " * 99 + b"\0",
        b"\xff\xfea",
        b"caf\xe9 \x81",
    ],
    ids=["png", "gzip", "every byte", "nul", "cut utf-16", "no known encoding"],
)
def test_a_binary_file_has_no_text(data):
    assert as_text(data) is None


@pytest.mark.parametrize("original", [b"", b"plain\n", b"one page\fand another\n"])
def test_an_ascii_file_becomes_utf_8_when_it_gains_an_accent(original):
    assert encode_like(original, "thé\n") == "thé\n".encode()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_an_edit_keeps_the_byte_order_and_its_mark(encoding):
    assert encode_like("\ufeffold".encode(encoding), "thé") == "\ufeffthé".encode(encoding)
