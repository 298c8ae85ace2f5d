"""Importing LiteLLM off the event loop, so that the server answers while it loads."""

import asyncio
import logging
import os
import warnings
from typing import TYPE_CHECKING

from skillgrid.outbound.sessions import Outbound

if TYPE_CHECKING:
    from skillgrid.llm.gateway import Gateway


async def load_gateway(outbound: Outbound) -> "Gateway":
    return await asyncio.to_thread(_import_gateway, outbound)


def _import_gateway(outbound: Outbound) -> "Gateway":
    # Otherwise importing it downloads a price map and reads any .env file that it finds.
    os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
    # OpenAI's format then goes through LiteLLM's own HTTP handler, as the other formats do.
    # OpenAI's SDK takes a quarter of a call's CPU.
    os.environ.setdefault("EXPERIMENTAL_OPENAI_BASE_LLM_HTTP_HANDLER", "true")
    # CI turns a missing secret into an empty variable, which LiteLLM would take for a key.
    for name, value in os.environ.copy().items():
        if name.endswith("_API_KEY") and not value.strip():
            del os.environ[name]

    warnings.filterwarnings("ignore", ".* on TypedDict class .* `ReadOnly` qualifier")

    from skillgrid.llm.gateway import Gateway

    # Its own handler would print around ours, which redacts.
    logging.getLogger("LiteLLM").handlers.clear()
    return Gateway(outbound)
