"""Where newer prices come from: a published map, a file, or the operator's word."""

import json
import time
from datetime import UTC, date, datetime
from pathlib import Path

import httpx

from skillgrid.kit.problems import Invalid
from skillgrid.llm.models import Price
from skillgrid.llm.price_file import Prices, parse_prices

PUBLISHED_MAP = (
    "https://raw.githubusercontent.com/BerriAI/litellm/main/model_prices_and_context_window.json"
)
_MOST_BYTES = 64 * 2**20
_DOWNLOAD_SECONDS = 120


def read_prices(source: str, known_on: date | None) -> Prices:
    """Read a URL or a file. By default a download dates from today, a file from its last change."""
    if source.lower().startswith(("http://", "https://")):
        origin, document = _download(source)
        return parse_prices(document, origin, known_on or datetime.now(UTC).date())
    path = Path(source)
    try:
        with path.open("rb") as file:
            document = file.read(_MOST_BYTES + 1)
        changed_on = datetime.fromtimestamp(path.stat().st_mtime, UTC).date()
    except OSError as error:
        raise Invalid("invalid_prices", f"Could not read {source}: {error.strerror}.") from None
    _check_size(len(document), source)
    return parse_prices(document, source, known_on or changed_on)


def stated_prices(provider: str, name: str, price: Price, today: date) -> Prices:
    per_million = {
        "input_cost_per_token": price.input_usd_per_million_tokens,
        "output_cost_per_token": price.output_usd_per_million_tokens,
        "cache_read_input_token_cost": price.cached_input_usd_per_million_tokens,
        "cache_creation_input_token_cost": price.cache_write_usd_per_million_tokens,
    }
    rates = {field: rate / 1e6 for field, rate in per_million.items() if rate is not None}
    row = {"litellm_provider": provider, "mode": "chat", **rates}
    return parse_prices(json.dumps({f"{provider}/{name}": row}).encode(), "That", today)


def _download(address: str) -> tuple[str, bytes]:
    """Return the address as it may be shown, without any credentials, and what it serves."""
    try:
        url = httpx.URL(address)
    except httpx.InvalidURL as error:
        raise Invalid("invalid_prices", f"That is not a URL: {error}.") from None
    origin = str(url.copy_with(userinfo=b"", query=None))
    deadline, document = time.monotonic() + _DOWNLOAD_SECONDS, bytearray()
    try:
        with httpx.stream("GET", url, follow_redirects=True, timeout=30) as response:
            if not response.is_success:
                raise Invalid("invalid_prices", f"{origin} answered {response.status_code}.")
            for chunk in response.iter_bytes():
                document += chunk
                _check_size(len(document), origin)
                if time.monotonic() > deadline:
                    raise Invalid("invalid_prices", f"{origin} took over {_DOWNLOAD_SECONDS} s.")
    except httpx.HTTPError as error:
        detail = f"Could not download {origin}: {error}. Fetch it elsewhere, and name the file."
        raise Invalid("invalid_prices", detail) from None
    return origin, bytes(document)


def _check_size(size_bytes: int, origin: str) -> None:
    if size_bytes > _MOST_BYTES:
        raise Invalid("invalid_prices", f"{origin} is over {_MOST_BYTES // 2**20} MiB.")
