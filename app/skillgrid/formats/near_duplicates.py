"""Skills whose descriptions say much the same, found by their words alone."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from math import log, sqrt
from typing import NamedTuple

from skillgrid.formats.readings.claude_code import LONGEST_LISTING
from skillgrid.formats.skill import Skill
from skillgrid.kit.text import words_of

_LEAST_SIMILARITY = 0.6
_STEM_LETTERS = 5
# As if so many unrelated skills were there too, or every word of a small folder would be common.
_UNSEEN_SKILLS = 20
# English, and what any description says.
_EMPTY_WORDS = frozenset(
    words_of(
        "a also an and any are as at be by can do does e etc for from g if in into is it its like"
        " not of on or such that the these this those to when whenever with you your"
        " ask asked asks includes including need needs should skill skills use used user users"
        " using want wants"
    )
)
_MID_SENTENCE_WORD = re.compile(r"(?<=[\w,] )[^\s,;:]+")


class NearDuplicate(NamedTuple):
    first: int
    second: int
    """Positions among the skills."""
    similarity: float
    """From 0 to 1."""


@dataclass(frozen=True)
class _Wording:
    name: str
    stems: frozenset[str]
    words: frozenset[str]
    subjects: frozenset[str]
    """The words of its name that its description has as proper nouns or numbers."""

    @classmethod
    def of(cls, skill: Skill) -> "_Wording":
        description = skill.description[:LONGEST_LISTING]
        words = frozenset(words_of(description))
        stems = frozenset(word.removesuffix("s")[:_STEM_LETTERS] for word in words - _EMPTY_WORDS)
        proper = (word for word in _MID_SENTENCE_WORD.findall(description) if not word.islower())
        subjects = frozenset(words_of(" ".join(proper))).intersection(words_of(skill.name))
        return cls(skill.folder_name, stems, words, subjects)

    def is_told_apart_from(self, other: "_Wording") -> bool:
        """Skills from one template, as for Java and for Ruby, differ in the word that matters."""
        return bool(self.subjects - other.words and other.subjects - self.words)


def find_near_duplicates(skills: Sequence[Skill]) -> list[NearDuplicate]:
    """Return each skill's closest match under another name, if it is close. The closest is first.

    The similarity is the cosine of the word stems, of which the rarer count for more.
    """
    wordings = [_Wording.of(skill) for skill in skills]
    uses = Counter(stem for wording in wordings for stem in wording.stems)
    # A stem in two skills is as rare as a shared one can be.
    weights = {stem: log((len(skills) + _UNSEEN_SKILLS) / max(n, 2)) for stem, n in uses.items()}
    lengths = [sqrt(sum(weights[stem] for stem in wording.stems)) for wording in wordings]

    closest: dict[int, NearDuplicate] = {}
    for (first, one), (second, other) in combinations(enumerate(wordings), 2):
        if not (shared := one.stems & other.stems):
            continue
        cosine = sum(map(weights.__getitem__, shared)) / (lengths[first] * lengths[second])
        if cosine < _LEAST_SIMILARITY or one.name == other.name or one.is_told_apart_from(other):
            continue
        pair = NearDuplicate(first, second, round(cosine, 2))
        for position in (first, second):
            if position not in closest or closest[position].similarity < pair.similarity:
                closest[position] = pair
    return sorted(set(closest.values()), key=lambda pair: (-pair.similarity, pair))
