"""A plain pattern: characters, choices, repeats and lookarounds, and nothing else."""

from dataclasses import dataclass
from typing import NamedTuple

_COUNTLESS = 1e18


@dataclass(frozen=True, slots=True)
class Character:
    source: str
    """A pattern that matches one character, wherever that stands."""


@dataclass(frozen=True, slots=True)
class Series:
    parts: tuple["Node", ...]


@dataclass(frozen=True, slots=True)
class Choice:
    options: tuple["Node", ...]


@dataclass(frozen=True, slots=True)
class Repeat:
    body: "Node"
    least: int
    most: int | None
    lazy: bool = False


@dataclass(frozen=True, slots=True)
class Look:
    body: "Node"
    behind: bool = False
    negated: bool = False


Node = Character | Series | Choice | Repeat | Look


def characters_in(node: Node) -> set[Character]:
    match node:
        case Character():
            return {node}
        case Series(inner) | Choice(inner):
            return set().union(*map(characters_in, inner))
        case Repeat(body) | Look(body):
            return characters_in(body)


def width_of(node: Node) -> int | None:
    """Return the length of what it matches, if that is always the same."""
    match node:
        case Character():
            return 1
        case Look():
            return 0
        case Series(parts):
            widths = list(map(width_of, parts))
            return None if None in widths else sum(filter(None, widths))
        case Choice(options):
            distinct = set(map(width_of, options))
            return distinct.pop() if len(distinct) == 1 else None
        case Repeat(body, least, most):
            width = width_of(body)
            return width * least if width is not None and least == most else None


class _Effort(NamedTuple):
    steps: float
    """To try every way to match from one place."""
    ways: float
    """How many ways there can be. What comes next is tried after each."""


def most_steps(node: Node, text_length: int) -> float:
    """Return a bound on the steps that a backtracking engine takes to search a text."""
    return (text_length + 1) * _effort(node, text_length).steps


def _effort(node: Node, length: int) -> _Effort:
    match node:
        case Character(source):
            return _Effort(1 + len(source) // 32, 1)
        case Look(body):
            return _Effort(1 + _effort(body, length).steps, 1)
        case Choice(options):
            efforts = [_effort(option, length) for option in options]
            return _Effort(sum(each.steps for each in efforts), sum(each.ways for each in efforts))
        case Series(parts):
            steps, ways = 1.0, 1.0
            for part in parts:
                effort = _effort(part, length)
                steps = min(steps + ways * effort.steps, _COUNTLESS)
                ways = min(ways * effort.ways, _COUNTLESS)
            return _Effort(steps, ways)
        case Repeat(body, least, most):
            effort = _effort(body, length)
            times = least + length + 1 if most is None else min(most, least + length + 1)
            if effort.ways == 1:
                return _Effort(min(1 + times * effort.steps, _COUNTLESS), times - least + 1)
            if times > 8:
                return _Effort(_COUNTLESS, _COUNTLESS)
            tries = min(sum(effort.ways**done for done in range(times + 1)), _COUNTLESS)
            return _Effort(min(tries * effort.steps, _COUNTLESS), tries)
