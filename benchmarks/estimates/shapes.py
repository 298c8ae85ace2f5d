"""The suites that are run, and how the simulated models reply to them."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from random import Random
from typing import Any

from skillgrid.simulator.exchange import Call, Completion
from skillgrid.simulator.reading import role_of
from tests.support.samples import probes, skill_md, task
from tests.support.scripts import ACTIVATE, approves, diagnosis, uses, writes

Request = dict[str, Any]

# Calls that are sent together must overlap, or each would find the last one's prompt cached.
_DELAY_SECONDS = 0.2
_CASE_SIGMA = 0.5
_THINKING_SIGMA = 0.8
_THINKING_BEFORE_AN_ANSWER, _THINKING_BEFORE_A_TOOL_CALL = 800, 200
_FIRE_RATE = 0.8


def words(tokens: float) -> str:
    return "tea " * max(1, round(tokens))


def _tasks(kind: str, cases: int, skill_tokens: int) -> Request:
    return {
        "kind": kind,
        "skill": {"content": skill_md(body=words(skill_tokens))},
        "cases": [task("It is right", prompt=f"Brewing tea, question {n}") for n in range(cases)],
    }


@dataclass(frozen=True)
class Shape:
    name: str
    first: Request
    answer_tokens: int
    """The median, as are all lengths here."""
    sigma: float = 0.5
    """Of the logarithm of a reply's length."""
    turns: Callable[[Random], int] = lambda _: 1
    file_tokens: int = 400
    changes: Request = field(default_factory=dict)
    """What the second run has in place of the first's."""


SHAPES = [
    Shape("Short answers", _tasks("regression", 12, 500), answer_tokens=120),
    Shape("20 turns", _tasks("artifact", 4, 1500), answer_tokens=200, turns=lambda _: 20),
    Shape(
        "Probes of a long skill",
        {"skill": {"content": skill_md(body=words(6000))}, "cases": probes(8, 4)},
        answer_tokens=400,
    ),
    Shape("A lift with long tails", _tasks("lift", 3, 2500), answer_tokens=500, sigma=1),
    Shape(
        "8 to 28 turns",
        _tasks("artifact", 4, 3000),
        answer_tokens=300,
        turns=lambda rng: rng.randint(8, 28),
        file_tokens=900,
    ),
    Shape(
        "An edit and new cases",
        _tasks("regression", 8, 800),
        answer_tokens=300,
        changes=_tasks("regression", 12, 5000),
    ),
    Shape("Two cases", _tasks("regression", 2, 500), answer_tokens=300),
]


class Models:
    """A script. Each case keeps its own typical length, and each reply varies about that."""

    def __init__(self, shape: Shape, seed: str, *, thinks: bool) -> None:
        self._shape, self._seed, self._thinks = shape, seed, thinks
        self._seen: Counter[object] = Counter()

    def __call__(self, call: Call) -> Completion:
        role = role_of(call)
        case = re.findall(r"\w+, question \d+", call.prompt)[:1]
        # Draws go by a call's place, so the order in which cases arrive does not matter.
        place = (role, *case, len(call.tool_results))
        self._seen[place] += 1
        rng = Random(f"{self._seed} {place} {self._seen[place]}")
        if role == "target":
            scale = Random(f"{self._seed} {case}").lognormvariate(0, _CASE_SIGMA)
            reply = self._attempt(call, rng, scale)
        elif role == "judge":
            reply = replace(approves(call), output_tokens=round(200 * rng.lognormvariate(0, 0.3)))
        else:
            reply = replace(diagnosis(), output_tokens=round(600 * rng.lognormvariate(0, 0.3)))
        return replace(reply, delay_seconds=_DELAY_SECONDS)

    def _attempt(self, call: Call, rng: Random, scale: float) -> Completion:
        reply = self._move(call, rng, scale * rng.lognormvariate(0, self._shape.sigma))
        usual = _THINKING_BEFORE_A_TOOL_CALL if reply.tool_uses else _THINKING_BEFORE_AN_ANSWER
        thought = round(usual * scale * rng.lognormvariate(0, _THINKING_SIGMA))
        return replace(reply, thinking_tokens=thought if self._thinks else 0)

    def _move(self, call: Call, rng: Random, scale: float) -> Completion:
        shape, turn = self._shape, len(call.tool_results) + 1
        answer = Completion(words(shape.answer_tokens * scale))
        if "write_file" not in call.tools:
            may_fire = "activate_skill" in call.tools and turn == 1 and "Brewing" in call.prompt
            return ACTIVATE if may_fire and rng.random() < _FIRE_RATE else answer
        # A trial's first file is named for its number of turns, which later calls read back.
        named = re.search(r"turns-(\d+)", call.tool_results[0]) if call.tool_results else None
        turns = int(named[1]) if named else shape.turns(rng)
        if turn >= turns:
            return answer
        if turn % 2:
            return writes(f"turns-{turns}.md", f"{rng.random()} {words(shape.file_tokens * scale)}")
        return uses("read_file", path=f"turns-{turns}.md")
