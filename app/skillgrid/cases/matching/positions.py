"""A search that follows a plain pattern from every place in a text at once.

A backtracking engine tries one place after another, so `(?=.*?A)` or `.*a.*b` takes it time in
the square of the text's length, or worse. Here a set of places is one integer, with a bit for
each, and a part of the pattern moves the whole set in a few shifts and masks.
"""

import math
import time
from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache

import regex

from skillgrid.cases.matching.tree import (
    Character,
    Choice,
    Look,
    Node,
    Repeat,
    Series,
    characters_in,
    width_of,
)

Places = int
"""Bit 0 is the end of the text, and the highest is its start."""


def find_span(
    pattern: Node, text: str, seconds: float, most_turns: float = math.inf
) -> tuple[int, int] | None:
    """Return where the first match starts and ends. Raise TimeoutError past either limit.

    A repeat whose turns differ in length is followed turn by turn, which `most_turns` counts.
    For such a repeat, a backtracking engine may choose another end.
    """
    search = _Search(text, characters_in(pattern), seconds, most_turns)
    starts = search.move(pattern, search.everywhere, backward=True)
    if not starts:
        return None
    start = _first(starts)
    end = search.end_of(pattern, start, search.everywhere)
    return len(text) + 1 - start.bit_length(), len(text) + 1 - end.bit_length()


def _first(places: Places) -> Places:
    return 1 << (places.bit_length() - 1)


def _last(places: Places) -> Places:
    return places & -places


def _shifted(places: Places, distance: int, backward: bool) -> Places:
    return places << distance if backward else places >> distance


@lru_cache(maxsize=512)
def _compiled(character: Character) -> "regex.Pattern[str]":
    return regex.compile(character.source)


class _Search:
    def __init__(
        self, text: str, characters: Collection[Character], seconds: float, most_turns: float
    ) -> None:
        self.everywhere: Places = (2 << len(text)) - 1
        self._deadline = time.thread_time() + seconds
        self._turns_left = most_turns
        self._before = self._places_before(characters, text)
        self._looks: dict[int, Places] = {}
        self._strides: dict[tuple[int, bool], tuple[int, Places] | None] = {}

    def _check_time(self) -> None:
        if time.thread_time() > self._deadline:
            raise TimeoutError

    def _count_turn(self) -> None:
        self._check_time()
        self._turns_left -= 1
        if self._turns_left < 0:
            raise TimeoutError

    def _places_before(
        self, characters: Collection[Character], text: str
    ) -> dict[Character, Places]:
        # The engine says which letters each matches, so that case and Unicode mean the same.
        alphabet = "".join(set(text))
        matched_by: dict[str, int] = dict.fromkeys(alphabet, 0)
        for number, character in enumerate(characters):
            self._check_time()
            for letter in _compiled(character).findall(alphabet):
                matched_by[letter] |= 1 << number
        # Letters that the pattern cannot tell apart share a code. Few codes translate quickly.
        codes: dict[int, int] = defaultdict(lambda: len(codes))
        coded = text.translate({ord(letter): codes[kind] for letter, kind in matched_by.items()})
        places = {}
        for number, character in enumerate(characters):
            self._check_time()
            digits = "".join(str(kind >> number & 1) for kind in codes)
            places[character] = int(coded.translate(digits), 2) << 1 if "1" in digits else 0
        return places

    def move(self, node: Node, places: Places, backward: bool) -> Places:
        """Return where the node's matches end that start at these places, or the reverse."""
        if not places:
            return 0
        match node:
            case Character():
                before = self._before[node]
                return (places << 1) & before if backward else (places & before) >> 1
            case Look():
                return places & self._holds(node)
            case Series(parts):
                for part in reversed(parts) if backward else parts:
                    places = self.move(part, places, backward)
                return places
            case Choice(options):
                reached = 0
                for option in options:
                    reached |= self.move(option, places, backward)
                return reached
            case Repeat():
                self._check_time()
                if stride := self._stride(node, backward):
                    return self._leap(node, places, *stride, backward)
                return self._walk(node, places, backward)

    def _holds(self, look: Look) -> Places:
        if id(look) not in self._looks:
            found = self.move(look.body, self.everywhere, backward=not look.behind)
            self._looks[id(look)] = self.everywhere ^ found if look.negated else found
        return self._looks[id(look)]

    def _stride(self, repeat: Repeat, backward: bool) -> tuple[int, Places] | None:
        """Return the length of a turn and where one can land, if all turns are equally long."""
        key = id(repeat), backward
        if key not in self._strides:
            width = width_of(repeat.body)
            self._strides[key] = (
                (width, self.move(repeat.body, self.everywhere, backward)) if width else None
            )
        return self._strides[key]

    def _leap(
        self, repeat: Repeat, places: Places, width: int, landings: Places, backward: bool
    ) -> Places:
        """Take 1, 2, 4... turns at a time."""
        leaps = []
        most = self.everywhere.bit_length() if repeat.most is None else repeat.most
        turns = 1
        while landings and turns <= max(most, repeat.least):
            leaps.append((turns, landings))
            landings &= _shifted(landings, turns * width, backward)
            turns *= 2

        def take_exactly(wanted: int, reached: Places) -> Places:
            for turns, landings in leaps:
                if wanted & turns:
                    reached = _shifted(reached, turns * width, backward) & landings
                    wanted -= turns
            return 0 if wanted else reached

        places = take_exactly(repeat.least, places)
        left = most - repeat.least
        for turns, landings in leaps:
            if turns > left:
                return places | take_exactly(left, places)
            places |= _shifted(places, turns * width, backward) & landings
            left -= turns
        return places

    def _walk(self, repeat: Repeat, places: Places, backward: bool) -> Places:
        """Take one turn at a time, until none leads anywhere new."""
        for _ in range(repeat.least):
            self._count_turn()
            earlier, places = places, self.move(repeat.body, places, backward)
            if places == earlier:
                break
        fresh, turns = places, repeat.least
        while fresh and turns != repeat.most:
            self._count_turn()
            reached = places | self.move(repeat.body, fresh, backward)
            fresh, places, turns = reached ^ places, reached, turns + 1
        return places

    def end_of(self, node: Node, start: Places, ends: Places) -> Places:
        """Return which of the ends the node prefers, from one start that leads to some."""
        match node:
            case Series(parts) if parts:
                allowed = [ends]
                for part in reversed(parts[1:]):
                    allowed.append(self.move(part, allowed[-1], backward=True))
                for part in parts:
                    start = self.end_of(part, start, allowed.pop())
                return start
            case Choice(options):
                fitting = (each for each in options if self.move(each, start, False) & ends)
                return self.end_of(next(fitting), start, ends)
        reached = self.move(node, start, backward=False) & ends
        return _first(reached) if isinstance(node, Repeat) and node.lazy else _last(reached)
