"""The files and the transcript, as much of them as the judge can read."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from math import log
from typing import NamedTuple

from skillgrid.attempts.attempt import Attempt, Turn
from skillgrid.attempts.tools import usual_name
from skillgrid.formats.file_map import readable
from skillgrid.llm.structured import json_objects
from skillgrid.suites.cases import Case
from skillgrid.text import clip, one_line, spelt_out, words_of

_PASSAGE = re.compile(r"(?s).{1,1000}(?:\n|\Z)|.{1000}")
_MOST_LISTED = 200
_MOST_NAMED = 20


class _Passage(NamedTuple):
    source: str
    start: int
    text: str


@dataclass(frozen=True)
class Material:
    texts: Mapping[str, str] = field(default_factory=dict)
    """Under their titles."""
    left_out: list[str] = field(default_factory=list)

    def holds(self, quote: str, answer: str) -> bool:
        """Whatever its case, spacing and punctuation, and allowing for an ellipsis."""
        shown = [spelt_out(text) for text in (answer, *self.texts.values())]
        pieces = [spelt_out(piece) for piece in re.split(r"\.\.\.|…", quote) if words_of(piece)]
        return all(any(piece in text for text in shown) for piece in pieces)


def texts_of(case: Case, attempt: Attempt, files: Mapping[str, bytes] | None) -> dict[str, str]:
    """Under their titles. `files` are the workspace's."""
    texts = {}
    if files is not None:
        written = [file for file in attempt.files if file.kind == "file"]
        listing = [f"{f.path}: {f.change}, {f.size_bytes:,} bytes" for f in written[:_MOST_LISTED]]
        listing += [f"and {len(written) - _MOST_LISTED:,} more"] * (len(written) > _MOST_LISTED)
        texts["The files that the assistant wrote"] = "\n".join(listing) or "None."
        for file in (file for file in written if file.change in ("created", "modified")):
            texts[f"The file {file.path}, as the assistant left it"] = readable(files[file.path])
    if files is not None or case.follow_ups:
        texts["The transcript"] = "\n".join(_lines(case, attempt))
    for path, text in case.readable_files.items():
        texts[f"The file {path}, which the assistant was given"] = text
    return texts


def _lines(case: Case, attempt: Attempt) -> Iterator[str]:
    """Without what the client said, or any skill's instructions: they would give the arm away."""
    tools = {call.id: usual_name(call.name) for call in attempt.tool_calls}
    for turn in attempt.transcript:
        if turn.role == "assistant":
            yield from _said(turn)
        elif turn.role == "tool" and tools.get(turn.tool_call_id or "") != "activate_skill":
            yield f"Result: {_indented(clip(turn.content, 2000))}"
        elif turn.role == "user" and turn.content in case.follow_ups:
            yield f"User: {_indented(turn.content)}"


def _said(turn: Turn) -> Iterator[str]:
    who = f"Helper {turn.subtask}" if turn.subtask else "Assistant"
    if turn.content.strip():
        yield f"{who}: {_indented(turn.content)}"
    for call in turn.tool_calls:
        arguments = next(json_objects(call.arguments), {"arguments": call.arguments})
        shown = ", ".join(f"{k}={clip(one_line(str(v)), 400)}" for k, v in arguments.items())
        yield one_line(f"{who} calls {usual_name(call.name)}({shown})")


def _indented(text: str) -> str:
    """So that no line of it can pass for a turn."""
    return "\n  ".join(text.strip().splitlines())


def fitted(texts: Mapping[str, str], sought: Sequence[str], room: int) -> Material:
    """`room` is in characters."""
    if sum(len(title) + len(text) for title, text in texts.items()) <= room:
        return Material(texts)
    passages = [
        _Passage(title, found.start(), found[0])
        for title, text in texts.items()
        for found in _PASSAGE.finditer(text)
    ]
    kept: dict[str, list[_Passage]] = {}
    for passage in _by_relevance(passages, sought):
        if (
            size := len(passage.text) + 50 + len(passage.source) * (passage.source not in kept)
        ) <= room:
            kept.setdefault(passage.source, []).append(passage)
            room -= size
    shown, left_out = {}, []
    for title, text in texts.items():
        own = sorted(kept.get(title, []))
        if own:
            shown[title] = "".join(_with_gaps(own, len(text)))
        if missing := len(text) - sum(len(passage.text) for passage in own):
            left_out.append(f"{title}: {missing:,} of {len(text):,} characters")
    if (more := len(left_out) - _MOST_NAMED) > 0:
        left_out[_MOST_NAMED:] = [f"{more:,} more, in whole or in part"]
    return Material(shown, left_out)


def _by_relevance(passages: Sequence[_Passage], sought: Sequence[str]) -> list[_Passage]:
    """Each expectation has its pick in turn, by the rare words that a passage shares with it."""
    stems = {p: {word[:6] for word in words_of(f"{p.source} {p.text}")} for p in passages}
    holding = Counter(chain(*stems.values()))

    def ranking(expectation: str) -> list[_Passage]:
        wanted = {word[:6] for word in words_of(expectation)}
        scores = {p: sum(log(len(stems) / holding[s]) for s in wanted & stems[p]) for p in passages}
        return sorted((p for p in passages if scores[p] > 0), key=lambda p: -scores[p])

    openings = sorted(passages, key=lambda passage: passage.start)
    picks = chain(*zip_longest(*map(ranking, sought), openings))
    return list(dict.fromkeys(filter(None, picks)))


def _with_gaps(passages: Sequence[_Passage], length: int) -> Iterator[str]:
    position = 0
    for _, start, text in [*passages, ("", length, "")]:
        if start > position:
            yield f"\n[{start - position:,} characters are left out]\n"
        yield text
        position = start + len(text)
