"""The shape of `report.next_steps`."""

from typing import Literal

from pydantic import JsonValue

from skillgrid.kit.schema import Output
from skillgrid.kit.text import dollars
from skillgrid.scoring.schemas import (
    Finding,
)


class StepRequest(Output):
    method: Literal["GET", "POST"]
    path: str
    body: dict[str, JsonValue] | None = None


class SuggestedStep(Finding):
    """Something that would mend or settle what was found."""

    command: str | None = None
    """Null if it takes an edit by hand."""
    request: StepRequest | None = None
    """The same, in the API, if it can be sent as things stand."""
    suite_body: dict[str, JsonValue] | None = None
    """If it takes a suite that has yet to be chosen: the body to send to that suite's route."""


class NextStep(Finding):
    """Something that would settle or mend a result."""

    request: StepRequest
    command: str
    """The same, on the command line."""
    estimated_cost_usd: float | None
    """Null if a model has no known price."""

    @property
    def price(self) -> str:
        if self.estimated_cost_usd is None:
            return "cost unknown"
        return f"about {dollars(self.estimated_cost_usd)}" if self.estimated_cost_usd else "free"

    def __str__(self) -> str:
        return f"{self.detail} Run: {self.command} ({self.price})"
