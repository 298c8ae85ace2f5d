"""Sparing a call LiteLLM's price and log of it. Nothing reads them, and they are slow to make."""

from contextlib import AbstractContextManager
from typing import Any

from litellm._internal_context import internal_sub_call, is_internal_call
from litellm.litellm_core_utils.litellm_logging import Logging

_litellms_cost = Logging.response_cost_calculator


def without_bookkeeping() -> AbstractContextManager[None]:
    """Make the calls in the block count as LiteLLM's inner ones, which it does not log."""
    block: AbstractContextManager[None] = internal_sub_call()
    return block


def _cost_unless_inner(*arguments: Any, **options: Any) -> Any:
    return None if is_internal_call.get() else _litellms_cost(*arguments, **options)


# It would still price them, and there is no setting for that.
Logging.response_cost_calculator = _cost_unless_inner
