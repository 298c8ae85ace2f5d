"""Waiting out a database that is restarting, or whose disk is full."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import structlog
from tenacity import (
    RetryCallState,
    retry,
    retry_if_exception,
    stop_after_attempt,
    wait_random_exponential,
)

from skillgrid.storage.database import is_outage
from skillgrid.storage.reserve import is_disk_full

log = structlog.get_logger(__name__)

_Function = TypeVar("_Function", bound=Callable[..., Awaitable[Any]])


def _log_wait(state: RetryCallState) -> None:
    if state.attempt_number % 30 == 1 and state.outcome:
        log.warning("database.unavailable", error=type(state.outcome.exception()).__name__)


def through_outages(function: _Function) -> _Function:
    """Repeat a coroutine function until the database answers. It must be safe to repeat."""
    retrying = retry(
        retry=retry_if_exception(is_outage),
        wait=wait_random_exponential(multiplier=0.1, max=1),
        before_sleep=_log_wait,
    )
    return retrying(function)


def once_more_if_disk_is_full(function: _Function) -> _Function:
    """Let a coroutine function that makes room use the reserve, which its failure has released."""
    retrying = retry(
        retry=retry_if_exception(is_disk_full), stop=stop_after_attempt(2), reraise=True
    )
    return retrying(function)
