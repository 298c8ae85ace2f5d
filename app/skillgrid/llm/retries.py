"""Whether to try a failed call again, and after how long."""

import random
import time
from dataclasses import dataclass

from skillgrid.llm.faults import CallFailed, FaultCode
from skillgrid.llm.throttle import Throttle

# A limit by the minute lifts at an unknown time, and asking costs nothing.
_MOST_PAUSE_DOUBLINGS = 4


@dataclass(frozen=True)
class CallPolicy:
    timeout_seconds: float
    max_retries: int
    retry_base_seconds: float
    max_retry_wait_seconds: float

    def wait_seconds(self, failure: CallFailed, doublings: int) -> float:
        backoff = min(self.retry_base_seconds * 2.0**doublings, self.max_retry_wait_seconds)
        return max(failure.retry_after_seconds or 0, backoff * random.uniform(0.5, 1))

    def pause_seconds(self, failure: CallFailed, throttle: Throttle) -> float:
        """Return how long a 429 pauses its connection."""
        return self.wait_seconds(failure, min(throttle.pauses_in_a_row, _MOST_PAUSE_DOUBLINGS))


class Retries:
    """The retries of one call. Rate limits use none up for as long as the model answers others."""

    def __init__(self, policy: CallPolicy, throttle: Throttle, model: str) -> None:
        self._policy = policy
        self._throttle = throttle
        self._model = model
        self._failures = 0
        self._limited_at: list[float] = []

    def after(self, failure: CallFailed) -> float | None:
        """Return the seconds to wait before the next try, or None if there is to be none."""
        policy = self._policy
        wait = policy.wait_seconds(failure, self._failures)
        if not (failure.worth_retrying and policy.max_retries):
            return None
        if wait > policy.max_retry_wait_seconds:
            return None
        if failure.fault.code is FaultCode.RATE_LIMITED:
            self._limited_at.append(time.monotonic())
            return None if self.limit_is_lasting else 0  # The throttle does the waiting.
        self._failures += 1
        return wait if self._failures <= policy.max_retries else None

    @property
    def limit_is_lasting(self) -> bool:
        """Whether the model has answered nobody for longer than any limit is waited out."""
        if len(self._limited_at) <= self._policy.max_retries:
            return False
        limited_seconds = time.monotonic() - self._limited_at[0]
        silent_seconds = min(limited_seconds, self._throttle.seconds_since_answer(self._model))
        return silent_seconds > self._policy.max_retry_wait_seconds
