"""The refusal of a request, and checks that several formats share."""

import re
from collections.abc import Iterable

from skillgrid.simulator.exchange import Call, JsonObject
from skillgrid.simulator.models import traits_of


class Violation(Exception):
    """A request that the provider would not take."""

    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.message = message
        self.status = status


def check_key(call: Call, status: int) -> None:
    # A server of one's own may want no key.
    if traits_of(call.model).maker and not call.api_key:
        raise Violation("The request has no API key.", status)


def check_output_limit(call: Call, field: str, least: int) -> None:
    limit, most = call.max_output_tokens, traits_of(call.model).most_output_tokens
    if limit is None:
        return
    if limit < least:
        raise Violation(f"{field}: {limit} is below the minimum of {least}.")
    if most and limit > most:
        raise Violation(f"{field}: {limit} > {most}, which is the maximum for {call.model}.")


def check_names(field: str, names: Iterable[str], pattern: str) -> None:
    for name in names:
        if not re.fullmatch(pattern, name):
            raise Violation(f"{field}: {name!r} does not match the pattern '^{pattern}$'.")


def check_range(fields: JsonObject, name: str, most: float) -> None:
    if not 0 <= (fields.get(name) or 0) <= most:
        raise Violation(f"{name}: {fields[name]} is outside the range 0 to {most}.")
