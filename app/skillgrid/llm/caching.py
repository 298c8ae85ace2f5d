"""What of a request to mark for caching. Claude caches nothing else; other models need no mark."""

from dataclasses import replace

from skillgrid.llm.messages import Request
from skillgrid.llm.models import Model

_SHORTEST_CACHED_TOKENS = 1024
# A mark on too short a prefix is ignored and costs nothing, and our count of tokens is rough.
_MOST_UNDERCOUNT = 2


def cache_marks(model: Model, request: Request) -> list[int]:
    """Return the positions of the messages whose last block is to be marked.

    The system prompt is shared by a run's calls. A conversation is marked once it has begun to
    grow: writing costs more than plain input, and most first calls are also the last.
    """
    if not model.needs_cache_mark:
        return []
    marks = [0] if _may_be_cached(model, opening_of(request)) else []
    replies = [n for n, message in enumerate(request.messages) if message["role"] == "assistant"]
    if replies and _may_be_cached(model, request):
        # Claude looks back only 20 blocks from a mark, so the last call's end is marked again.
        marks += [replies[-1] - 1, len(request.messages) - 1]
    return sorted(set(marks))


def opening_of(request: Request) -> Request:
    """Return the part of a request that comes before anything that the user says."""
    return replace(request, messages=request.messages[:1], images=(), native=None)


def shortest_cached_tokens(model: Model) -> int:
    return (model.listing and model.listing.shortest_cached_tokens) or _SHORTEST_CACHED_TOKENS


def _may_be_cached(model: Model, prefix: Request) -> bool:
    return prefix.likely_input_tokens * _MOST_UNDERCOUNT >= shortest_cached_tokens(model)
