"""A target's sampling parameters, seed and effort: each is sent, or is refused by name."""

from functools import lru_cache
from typing import Any

import litellm

from skillgrid.llm.gateway.families import abilities
from skillgrid.llm.gateway.routes import Route

LEAST_THINKING_BUDGET = 1024
_LEAST_RESPONSES_LIMIT = 16
_EFFORT = "reasoning_effort"


class ParameterRefused(ValueError):
    """Its text follows the model's name."""


def fitted_parameters(route: Route, parameters: dict[str, Any], limit: int) -> dict[str, Any]:
    """Return the parameters as LiteLLM should get them. Raise ParameterRefused."""
    abilities(route.provider, route.name)
    if route.responses and limit < _LEAST_RESPONSES_LIMIT:
        raise ParameterRefused(f"needs an output limit of {_LEAST_RESPONSES_LIMIT} or more.")
    return dict(_fitted(route, tuple(parameters.items()), limit)) if parameters else {}


@lru_cache(maxsize=1024)
def _fitted(route: Route, pairs: tuple[tuple[str, Any], ...], limit: int) -> dict[str, Any]:
    parameters = dict(pairs)
    # Whether a model takes a sampling parameter can depend on the effort.
    effort = {_EFFORT: parameters.pop(_EFFORT)} if _EFFORT in parameters else {}
    plain, with_effort = _mapped(route, limit), _mapped(route, limit, **effort)
    if effort and not _takes_effort(route, effort[_EFFORT], plain, with_effort):
        raise _refused(_EFFORT, effort[_EFFORT])
    thinking = (with_effort or {}).get("thinking") or {}
    for name, value in parameters.items():
        mapped = _mapped(route, limit, **effort, **{name: value})
        is_default = name != "seed" and value == 1
        dropped = mapped == with_effort or (name == "seed" and route.responses)
        if mapped is None or (dropped and not is_default):
            raise _refused(name, value)
    if "claude" in route.name and route.provider != "hosted_vllm":
        _check_for_claude(parameters, thinks=thinking.get("type") in ("enabled", "adaptive"))
    budget = thinking.get("budget_tokens")
    return parameters | (_within_limit(budget, limit) if budget else effort)


def _check_for_claude(parameters: dict[str, Any], *, thinks: bool) -> None:
    """Refuse what Anthropic does, and LiteLLM lets through."""
    if (temperature := parameters.get("temperature")) is None:
        return
    if temperature > 1:
        raise ParameterRefused("takes a temperature from 0 to 1.")
    if "top_p" in parameters:
        raise _refused("temperature", f"{temperature} together with top_p")
    if thinks and temperature != 1:
        raise _refused("temperature", f"{temperature} together with {_EFFORT}")


def _mapped(route: Route, limit: int, **parameters: Any) -> dict[str, Any] | None:
    """Return what LiteLLM would send for the parameters, or None if it refuses them."""
    try:
        mapped: dict[str, Any] = litellm.get_optional_params(
            model=route.name, custom_llm_provider=route.provider, max_tokens=limit, **parameters
        )
    except (litellm.BadRequestError, ValueError):
        return None
    return mapped


def _takes_effort(
    route: Route, effort: str, plain: dict[str, Any] | None, mapped: dict[str, Any] | None
) -> bool:
    listed = abilities(route.provider, route.name).get(f"supports_{effort}_reasoning_effort")
    if mapped is None or listed is False:
        return False
    if route.provider == "anthropic" and mapped.get("output_config") == {"effort": "xhigh"}:
        return bool(listed)
    if effort == "none":
        # Gemini 3 always thinks, and LiteLLM would ask it for a low level instead.
        return "thinkingLevel" not in mapped.get("thinkingConfig", {})
    return mapped != plain


def _within_limit(budget_tokens: int, limit: int) -> dict[str, Any]:
    """Give Claude a thinking budget that leaves room for the answer."""
    if limit <= LEAST_THINKING_BUDGET:
        raise ParameterRefused(
            f"takes {_EFFORT} only with an output limit over {LEAST_THINKING_BUDGET:,} tokens."
            f" Raise the limit, or leave {_EFFORT} out."
        )
    budget_tokens = max(LEAST_THINKING_BUDGET, min(budget_tokens, limit * 3 // 4))
    return {"thinking": {"type": "enabled", "budget_tokens": budget_tokens}}


def _refused(name: str, value: object) -> ParameterRefused:
    return ParameterRefused(f"does not take {name}={value}. Leave {name} out for this model.")
