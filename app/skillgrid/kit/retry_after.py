"""The Retry-After header."""

import math
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime


def retry_after_seconds(header: str | None) -> float | None:
    """Return the wait that the header gives as seconds or as a date, or None if it gives none."""
    with suppress(ValueError):
        seconds = float(header or "")
        return max(0, seconds) if math.isfinite(seconds) else None
    with suppress(ValueError, TypeError, OverflowError):
        return max(0, (parsedate_to_datetime(header or "") - datetime.now(UTC)).total_seconds())
    return None
