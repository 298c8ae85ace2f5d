"""The Retry-After header."""

import math
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime


def retry_after_seconds(header: str | None) -> float | None:
    """From either of its forms. None if it is absent or unreadable."""
    with suppress(ValueError):
        return max(0, seconds) if math.isfinite(seconds := float(header or "")) else None
    with suppress(ValueError, TypeError, OverflowError):
        return max(0, (parsedate_to_datetime(header or "") - datetime.now(UTC)).total_seconds())
    return None
