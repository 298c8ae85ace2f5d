"""The formats that the simulator speaks, each with its wire and its rules."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import NoReturn

from starlette.requests import Request

from skillgrid.simulator.exchange import Call
from skillgrid.simulator.rules import chat as chat_rules
from skillgrid.simulator.rules import generate_content as gemini_rules
from skillgrid.simulator.rules import messages as messages_rules
from skillgrid.simulator.rules import responses as responses_rules
from skillgrid.simulator.rules.violation import Violation
from skillgrid.simulator.signatures import Verifier
from skillgrid.simulator.wires import chat, generate_content, messages, responses
from skillgrid.simulator.wires.wire import Posted, Wire


@dataclass(frozen=True)
class Format:
    endings: tuple[str, ...]
    wire: Wire
    admit: Callable[[Posted, Verifier], Call]

    async def call_in(self, request: Request, verifier: Verifier) -> Call:
        """Return the request's call. Raises `Violation` if the provider would not take it."""
        try:
            body = json.loads(await request.body(), parse_constant=_refuse_constant)
        except (ValueError, RecursionError) as error:
            raise Violation(f"The request body is not valid JSON: {error}") from None
        if not isinstance(body, dict):
            raise Violation("The request body must be a JSON object.")
        posted = Posted(request.url.path, request.query_params, request.headers, body)
        try:
            return self.admit(posted, verifier)
        except (LookupError, TypeError, AttributeError, RecursionError) as error:
            # The SDKs' types leave some values open, such as what is inside a schema.
            raise Violation(f"The request is malformed: {error!r}") from None


_FORMATS = (
    Format(("/chat/completions",), chat, chat_rules.admit),
    Format(("/responses",), responses, responses_rules.admit),
    Format(("/v1/messages",), messages, messages_rules.admit),
    Format((":generateContent", ":streamGenerateContent"), generate_content, gemini_rules.admit),
)


def format_at(path: str) -> Format | None:
    return next((each for each in _FORMATS if path.endswith(each.endings)), None)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a number.")
