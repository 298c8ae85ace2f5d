"""The choice among a job's suggestions."""

from skillgrid.kit.schema import Input, Output


class AcceptRequest(Input):
    suggestion_ids: list[int]
    """Empty to accept none."""


class AcceptedSuggestions(Output):
    suggestion_ids: list[int]
