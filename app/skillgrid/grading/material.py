"""The files and the transcript, as much of them as the judge can read."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from math import log
from posixpath import basename
from typing import NamedTuple

from skillgrid.attempts.attempt import Attempt
from skillgrid.attempts.workspace.tree import Tree
from skillgrid.cases.case import Case
from skillgrid.formats.file_map import as_bytes, readable
from skillgrid.formats.paths import is_hidden
from skillgrid.formats.skill import Skill
from skillgrid.grading.transcript import transcript_text
from skillgrid.kit.text import joined_words, words_of

_PASSAGE = re.compile(r"(?s).{1,1000}(?:\n|\Z)|.{1000}")
_GAP_NOTE_CHARS = 50
_MOST_FILES_LISTED = 200
_MOST_OMISSIONS_NAMED = 20


class _Passage(NamedTuple):
    title: str
    start: int
    text: str


@dataclass(frozen=True)
class JudgeMaterial:
    """What the judge is shown besides the request and the answer."""

    texts: Mapping[str, str] = field(default_factory=dict)
    """Each text, under its title."""
    left_out: list[str] = field(default_factory=list)

    def contains_quote(self, quote: str, answer: str) -> bool:
        """Return whether the answer or a text has the quote's words. It may have an ellipsis."""
        shown = [joined_words(text) for text in (answer, *self.texts.values())]
        pieces = [joined_words(piece) for piece in re.split(r"\.\.\.|…", quote) if words_of(piece)]
        return all(any(piece in text for text in shown) for piece in pieces)


def gather_texts(
    case: Case, attempt: Attempt, tree: Tree | None, hidden: Skill | None
) -> dict[str, str]:
    """Return the files and the transcript under their titles, with no use of `hidden` shown."""
    texts: dict[str, str] = {}
    given = as_bytes(case.files)
    if tree:
        texts |= _written_files(attempt, tree)
        given |= _relevant_fixtures(case, attempt, tree)
    if tree or case.follow_ups:
        texts["The transcript"] = transcript_text(case, attempt, hidden)
    for path, data in given.items():
        texts[f"The file {path}, as it was given to the assistant"] = readable(data)
    return texts


def _written_files(attempt: Attempt, tree: Tree) -> dict[str, str]:
    written = [file for file in attempt.files if file.kind == "file"]
    listing = [
        f"{file.path}: {file.change}, {file.size_bytes:,} bytes"
        for file in written[:_MOST_FILES_LISTED]
    ]
    if len(written) > _MOST_FILES_LISTED:
        listing.append(f"and {len(written) - _MOST_FILES_LISTED:,} more")
    texts = {"The files that the assistant wrote": "\n".join(listing) or "None."}
    for file in written:
        if file.change in ("created", "modified"):
            title = f"The file {file.path}, as the assistant left it"
            texts[title] = readable(tree.nodes[file.path].data)
    return texts


def _relevant_fixtures(case: Case, attempt: Attempt, tree: Tree) -> dict[str, bytes]:
    """Return the workspace's starting files that were changed, or that the case mentions."""
    case_text = " ".join([case.prompt, *(check.statement for check in case.checks)])
    changed = {file.path for file in attempt.files if file.kind == "file"}
    return {
        path: node.data
        for path, node in tree.initial.items()
        if node.kind == "file"
        and (path in changed or (not is_hidden(path) and basename(path) in case_text))
    }


def fit_material(texts: Mapping[str, str], sought: Sequence[str], max_chars: int) -> JudgeMaterial:
    """Cut the texts down to `max_chars`, keeping the passages that bear most on `sought`."""
    if sum(len(title) + len(text) for title, text in texts.items()) <= max_chars:
        return JudgeMaterial(texts)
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
    unnamed = len(left_out) - _MOST_OMISSIONS_NAMED
    if unnamed > 0:
        left_out[_MOST_OMISSIONS_NAMED:] = [f"{unnamed:,} more, in whole or in part"]
    return JudgeMaterial(shown, left_out)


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
