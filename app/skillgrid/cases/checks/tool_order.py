"""The check on the order in which tools are first called."""

from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import Field

from skillgrid.cases.checks.base import AttemptView, BaseCheck, Evaluation
from skillgrid.cases.checks.fields import ToolName
from skillgrid.cases.needs import Need, need_of_tools
from skillgrid.cases.tool_names import usual_name


class ToolOrder(BaseCheck):
    """Each tool is called, and their first calls come in this order."""

    type: Literal["tool_order"]
    tools: Annotated[list[ToolName], Field(min_length=1, max_length=100)]

    @property
    def statement(self) -> str:
        return f"Tools are first called in the order {', '.join(self.tools)}"

    @property
    def need(self) -> Need | None:
        return need_of_tools(self.tools)

    async def evaluate(self, context: AttemptView) -> Evaluation:
        for tool in self.tools:
            context.require_tool(tool)
            context.require_offered(tool)
        wanted = _without_repeats(self.tools)
        called = _without_repeats(call.name for call in context.tool_calls)
        in_order = [tool for tool in called if tool in wanted] == wanted
        return Evaluation.of(in_order, f"First calls: {', '.join(called) or 'none'}.")


def _without_repeats(tools: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(usual_name(tool) for tool in tools))
