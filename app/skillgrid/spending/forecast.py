"""The calls that some work is expected to make."""

from dataclasses import dataclass, replace

from skillgrid.kit.terms import Role
from skillgrid.llm.messages import Request


@dataclass(frozen=True)
class ExpectedCall:
    input_tokens: int
    output_tokens: int
    most_input_tokens: int
    most_output_tokens: int

    @classmethod
    def of(cls, request: Request, output_tokens: int) -> "ExpectedCall":
        most = request.max_output_tokens
        return cls(
            request.likely_input_tokens, min(output_tokens, most), request.most_input_tokens, most
        )


@dataclass(frozen=True)
class Forecast:
    """What one model does in one role, `times` over."""

    model: str
    role: Role
    calls: list[ExpectedCall]
    max_calls: int
    times: int = 1

    def only_if_needed(self) -> "Forecast":
        """Return a forecast that counts towards the cap on calls, but not the expected cost."""
        return replace(self, calls=[])


def forecast_assistant(model: str, request: Request, output_tokens: int) -> Forecast:
    return Forecast(model, Role.ASSISTANT, [ExpectedCall.of(request, output_tokens)], max_calls=1)
