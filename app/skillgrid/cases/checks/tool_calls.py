"""The check on several kinds of tool call at once: their number, arguments and order."""

import json
import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from skillgrid.cases.checks.base import AttemptView, BaseCheck, Evaluation
from skillgrid.cases.checks.fields import PatternText, ToolName
from skillgrid.cases.checks.pattern_words import pattern_in_words
from skillgrid.cases.checks.shell_text import without_heredocs_and_comments
from skillgrid.cases.needs import Need, need_of_tools
from skillgrid.cases.patterns import Syntax
from skillgrid.cases.searching import first_match
from skillgrid.cases.tool_names import SHELL_CAN_REPLACE, TOOLS, spellings_of, usual_name
from skillgrid.kit.schema import Input
from skillgrid.kit.text import count

_MOST_WORDS = 500


class CallRule(Input):
    """Which calls count, and how many there may be."""

    tools: list[ToolName] = []
    """Any of these. By default, any tool."""
    syntax: Syntax = "python"
    arguments: dict[str, PatternText] = {}
    """A pattern for each named argument. `path` and `command` go by any client's name for them."""
    pattern: PatternText | None = None
    """For all the arguments, as JSON without spaces."""
    runs: PatternText | None = None
    """For the command, without its here-documents and comments."""
    min: Annotated[int, Field(ge=0)] = 1
    max: Annotated[int, Field(ge=0)] | None = None

    @model_validator(mode="after")
    def _can_fail_and_pass(self) -> Self:
        if (self.min, self.max) == (0, None) or (self.max is not None and self.min > self.max):
            raise ValueError("give a min, a max, or both in order")
        return self

    def __str__(self) -> str:
        patterns = [f"{name} {pattern}" for name, pattern in self.arguments.items()]
        patterns += filter(None, [self.pattern, self.runs])
        return f"{self._calls} with {', '.join(patterns)}" if patterns else self._calls

    @property
    def meaning(self) -> str:
        patterns = [*self.arguments.items(), ("input", self.pattern), ("command", self.runs)]
        clauses = [f"its {name} {pattern_in_words(each)}" for name, each in patterns if each]
        return f"{self._calls} where {' and '.join(clauses)}" if clauses else self._calls

    @property
    def _calls(self) -> str:
        if self.max is None:
            how_often = "is called" if self.min == 1 else f"is called {self.min} or more times"
        else:
            how_often = f"is called {self.min} to {self.max} times" if self.max else "is not called"
        return f"{' or '.join(self.tools) or 'A tool'} {how_often}"

    def allows(self, times: int) -> bool:
        return times >= self.min and (self.max is None or times <= self.max)

    async def positions_in(self, context: AttemptView) -> list[int]:
        """Return where the calls that count stand among all the calls."""
        tools = set(map(usual_name, self.tools)) or TOOLS
        return [
            position
            for position, call in enumerate(context.tool_calls)
            if usual_name(call.name) in tools
            and await self._fits(call.name, context.named_arguments(call))
        ]

    async def may_be_met_by_a_command(self, context: AttemptView) -> bool:
        """Say whether any word of a command would count, as the argument of one of its tools."""
        calls = (call for call in context.tool_calls if usual_name(call.name) == "shell")
        commands = " ".join(argument for call in calls for argument in context.arguments_of(call))
        for word in list(dict.fromkeys(re.findall(r"[\w./*~-]+", commands)))[:_MOST_WORDS]:
            if await self._fits(self.tools[0], dict.fromkeys(("path", "skill", "pattern"), word)):
                return True
        return False

    async def _fits(self, tool: str, arguments: Mapping[str, object]) -> bool:
        spellings = spellings_of(tool, arguments)
        named = {name: _as_text(value) for each in spellings for name, value in each.items()}
        searches = [
            (pattern, [named[name]] if name in named else [])
            for name, pattern in self.arguments.items()
        ]
        if self.pattern:
            searches.append((self.pattern, [_as_text(each) for each in spellings]))
        if self.runs:
            command = without_heredocs_and_comments(named.get("command", ""))
            searches.append((self.runs, [command]))
        found = [await first_match(pattern, texts, self.syntax) for pattern, texts in searches]
        return None not in found


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


class ToolCalls(BaseCheck):
    """Every rule is met. A call counts even if it failed."""

    type: Literal["tool_calls"]
    rules: Annotated[list[CallRule], Field(min_length=1, max_length=100)]
    order: Literal["any", "first_calls", "sequence"] = "any"
    """Of the rules that ask for a call: their first calls, or any of their calls, come in order."""

    @property
    def statement(self) -> str:
        return self._separator.join(map(str, self.rules))

    @property
    def meaning(self) -> str:
        return self._separator.join(rule.meaning for rule in self.rules)

    @property
    def _separator(self) -> str:
        return "; " if self.order == "any" else "; then "

    @property
    def need(self) -> Need | None:
        return need_of_tools(tool for rule in self.rules for tool in rule.tools)

    def watches_loading_of(self, skill_name: str) -> bool:
        return any("activate_skill" in map(usual_name, rule.tools) for rule in self.rules)

    def forbids_loading_of(self, skill_name: str) -> bool:
        forbidding = (rule for rule in self.rules if not rule.allows(1) and not rule.min)
        return any("activate_skill" in map(usual_name, rule.tools) for rule in forbidding)

    async def evaluate(self, context: AttemptView) -> Evaluation:
        found = [(rule, await rule.positions_in(context)) for rule in self.rules]
        for rule, positions in found:
            if not positions:
                await _require_a_chance(rule, context)
        evidence = " ".join(f"{rule.meaning}: {count(len(each), 'call')}." for rule, each in found)
        if not all(rule.allows(len(positions)) for rule, positions in found):
            return Evaluation.of(False, evidence)
        if not self._are_in_order([positions for rule, positions in found if rule.min]):
            return Evaluation.of(False, f"They came in another order. {evidence}")
        return Evaluation.of(True, evidence)

    def _are_in_order(self, positions_by_rule: Sequence[list[int]]) -> bool:
        if self.order == "first_calls":
            return all(one[0] < other[0] for one, other in pairwise(positions_by_rule))
        if self.order == "sequence":
            reached = -1
            for positions in positions_by_rule:
                later = [position for position in positions if position > reached]
                if not later:
                    return False
                reached = later[0]
        return True


async def _require_a_chance(rule: CallRule, context: AttemptView) -> None:
    """Raise CallFailed if the lack of a call proves nothing, for want of the tool."""
    for tool in rule.tools:
        context.require_tool(tool)
    if rule.min and rule.tools:
        context.require_offered(*rule.tools)
        return
    # Where the tool is not on offer, a command may have done the same.
    replaceable = [tool for tool in rule.tools if usual_name(tool) in SHELL_CAN_REPLACE]
    if replaceable and await rule.may_be_met_by_a_command(context):
        context.require_offered(*replaceable)
