"""The import of LiteLLM, off the event loop so that the server answers while it loads."""

import asyncio
import logging
import os
import warnings
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from skillgrid.kit.garbage import without_collecting
from skillgrid.kit.lazy_packages import import_lazily
from skillgrid.outbound.sessions import Outbound

if TYPE_CHECKING:
    from skillgrid.llm.gateway import Gateway


async def load_gateway(outbound: Outbound) -> "Gateway":
    return await asyncio.to_thread(_new_gateway, outbound)


def _new_gateway(outbound: Outbound) -> "Gateway":
    # Otherwise importing it downloads a price map and reads any .env file that it finds.
    os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
    # CI turns a missing secret into an empty variable, which LiteLLM would take for a key.
    for name in list(os.environ):
        if name.endswith("_API_KEY") and not os.getenv(name, "").strip():
            with suppress(KeyError):  # Another thread may have removed it.
                del os.environ[name]

    warnings.filterwarnings("ignore", ".* on TypedDict class .* `ReadOnly` qualifier")
    # LiteLLM's types do not fit a damaged reply, and the warning would quote it around our logs.
    warnings.filterwarnings("ignore", "Pydantic serializer warnings")

    gateway_class = _import_gateway()
    # Its own handler would print around ours, which redacts.
    logging.getLogger("LiteLLM").handlers.clear()
    return gateway_class(outbound)


@cache
@without_collecting()
def _import_gateway() -> "type[Gateway]":
    # LiteLLM uses a third of these 1,200 modules.
    import_lazily("openai.types")
    from skillgrid.llm.gateway import Gateway

    return Gateway
