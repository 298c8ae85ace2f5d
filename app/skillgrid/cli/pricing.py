"""Pricing a command's runs: as one batch, unless one request cannot hold them all."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from skillgrid.batches.requests import MOST_RUNS
from skillgrid.batches.schemas import BatchEstimate
from skillgrid.client import Client
from skillgrid.client.sizes import parts_of
from skillgrid.kit.problems import Problem, TooLarge


class PricedBatch(NamedTuple):
    positions: range
    """Of its runs, among the command's. Those in the estimate count from the first of these."""
    estimate: BatchEstimate


def price_batches(
    api: Client, requests: Sequence[dict[str, Any]], fields: dict[str, Any]
) -> list[PricedBatch]:
    def price(positions: range) -> Iterator[PricedBatch]:
        try:
            estimate = api.estimate_batch({"runs": [requests[at] for at in positions], **fields})
        except Problem as refusal:
            if refusal.status != TooLarge.status or len(positions) == 1:
                raise
            half = len(positions) // 2
            yield from price(positions[:half])
            yield from price(positions[half:])
        else:
            yield PricedBatch(positions, estimate)

    return [batch for part in parts_of(requests, MOST_RUNS) for batch in price(part)]
