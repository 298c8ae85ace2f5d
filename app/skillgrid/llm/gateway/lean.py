"""Sparing a call the parts of LiteLLM that nothing here reads.

There are no settings for these, so they are replaced by name, which the exact pin makes safe. What
is sent, and how a reply is read, stay LiteLLM's. Outside `lean_call`, nothing is left out.
"""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from operator import attrgetter
from types import SimpleNamespace
from typing import Any

from litellm import LlmProviders, main, utils
from litellm._internal_context import internal_sub_call, is_internal_call
from litellm.litellm_core_utils.litellm_logging import Logging
from litellm.llms.custom_httpx.llm_http_handler import BaseLLMHTTPHandler
from litellm.responses import bridge_check
from litellm.responses import main as responses_main

from skillgrid.kit.stages import next_stage

_on_loop = ContextVar("on_loop", default=False)


@contextmanager
def lean_call(*, on_loop: bool) -> Iterator[None]:
    """Make the call in the block without logs, prices and hooks.

    LiteLLM makes a request in a thread, in case it has to sign in first. The threads then vie
    with the event loop, so `on_loop` is for a request that is known to be made without waiting.
    """
    token = _on_loop.set(on_loop)
    try:
        with internal_sub_call():
            yield
    finally:
        _on_loop.reset(token)


def _replace(owner: object, name: str, stand_in: Callable[..., Any]) -> None:
    original = getattr(owner, name)

    def either(*arguments: Any, **options: Any) -> Any:
        return (stand_in if is_internal_call.get() else original)(*arguments, **options)

    setattr(owner, name, either)


def _nothing(*_arguments: Any, **_options: Any) -> None:
    return None


async def _no_hook(*_arguments: Any, **_options: Any) -> None:
    return None


async def _same_response(*, response: Any, **_options: Any) -> Any:
    return response


def _same(name: str) -> Callable[..., Any]:
    return lambda **options: options[name]


_model_info = lru_cache(maxsize=1024)(bridge_check.get_model_info_helper)


def _known_model_info(**options: Any) -> dict[str, Any]:
    return dict(_model_info(**options))


_check_extras = main._supplemental_provider_params
_checked_extras: dict[str, Any] = {}


def _known_extras(options: dict[str, Any], model: str) -> Any:
    """Check the time-out and the headers once, and not twice for each call."""
    names = sorted(options.keys() & main.SUPPLEMENTAL_KWARGS_KEYS)
    key = repr([(name, options[name]) for name in names])
    if key not in _checked_extras:
        _checked_extras[key] = _check_extras(options, model)
    return _checked_extras[key]


class _LazyTokenizer:
    """Every call is handed a tokenizer, and few providers use it. Loading it takes 40 MB."""

    load = staticmethod(main._get_encoding)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.load(), name)


class _LoopWithoutThreads:
    async def run_in_executor(self, _executor: None, function: Callable[[], Any]) -> Any:
        await next_stage()
        made = function()
        await next_stage()
        return made


def _event_loop() -> object:
    return _LoopWithoutThreads() if _on_loop.get() else asyncio.get_event_loop()


# Its price, timings and log of the call.
_replace(Logging, "response_cost_calculator", _nothing)
_replace(main, "per_call_model_info", _nothing)
_replace(main, "pre_process_non_default_params", lambda **_options: {})
_replace(Logging, "pre_call", _nothing)
_replace(Logging, "post_call", _nothing)
_replace(utils, "update_response_metadata", _nothing)
# Rules, guardrails and tool loops that a program may register with it. We register none.
_replace(utils, "async_pre_call_deployment_hook", _no_hook)
_replace(utils, "post_call_processing", _nothing)
_replace(utils, "async_post_call_success_deployment_hook", _same_response)
_replace(main, "maybe_run_chat_completion_agentic_loop", _no_hook)
_replace(BaseLLMHTTPHandler, "_call_agentic_chat_completion_hooks", _no_hook)

# For files that were uploaded to its proxy server, 14 MB of which it would import.
_replace(main, "update_messages_with_model_file_ids", _same("messages"))
_replace(responses_main, "update_responses_input_with_model_file_ids", _same("input"))
# What it works out again for each call, or before it is needed.
_replace(bridge_check, "get_model_info_helper", _known_model_info)
_replace(main, "_supplemental_provider_params", _known_extras)
_replace(main, "_get_encoding", _LazyTokenizer)
# Twice a call it lists its 200 providers, and Enum's own property is slow.
LlmProviders.value = property(attrgetter("_value_"))
main.asyncio = responses_main.asyncio = SimpleNamespace(
    **vars(asyncio) | {"get_event_loop": _event_loop}
)
