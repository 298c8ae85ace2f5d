"""What is assumed of a model before any trial has shown it. None of it has been measured."""

import re
from functools import lru_cache

from skillgrid.llm.models import Model

_THINKING_TOKENS_BY_EFFORT = {
    "none": 0,
    "minimal": 100,
    "low": 400,
    "medium": 1200,
    "high": 3000,
    "xhigh": 6000,
}
_NEWER_CLAUDE_TOKENIZER = 1.3
# A date after the name is no minor version. Older names put the version before the family.
_CLAUDE_VERSION = re.compile(r"claude-(?:[a-z]+-)?(\d+)(?:[-.](\d)(?!\d))?")
_THINKS_ONLY_IF_ASKED = re.compile(r"gpt-5\.[1-4](?!\d|-codex|-pro)|chat|flash-lite|gemma")
_UNLISTED_THINKERS = re.compile(r"claude|gpt-[5-9]|gemini-[3-9]")
_CACHE_HIT_RATES = {"openai": 0.9, "google": 0.7}


def tokenizer_factor(model: Model) -> float:
    """Return how many of the model's own tokens a plain token makes."""
    version = _claude_version(model.remote_name)
    return _NEWER_CLAUDE_TOKENIZER if version and version >= (4, 7) else 1


def thinking_tokens(model: Model, reasoning_effort: str | None) -> int:
    """Return how much the model thinks before an answer."""
    if model.listing and model.listing.thinks is False:
        return 0
    default = "medium" if _thinks_by_default(model) else "none"
    return _THINKING_TOKENS_BY_EFFORT[reasoning_effort or default]


def cache_hit_rate(model: Model) -> float:
    """Return the share of a repeated prefix that is read from the cache."""
    return 1 if model.needs_cache_mark else _CACHE_HIT_RATES.get(model.provider, 0)


def _thinks_by_default(model: Model) -> bool:
    if version := _claude_version(model.remote_name):
        return version >= (5, 0)
    name = model.remote_name.lower()
    if _THINKS_ONLY_IF_ASKED.search(name):
        return False
    return bool((model.listing and model.listing.thinks) or _UNLISTED_THINKERS.search(name))


@lru_cache
def _claude_version(name: str) -> tuple[int, int] | None:
    found = _CLAUDE_VERSION.search(name.lower())
    return (int(found[1]), int(found[2] or 0)) if found else None
