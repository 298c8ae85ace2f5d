"""Damage to a text, and to a parsed document."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from random import Random
from typing import Any

Place = tuple[str | int, ...]
Stretch = Callable[[int], str]
"""Returns a text that has grown by about so many characters, all of one pattern."""

ODD_NUMBERS = [
    0,
    -1,
    1,
    2,
    0.5,
    -0.0,
    1e-320,
    1e308,
    2**31 - 1,
    2**31,
    2**63,
    -(2**63) - 1,
    10**400,
]
ODD_DATES = [
    *("0001-01-01", "9999-12-31", "2027-02-30", "0000-00-00", "2027-01-01T00:00:00"),
    *("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "1969-12-31T23:59:60Z"),
]
ODD_TEXTS = [
    *("", " ", "\n", "\x00", "a\x00b", "\ud800", "\udfff\ud800", "\U0001f375", "İß²٣", "\u2028"),
    *(".", "..", "/", "a/../..", "a//b/", "\\", "*", "**", "[", "(", "{{", "%", "%s{0}", "'", '"'),
    *("null", "true", "-1", "1e999", "nan", "9" * 5000, "a" * 300, "a/" * 200, "a\r\nb: c"),
    *("(?i)", "a{9999999999}", "(" * 400, "file://", "file://a.json", "{{a.b|c}}", "//[", "<<"),
    *ODD_DATES,
]
ODD_VALUES = [
    *(None, True, False, float("inf"), float("nan")),
    *([], {}, [[]], [{}], [None], [""], [1], ["a", "a"], [["a"]], {"": ""}, {"a": None}),
    *({"type": []}, {"type": {}}, {"$ref": "#"}, {"base64": "="}, {"a": "", "a/b": ""}),
    json.loads("[" * 25 + "]" * 25),
]
_MARKS = [
    *" \t\n\r\x00\x0c\x85\xa0\ufeff\u2028\udc80\udcff²٣İ\U0001f375",
    *"\"'`\\/|&;:,.-_*#!?$%@=+~^<>()[]{}0a",
    *("\r\n", "---\n", "```", "](", "{{", "}}", "$(", ": ", "- ", "? ", "&a ", "*a", "<<: "),
    *("!!int ", "!!float ", "!!bool ", "!!null ", "!!binary ", "!!set ", "!a ", "|\n", ">9\n"),
    *("\\u0000", "\\ud800", "\\U99999999", "\\x", "%00", "&#0;", "1e999", "9" * 5000, "[" * 3000),
]
_PIECE = re.compile(r"\w+|\s+|.", re.DOTALL)


def damaged_text(text: str, words: Sequence[str], random: Random) -> str:
    for _ in range(random.choice([1, 1, 2, 3, 6])):
        start, end = _span(text, random)
        other_start, other_end = _span(text, random)
        choices = [
            "",
            text[start:end] * 2,
            text[other_start:other_end],
            random.choice(words),
            random.choice(_MARKS),
            random.choice(_MARKS) + text[start:end],
            text[start:end] + random.choice(_MARKS),
        ]
        rest = "" if random.random() < 0.05 else text[end:]
        text = text[:start] + random.choice(choices) + rest
    return text


def damaged_document(document: Any, words: Sequence[str], random: Random) -> Any:
    """Return a copy with some values replaced, wrapped, removed or put under other keys."""
    top = [deepcopy(document)]
    for _ in range(random.choice([1, 1, 2, 3])):
        places = list(places_in(top))
        *path, key = random.choice(places)
        holder = value_at(top, tuple(path))
        old = holder[key]
        choices = [
            odd_value(random),
            odd_value(random),
            random.choice(words),
            value_at(top, random.choice(places)),
            random.choice([[old], [old, old], {random.choice(words): old}]),
            damaged_text(old, words, random) if isinstance(old, str) else odd_value(random),
        ]
        new = deepcopy(random.choice(choices))
        chance = random.random()
        if chance < 0.1 and holder is not top:
            del holder[key]
        elif chance < 0.25 and isinstance(holder, dict):
            holder[random.choice(words)] = new
        elif chance < 0.35 and isinstance(holder, dict):
            holder[random.choice(random.choice([words, ODD_TEXTS]))] = holder.pop(key)
        else:
            holder[key] = new
    return top[0]


def odd_value(random: Random) -> Any:
    return random.choice(random.choice([ODD_NUMBERS, ODD_TEXTS, ODD_VALUES]))


def stretch_of_text(text: str, random: Random) -> Stretch:
    """Repeat one piece, or two. Some work is done for each of one thing over all of another."""
    if random.random() < 0.7:
        return _stretch_of_piece(text, random)
    middle = random.randint(0, len(text))
    first, second = (_stretch_of_piece(half, random) for half in (text[:middle], text[middle:]))
    return lambda size: first(size // 2) + second(size // 2)


def _stretch_of_piece(text: str, random: Random) -> Stretch:
    """Repeat a piece where it stands. What follows may be cut off, so that nothing closes it."""
    start, end = _span(text, random)
    piece = random.choice([text[start:end], text[start:end], random.choice(_MARKS)])[:200] or " "
    is_numbered = random.random() < 0.15
    rest = random.choice([text[end:], text[end:], "", "!" + text[end:]])

    def stretch(size: int) -> str:
        copies = range(size // len(piece))
        pieces = (_numbered(piece, number) if is_numbered else piece for number in copies)
        return text[:start] + "".join(pieces) + rest

    return stretch


def stretch_of_document(document: Any, write: Callable[[Any], str], random: Random) -> Stretch:
    """Repeat an item of a list or a map, or a piece of a text."""
    *path, key = random.choice(list(places_in([document])))
    old = value_at([document], (*path, key))
    inner = stretch_of_text(old, random) if isinstance(old, str) and random.random() < 0.6 else None
    is_numbered = random.random() < 0.5

    def stretch(size: int) -> str:
        top = [deepcopy(document)]
        holder, written = value_at(top, tuple(path)), json.dumps(old)
        copies = range(size // (len(written) + 8))
        if inner:
            holder[key] = inner(size)
        elif isinstance(holder, dict):
            holder |= {f"{key}{number}": json.loads(written) for number in copies}
        else:
            for number in copies:
                holder.append(_with_number(old, number) if is_numbered else json.loads(written))
        return write(top[0])

    return stretch


def places_in(value: Any) -> Iterator[Place]:
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield (key,)
            yield from ((key, *place) for place in places_in(inner))


def value_at(value: Any, place: Place) -> Any:
    for key in place:
        value = value[key]
    return value


def _span(text: str, random: Random) -> tuple[int, int]:
    """Return a character, a line, or a few words and marks."""
    start = random.randint(0, len(text))
    chance = random.random()
    if chance < 0.25:
        return start, start + 1
    if chance < 0.4:
        return text.rfind("\n", 0, start) + 1, text.find("\n", start) + 1 or len(text)
    while 0 < start < len(text) and text[start - 1 : start + 1].isalnum():
        start -= 1
    pieces = _PIECE.findall(text[start : start + 200])[: random.choice([1, 1, 2, 3, 5, 9])]
    return start, start + len("".join(pieces))


def _numbered(piece: str, number: int) -> str:
    return re.sub(r"\w+", lambda word: f"{word[0]}{number}", piece, count=1)


def _with_number(value: Any, number: int) -> Any:
    if isinstance(value, dict):
        return {
            k: v if k in ("type", "role") else _with_number(v, number) for k, v in value.items()
        }
    return _numbered(value, number) if isinstance(value, str) else deepcopy(value)
