"""The checks that a tool is called, or is not."""

from typing import Literal

from skillgrid.cases.checks.base import AttemptView, BaseCheck, Evaluation
from skillgrid.cases.checks.fields import PatternText, ToolName
from skillgrid.cases.checks.pattern_words import pattern_in_words
from skillgrid.cases.needs import Need, need_of_tools
from skillgrid.cases.patterns import read_pattern
from skillgrid.cases.searching import first_match
from skillgrid.cases.tool_names import SHELL_CAN_REPLACE, usual_name
from skillgrid.kit.text import count
from skillgrid.llm.messages import ToolCall


class _ToolCallCheck(BaseCheck):
    tool: ToolName
    pattern: PatternText | None = None
    """Count only the calls with an argument that it matches."""

    @property
    def need(self) -> Need | None:
        return need_of_tools([self.tool])

    def watches_loading_of(self, skill_name: str) -> bool:
        if usual_name(self.tool) != "activate_skill" or self.pattern is None:
            return False
        try:
            return read_pattern(self.pattern).search_name(skill_name) is not None
        except ValueError:
            return False

    @property
    def statement(self) -> str:
        return f"{self._call} with: {self.pattern}" if self.pattern else self._call

    @property
    def meaning(self) -> str:
        if not self.pattern:
            return self._call
        return f"{self._call} with an argument that {pattern_in_words(self.pattern)}"

    @property
    def _call(self) -> str:
        return f"{self.tool} is not called" if self.is_prohibition else f"{self.tool} is called"

    async def _matching_calls(self, context: AttemptView) -> list[ToolCall]:
        context.require_tool(self.tool)
        return await self._calls_to(usual_name(self.tool), context)

    async def _calls_to(self, tool: str, context: AttemptView) -> list[ToolCall]:
        calls = [call for call in context.tool_calls if usual_name(call.name) == tool]
        return [call for call in calls if await self._any_matches(context.arguments_of(call))]

    async def _any_matches(self, arguments: list[str]) -> bool:
        return self.pattern is None or await first_match(self.pattern, arguments) is not None


class ToolCalled(_ToolCallCheck):
    type: Literal["tool_called"]

    async def evaluate(self, context: AttemptView) -> Evaluation:
        calls = await self._matching_calls(context)
        context.require_offered(self.tool)
        return Evaluation.of(bool(calls), _evidence(calls))


class ToolNotCalled(_ToolCallCheck):
    """A call counts even if it failed."""

    type: Literal["tool_not_called"]

    is_prohibition = True

    def forbids_loading_of(self, skill_name: str) -> bool:
        forbids_any = self.pattern is None and usual_name(self.tool) == "activate_skill"
        return forbids_any or self.watches_loading_of(skill_name)

    async def evaluate(self, context: AttemptView) -> Evaluation:
        calls = await self._matching_calls(context)
        # Where the tool is not on offer, a command may have done the same.
        if usual_name(self.tool) in SHELL_CAN_REPLACE and await self._calls_to("shell", context):
            context.require_offered(self.tool)
        return Evaluation.of(not calls, _evidence(calls))


def _evidence(calls: list[ToolCall]) -> str:
    if not calls:
        return "0 calls."
    return f"{count(len(calls), 'call')}: {calls[0].arguments}"
