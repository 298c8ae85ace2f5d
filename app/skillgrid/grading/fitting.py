"""Cutting texts down to the room that a judge has, keeping what bears on the expectations."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, zip_longest
from math import log
from typing import NamedTuple

from skillgrid.kit.text import words_of

_PASSAGE = re.compile(r"(?s).{1,1000}(?:\n|\Z)|.{1000}")
_GAP_NOTE_CHARS = 50


class _Passage(NamedTuple):
    title: str
    start: int
    text: str


class Fitted(NamedTuple):
    texts: dict[str, str]
    left_out: list[str]


def fits(texts: Mapping[str, str], max_chars: int) -> bool:
    return sum(len(title) + len(text) for title, text in texts.items()) <= max_chars


def fit_texts(texts: Mapping[str, str], sought: Sequence[str], max_chars: int) -> Fitted:
    """Cut the texts down to `max_chars`, keeping the passages that bear most on `sought`."""
    if fits(texts, max_chars):
        return Fitted(dict(texts), [])
    kept = _choose_passages(texts, sought, max_chars)
    shown = {}
    left_out = []
    for title, text in texts.items():
        passages = sorted(kept.get(title, []))
        if passages:
            shown[title] = "".join(_with_gaps(passages, len(text)))
        missing = len(text) - sum(len(passage.text) for passage in passages)
        if missing:
            left_out.append(f"{title}: {missing:,} of {len(text):,} characters")
    return Fitted(shown, left_out)


def _choose_passages(
    texts: Mapping[str, str], sought: Sequence[str], room: int
) -> dict[str, list[_Passage]]:
    """Return the most relevant passages that fit in `room` characters, by their text's title."""
    passages = [
        _Passage(title, found.start(), found[0])
        for title, text in texts.items()
        for found in _PASSAGE.finditer(text)
    ]
    kept: dict[str, list[_Passage]] = {}
    for passage in _by_relevance(passages, sought):
        size = len(passage.text) + _GAP_NOTE_CHARS
        if passage.title not in kept:
            size += len(passage.title)
        if size <= room:
            kept.setdefault(passage.title, []).append(passage)
            room -= size
    return kept


def _by_relevance(passages: Sequence[_Passage], sought: Sequence[str]) -> list[_Passage]:
    """Order the passages: each expectation picks in turn, by the rare words that they share."""
    stems = {passage: _stems(f"{passage.title} {passage.text}") for passage in passages}
    passages_with = Counter(chain.from_iterable(stems.values()))

    def ranking(expectation: str) -> list[_Passage]:
        wanted = _stems(expectation)
        scores = {
            passage: sum(log(len(stems) / passages_with[stem]) for stem in wanted & stems[passage])
            for passage in passages
        }
        relevant = [passage for passage in passages if scores[passage] > 0]
        return sorted(relevant, key=lambda passage: -scores[passage])

    # The texts' openings get a turn too, so every passage has a place in the order.
    openings = sorted(passages, key=lambda passage: passage.start)
    rankings = [ranking(expectation) for expectation in sought]
    picks = chain.from_iterable(zip_longest(*rankings, openings))
    return list(dict.fromkeys(pick for pick in picks if pick is not None))


def _stems(text: str) -> set[str]:
    return {word[:6] for word in words_of(text)}


def _with_gaps(passages: Sequence[_Passage], length: int) -> Iterator[str]:
    """Yield the passages of a text of that length, with a note wherever some of it is missing."""
    position = 0
    for passage in passages:
        if passage.start > position:
            yield _gap_note(passage.start - position)
        yield passage.text
        position = passage.start + len(passage.text)
    if length > position:
        yield _gap_note(length - position)


def _gap_note(chars: int) -> str:
    return f"\n[{chars:,} characters are left out]\n"
