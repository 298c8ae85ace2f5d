"""The proxies that calls go through. Each is sent a connection, and no request."""

import asyncio
from collections.abc import AsyncIterator
from urllib.request import getproxies, proxy_bypass

from yarl import URL

from skillgrid.doctor.context import CheckupContext
from skillgrid.doctor.findings import Topic, describe
from skillgrid.doctor.schemas import CheckupFinding
from skillgrid.outbound.addresses import Reach

_CONNECT_SECONDS = 5


async def proxy(context: CheckupContext) -> AsyncIterator[CheckupFinding]:
    topic, proxies = Topic("proxy"), getproxies()
    if "https" in proxies:
        yield await _examine("HTTPS_PROXY", proxies["https"])
    elif "http" in proxies or "all" in proxies:
        found = "Calls over HTTPS go direct, as only HTTPS_PROXY applies to them."
        yield topic.warning(found, "Set HTTPS_PROXY if they need the proxy.")
    else:
        yield topic.ok("None is set, so calls go direct.")

    if "http" in proxies:
        yield await _examine("HTTP_PROXY", proxies["http"])
        if not proxy_bypass("127.0.0.1"):
            found = "Calls to this machine, the simulated models' too, go to HTTP_PROXY."
            yield topic.warning(found, "Add 127.0.0.1 and localhost to NO_PROXY.")

    if "https" in proxies and await context.services.reach() is not Reach.ANYWHERE:
        for connection in (await context.catalog()).connections():
            if connection.source == "project" and connection.base_url:
                yield Topic("proxy", connection.name).ok(
                    "Its calls go direct, so that their address can be checked. A connection in"
                    " SKILLGRID_CONNECTIONS would use the proxy."
                )


async def _examine(variable: str, value: str) -> CheckupFinding:
    topic, url = Topic("proxy", variable), _http_url(value)
    if url is None:
        mend = (
            "Write it as http://HOST:PORT or http://USER:PASSWORD@HOST:PORT, with any special"
            " character percent-encoded. SOCKS is not supported."
        )
        return topic.failed("It is not the URL of an HTTP proxy.", mend)
    address = f"{url.host}:{url.port}"
    try:
        async with asyncio.timeout(_CONNECT_SECONDS):
            _, writer = await asyncio.open_connection(url.host, url.port)
    except (OSError, UnicodeError) as error:
        mend = f"Start the proxy, or correct or unset {variable}."
        return topic.failed("It cannot be reached.", mend, f"{address}: {describe(error)}")
    writer.close()
    return topic.ok("It takes connections.", address)


def _http_url(value: str) -> URL | None:
    try:
        url = URL(value if "://" in value else f"http://{value}")
    except ValueError:
        return None
    # A / or a # in a password ends the address early, and leaves the rest of it in the path.
    is_whole = "@" not in url.path_qs + url.fragment
    return url if url.scheme in ("http", "https") and url.host and is_whole else None
