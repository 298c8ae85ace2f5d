"""Letting one call put a shared opening in the provider's cache before the others read it."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from skillgrid.llm.caching import opening_of, shortest_cached_tokens
from skillgrid.llm.messages import Request
from skillgrid.llm.models import Model
from skillgrid.llm.tokens import Tokens

# The others wait for as long as one call takes, which is not worth less than this.
_LEAST_SAVING_USD = 0.02


class Warming:
    """A cache entry can be read only after its call has been answered, or has begun to be."""

    def __init__(self, lanes: int) -> None:
        self._lanes = lanes
        self._warmed: dict[int, asyncio.Event] = {}

    @asynccontextmanager
    async def first_alone(self, model: Model, request: Request) -> AsyncIterator[None]:
        """Hold the block back until the first call with the same opening has ended, if it pays."""
        opening = opening_of(request)
        if _saving_usd(model, opening) * (self._lanes - 1) < _LEAST_SAVING_USD:
            yield
            return
        key = hash(json.dumps([model.name, opening.tools, opening.messages, opening.reply_schema]))
        if key in self._warmed:
            await self._warmed[key].wait()
            yield
            return
        self._warmed[key] = asyncio.Event()
        try:
            yield
        finally:
            self._warmed[key].set()


def _saving_usd(model: Model, opening: Request) -> float:
    """Return what one call saves by finding its opening in the cache."""
    tokens = opening.likely_input_tokens
    if tokens < shortest_cached_tokens(model):
        return 0
    written = tokens if model.needs_cache_mark else 0
    cold_usd = model.cost_usd(Tokens(tokens, 0, cache_write_tokens=written))
    warm_usd = model.cost_usd(Tokens(tokens, 0, cached_input_tokens=tokens))
    return (cold_usd or 0) - (warm_usd or 0)
