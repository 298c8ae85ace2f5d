"""Clients: the ways in which agent programs present skills to a model.

A client's version is that of its prompt file.
"""

from collections.abc import Mapping

from skillgrid.attempts.clients import claude_code, codex, gemini_cli, generic, inline
from skillgrid.attempts.clients.base import AgentClient
from skillgrid.kit.terms import ClientName

CLIENTS: Mapping[ClientName, AgentClient] = {
    ClientName.GENERIC: generic.CLIENT,
    ClientName.INLINE: inline.CLIENT,
    ClientName.CLAUDE_CODE: claude_code.CLIENT,
    ClientName.CODEX: codex.CLIENT,
    ClientName.GEMINI_CLI: gemini_cli.CLIENT,
}
_BY_MAKER = {
    "anthropic": ClientName.CLAUDE_CODE,
    "openai": ClientName.CODEX,
    "google": ClientName.GEMINI_CLI,
}


def native_client(provider: str) -> ClientName:
    return _BY_MAKER.get(provider, ClientName.GENERIC)
