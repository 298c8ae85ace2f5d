"""Projects and their tokens, as the operator manages them."""

import re
import secrets
from hashlib import sha256

from sqlalchemy import bindparam, select

from skillgrid.kit.problems import Invalid, NotFound
from skillgrid.kit.terms import Scope
from skillgrid.projects.tables import ProjectRow, TokenRow
from skillgrid.storage.columns import new_id, now
from skillgrid.storage.database import Transaction

_LOCK = (
    select(ProjectRow)
    .where(ProjectRow.id == bindparam("id"))
    .with_for_update(key_share=True)
    .execution_options(populate_existing=True)
)


def token_digest(token: str) -> str:
    """Hash a token. A fast hash will do, as it is 256 random bits and not a password."""
    return sha256(token.encode()).hexdigest()


async def create_token(
    db: Transaction, project_id: str, scope: Scope, name: str
) -> tuple[TokenRow, str]:
    """Create a token, and its project if that is new. The token itself is not stored."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9_.-]{0,63}", project_id):
        detail = "A project's name is up to 64 lowercase letters, digits, dots and hyphens."
        raise Invalid("invalid_project", detail)
    await db.execute(db.upsert(ProjectRow).values(id=project_id).on_conflict_do_nothing())
    token = f"sg_{secrets.token_urlsafe(32)}"
    row = TokenRow(
        id=new_id("token"),
        project_id=project_id,
        digest=token_digest(token),
        name=name,
        scope=scope,
    )
    db.add(row)
    return row, token


async def revoke_token(db: Transaction, id_or_token: str) -> TokenRow:
    named = (TokenRow.id == id_or_token) | (TokenRow.digest == token_digest(id_or_token))
    if (row := await db.scalar(select(TokenRow).where(named))) is None:
        raise NotFound("token", id_or_token if id_or_token.startswith("token_") else "like that")
    row.revoked_at = row.revoked_at or now()
    return row


async def set_monthly_limit(db: Transaction, project_id: str, limit_usd: float | None) -> None:
    if (project := await db.get(ProjectRow, project_id)) is None:
        raise NotFound("project", project_id)
    project.monthly_limit_usd = limit_usd


async def lock_project(db: Transaction, project_id: str) -> ProjectRow:
    """Make a project's changes take turns, so that what one has checked still holds."""
    return (await db.scalars(_LOCK, {"id": project_id})).one()
