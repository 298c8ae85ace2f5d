"""The project and the scope that a request's token stands for."""

import asyncio
import json
import time
from dataclasses import dataclass

from cachetools import TTLCache
from sqlalchemy import ColumnElement, select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.kit.problems import Unauthorized
from skillgrid.kit.terms import DEFAULT_PROJECT, Scope
from skillgrid.projects.store import token_digest
from skillgrid.projects.tables import TokenRow
from skillgrid.storage.database import Database
from skillgrid.storage.outages import through_outages
from skillgrid.storage.vault import Vault

_RECHECK_SECONDS = 1
_ANY_TOKEN = select(TokenRow.id).limit(1)


@dataclass(frozen=True)
class Principal:
    project_id: str
    scope: Scope
    token_id: str | None = None


class Access:
    def __init__(self, database: Database, vault: Vault) -> None:
        self._database = database
        self._vault = vault
        self._has_tokens = False
        self._rechecks: TTLCache[str | None, asyncio.Task[bool]] = TTLCache(
            maxsize=10_000, ttl=_RECHECK_SECONDS
        )

    async def local_mode(self) -> bool:
        """Return whether no token has ever been created, by any process."""
        if self._has_tokens:
            return False
        async with self._database.read() as db:
            return await self.local_mode_in(db)

    async def local_mode_in(self, db: AsyncSession) -> bool:
        """Do as `local_mode`, in a session that the caller has open."""
        if not self._has_tokens and await db.scalar(_ANY_TOKEN) is not None:
            self._has_tokens = True
        return not self._has_tokens

    async def by_token(self, token: str | None) -> Principal:
        return await self._find(TokenRow.digest == token_digest(token) if token else None)

    def stream_token(self, principal: Principal, run_id: str, expires_at: float) -> str:
        return self._vault.seal(json.dumps([principal.token_id, run_id, expires_at]))

    async def by_stream_token(self, stream_token: str, run_id: str) -> Principal:
        """Return who a stream token is for. It lasts only while the token behind it does."""
        token_id, for_run, expires_at = json.loads(self._vault.open(stream_token) or "[0, 0, 0]")
        if for_run != run_id or expires_at < time.time():
            detail = "The stream token has expired, or is not for this run. Ask for another."
            raise Unauthorized("invalid_token", detail)
        principal = await self._find(TokenRow.id == token_id if token_id else None)
        return Principal(principal.project_id, Scope.READ, principal.token_id)

    async def still_admits(self, principal: Principal) -> bool:
        """Return whether a request that was admitted earlier would be now, to within a second."""
        token_id = principal.token_id
        # However many streams a token has open, they share one query.
        if (recheck := self._rechecks.get(token_id)) is None:
            recheck = self._rechecks[token_id] = asyncio.create_task(self._admits(token_id))
        # Shielded: a reader that leaves mid-query would cancel it for the others.
        return await asyncio.shield(recheck)

    @through_outages
    async def _admits(self, token_id: str | None) -> bool:
        try:
            await self._find(TokenRow.id == token_id if token_id else None)
        except Unauthorized:
            return False
        return True

    async def _find(self, named: ColumnElement[bool] | None) -> Principal:
        if await self.local_mode():
            return Principal(DEFAULT_PROJECT, Scope.ADMIN)
        if named is None:
            raise Unauthorized(
                "token_required",
                "Send a token as Authorization: Bearer, or give it to the command line as"
                " SKILLGRID_TOKEN. `skillgrid token create` makes one.",
            )
        async with self._database.read() as db:
            row = await db.scalar(select(TokenRow).where(named, TokenRow.revoked_at.is_(None)))
        if row is None:
            raise Unauthorized("invalid_token", "The token is unknown, or has been revoked.")
        return Principal(row.project_id, row.scope, row.id)
