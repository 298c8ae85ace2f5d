"""What the calls of one process share."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from skillgrid.llm.models import Endpoint
from skillgrid.llm.retries import CallPolicy
from skillgrid.llm.throttle import Throttle

if TYPE_CHECKING:
    from skillgrid.llm.gateway import Gateway


@dataclass(frozen=True)
class CallPool:
    """The gateway, and a throttle for each endpoint."""

    gateway: "Gateway"
    policy: CallPolicy
    _throttles: dict[Endpoint, Throttle] = field(default_factory=dict)

    def throttle(self, endpoint: Endpoint) -> Throttle:
        if endpoint not in self._throttles:
            longest_wait = self.policy.max_retry_wait_seconds
            self._throttles[endpoint] = Throttle(endpoint.concurrency, longest_wait)
        return self._throttles[endpoint]
