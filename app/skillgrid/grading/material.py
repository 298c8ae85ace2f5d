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
from skillgrid.cases.tool_names import usual_name
from skillgrid.formats.file_map import as_bytes, readable
from skillgrid.formats.paths import is_hidden
from skillgrid.formats.skill import Skill
from skillgrid.kit.text import one_line, spelt_out, words_of
from skillgrid.llm.structured import json_objects

_PASSAGE = re.compile(r"(?s).{1,1000}(?:\n|\Z)|.{1000}")
_MOST_LISTED = 200
_MOST_NAMED = 20
_TELLING_LINE = 12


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


def texts_of(
    case: Case, attempt: Attempt, tree: Tree | None, hidden: Skill | None
) -> dict[str, str]:
    """Under their titles. The transcript shows no use of the `hidden` skill."""
    texts, given = {}, as_bytes(case.files)
    if tree:
        written = [file for file in attempt.files if file.kind == "file"]
        listing = [f"{f.path}: {f.change}, {f.size_bytes:,} bytes" for f in written[:_MOST_LISTED]]
        listing += [f"and {len(written) - _MOST_LISTED:,} more"] * (len(written) > _MOST_LISTED)
        texts["The files that the assistant wrote"] = "\n".join(listing) or "None."
        for file in (file for file in written if file.change in ("created", "modified")):
            texts[f"The file {file.path}, as the assistant left it"] = readable(
                tree.nodes[file.path].data
            )
        # Of the overlays, only what was changed or is spoken of.
        spoken = " ".join([case.prompt, *(check.statement for check in case.checks)])
        changed = {file.path for file in written}
        given |= {
            path: node.data
            for path, node in tree.initial.items()
            if node.kind == "file"
            and (path in changed or (not is_hidden(path) and basename(path) in spoken))
        }
    if tree or case.follow_ups:
        texts["The transcript"] = "\n".join(_lines(case, attempt, hidden))
    for path, data in given.items():
        texts[f"The file {path}, as it was given to the assistant"] = readable(data)
    return texts


def _lines(case: Case, attempt: Attempt, hidden: Skill | None) -> Iterator[str]:
    """Without what the client said, or the instructions that a skill's tool gave."""
    withheld: set[str | None] = set()
    for turn in attempt.transcript:
        who = f"Helper {turn.subtask}" if turn.subtask else "Assistant"
        if turn.role == "assistant" and turn.content.strip():
            yield f"{who}: {_indented(turn.content)}"
        elif turn.role == "user" and turn.content in case.follow_ups:
            yield f"User: {_indented(turn.content)}"
        elif turn.role == "tool" and turn.tool_call_id not in withheld:
            yield f"Result: {_indented(_without(hidden, turn.content))}"
        for call in turn.tool_calls:
            name, arguments = (
                usual_name(call.name),
                next(json_objects(call.arguments), {"text": call.arguments}),
            )
            about_hidden = hidden and (
                _home(hidden) in call.arguments
                or (name == "activate_skill" and hidden.name in call.arguments)
            )
            if about_hidden or name == "activate_skill":
                withheld.add(call.id)
            if not about_hidden:
                yield one_line(
                    f"{who} calls {name}({', '.join(f'{k}={v}' for k, v in arguments.items())})"
                )


def _home(skill: Skill) -> str:
    return f"skills/{skill.folder_name}"


def _without(skill: Skill | None, result: str) -> str:
    if skill is None:
        return result
    own = {line.strip() for line in skill.text.split("\n") if len(line) > _TELLING_LINE}
    return "\n".join(
        x for x in result.split("\n") if _home(skill) not in x and x.strip() not in own
    )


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
