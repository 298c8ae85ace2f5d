"""A model that is newer than LiteLLM's map is called as the newest of its family is."""

import re
from functools import lru_cache
from typing import Any

import litellm

_ABILITIES = ("supports_", "thinking_", "reasoning_", "default_reasoning_")
_MAKERS = ("anthropic", "openai", "gemini")


@lru_cache(maxsize=1024)
def abilities(provider: str, name: str) -> dict[str, Any]:
    """Return what a model can do. LiteLLM is told of an unlisted one's, but of no price."""
    row = litellm.model_cost.get(f"{provider}/{name}") or litellm.model_cost.get(name)
    if row is None and provider in _MAKERS and (kin := _newest_before(provider, name)):
        row = {key: value for key, value in kin.items() if key.startswith(_ABILITIES)}
        litellm.register_model({name: {**row, "litellm_provider": provider}})
        # Without a mode, it is not taken for a listed model.
        litellm.model_cost[name].pop("mode", None)
    return row or {}


def _newest_before(provider: str, name: str) -> dict[str, Any] | None:
    family, version = _family_and_version(name)
    older = {}
    for key, row in list(litellm.model_cost.items()):
        if row.get("litellm_provider") == provider and "mode" in row:
            its_family, its_version = _family_and_version(key.removeprefix(f"{provider}/"))
            if its_family == family and its_version and its_version <= version:
                older[its_version] = row
    return older[max(older)] if older else None


def _family_and_version(name: str) -> tuple[list[str], tuple[int, ...]]:
    undated = re.sub(r"-(\d{8}|\d{4}-\d\d-\d\d|\d{4}|preview)\b", "", name)
    return re.findall(r"[a-z]+", undated), tuple(map(int, re.findall(r"\d{1,4}", undated)))
