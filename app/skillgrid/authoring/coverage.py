"""Which tasks bear on which sections of a skill, as a model reads them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import BaseModel

from skillgrid.cases.case import Case
from skillgrid.formats.sections import Section
from skillgrid.kit.text import clip, words_of
from skillgrid.llm.messages import Ask, Request, list_schema, object_schema
from skillgrid.llm.structured import ask_for, structured_request

TOKENS_A_TASK = 30
_TASKS_A_CALL = 20
_CHARS_OF_ALL_SECTIONS = 60_000
_CHARS_OF_A_PROMPT, _CHARS_OF_A_CHECK, _CHARS_OF_A_TASK = 800, 200, 4000
_LETTERS_OF_A_STEM = 5
_SHARED_WORDS = 2

Bearings = dict[int, list[str]]
"""For each section's number, the keys of the tasks that bear on it."""


class _Bearing(BaseModel):
    task: int
    sections: list[int]


class _CoverageReply(BaseModel):
    bearings: list[_Bearing]


@dataclass(frozen=True)
class Coverage:
    sections: Sequence[Section]
    tasks: Sequence[Case]

    def requests(self, max_output_tokens: int) -> list[Request]:
        return [self._request(tasks, max_output_tokens) for tasks in self._parts]

    async def by_model(self, ask: Ask, max_output_tokens: int) -> Bearings:
        """Raise CallFailed if a reply is of no use after a second try."""
        bearings: Bearings = {section.number: [] for section in self.sections}
        for tasks in self._parts:
            request = self._request(tasks, max_output_tokens)
            found = await ask_for(ask, request, partial(self._parse, len(tasks)))
            for task, numbers in zip(tasks, found, strict=True):
                for number in numbers:
                    bearings[number].append(task.key)
        return bearings

    def by_words(self) -> Bearings:
        """Guess from the words that a task shares with a section, and with few others."""
        stems = {section.number: _stems(section.text) for section in self.sections}
        uses = Counter(stem for own in stems.values() for stem in own)
        common = {stem for stem, times in uses.items() if times > max(2, len(stems) / 2)}
        telling = {task.key: _stems(_describe(task)) - common for task in self.tasks}
        return {
            number: [key for key, words in telling.items() if len(words & own) >= _SHARED_WORDS]
            for number, own in stems.items()
        }

    @property
    def _parts(self) -> list[Sequence[Case]]:
        starts = range(0, len(self.tasks) if self.sections else 0, _TASKS_A_CALL)
        return [self.tasks[start : start + _TASKS_A_CALL] for start in starts]

    def _request(self, tasks: Sequence[Case], max_output_tokens: int) -> Request:
        number = {"type": "integer"}
        bearing = object_schema(task=number, sections=list_schema(number, 0, len(self.sections)))
        schema = object_schema(bearings=list_schema(bearing, len(tasks), len(tasks)))
        values = {
            "sections": self.sections,
            "section_chars": max(200, _CHARS_OF_ALL_SECTIONS // len(self.sections)),
            "tasks": [_describe(task) for task in tasks],
        }
        room = max_output_tokens + TOKENS_A_TASK * len(tasks)
        return structured_request("coverage", values, schema, room)

    def _parse(self, tasks: int, found: dict[str, Any]) -> list[list[int]]:
        bearings = sorted(_CoverageReply.model_validate(found).bearings, key=lambda b: b.task)
        if [each.task for each in bearings] != list(range(1, tasks + 1)):
            raise ValueError("bearings must have each task's number once")
        numbers = {section.number for section in self.sections}
        if unknown := {number for each in bearings for number in each.sections} - numbers:
            raise ValueError(f"there is no section {min(unknown)}")
        return [sorted(set(each.sections)) for each in bearings]


def _describe(task: Case) -> str:
    said = "\n".join([task.prompt, *task.follow_ups])
    checks = (f"Check: {clip(check.statement, _CHARS_OF_A_CHECK)}" for check in task.checks)
    return clip("\n".join([clip(said, _CHARS_OF_A_PROMPT), *checks]), _CHARS_OF_A_TASK)


def _stems(text: str) -> set[str]:
    return {word[:_LETTERS_OF_A_STEM] for word in words_of(text) if len(word) > 3}
