"""Clients: the ways in which agent programs present skills to a model.

Each member of `ClientName` has a module here, named as it is, which defines `CLIENT`.
"""

from collections.abc import Mapping
from importlib import import_module

from skillgrid.attempts.clients.base import AgentClient
from skillgrid.kit.terms import ClientName

CLIENTS: Mapping[ClientName, AgentClient] = {
    name: import_module(f"{__name__}.{name.replace('-', '_')}").CLIENT for name in ClientName
}


def native_client(provider: str) -> ClientName:
    """Return the client that `native` stands for with this maker's models."""
    for name, client in CLIENTS.items():
        if client.native_for == provider:
            return name
    return ClientName.GENERIC
