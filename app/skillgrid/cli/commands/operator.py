"""`skillgrid token`, `project` and `secrets`. They work on the database, not through the API."""

import math
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from skillgrid.cli.commands.options import AsJson
from skillgrid.cli.exits import reporting_problems
from skillgrid.cli.json_mode import print_json
from skillgrid.cli.terminal import console, plain, plain_table
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import DEFAULT_PROJECT, Scope
from skillgrid.kit.text import count, dollars, storable

if TYPE_CHECKING:
    from skillgrid.projects.tables import TokenRow
    from skillgrid.storage.database import Transaction

_Result = TypeVar("_Result")

tokens = typer.Typer(no_args_is_help=True, help="Manage bearer tokens.")
projects = typer.Typer(no_args_is_help=True, help="Manage projects. A token creates its project.")
secrets = typer.Typer(no_args_is_help=True, help="Manage the keys that encrypt stored secrets.")


def _on_database(work: "Callable[[Transaction], Awaitable[_Result]]") -> _Result:
    from skillgrid.server.operator import in_transaction
    from skillgrid.settings import load_settings

    with reporting_problems():
        return in_transaction(load_settings(), work)


@tokens.command("create")
def create_token(
    project: Annotated[str, typer.Option(help="Created if it is new.")] = DEFAULT_PROJECT,
    scope: Annotated[Scope, typer.Option(help="Each includes those before it.")] = Scope.ADMIN,
    name: Annotated[str, typer.Option(help="What it is for.")] = "",
    as_json: AsJson = False,
) -> None:
    """Print a new token. The first one ends local mode for good."""
    from skillgrid.projects import store

    row, token = _on_database(lambda db: store.create_token(db, project, scope, storable(name)))
    if as_json:
        print_json(_token_fields(row) | {"token": token})
    else:
        typer.echo(token)
    console(stderr=True).print(
        f"That is {row.id}, with the {scope} scope on {project}. It will not be shown again."
        " The project can use the server's own provider keys only if"
        " SKILLGRID_SERVER_KEY_PROJECTS names it."
    )


@tokens.command("list")
def list_tokens(as_json: AsJson = False) -> None:
    """List tokens. Only their hashes are stored."""
    from sqlalchemy import select

    from skillgrid.projects.tables import TokenRow

    found = _on_database(lambda db: db.scalars(select(TokenRow).order_by(TokenRow.id)))
    if as_json:
        for token in found:
            print_json(_token_fields(token))
        return
    rows = [
        (
            token.id,
            token.project_id,
            token.scope,
            token.name,
            token.created_at.date(),
            token.revoked_at.date() if token.revoked_at else None,
        )
        for token in found
    ]
    headings = ("Id", "Project", "Scope", "Name", "Created", "Revoked")
    console().print(
        plain_table(headings, rows, "There are no tokens, so the server is in local mode.")
    )


@tokens.command("revoke")
def revoke_token(
    token: Annotated[str, typer.Argument(help="Its id, or the token itself.")],
    as_json: AsJson = False,
) -> None:
    """Revoke a token, with effect from the next request."""
    from skillgrid.projects import store

    revoked = _on_database(lambda db: store.revoke_token(db, storable(token)))
    if as_json:
        print_json(_token_fields(revoked))
    console().print(f"Revoked {revoked.id}.")


@projects.command("list")
def list_projects(as_json: AsJson = False) -> None:
    """List projects, with what each has spent this month."""
    from sqlalchemy import select

    from skillgrid.projects.tables import ProjectRow
    from skillgrid.work.quotas import month_so_far

    async def read(db: "Transaction") -> list[tuple[str, float, float | None]]:
        return [
            (row.id, (await month_so_far(db, row.id)).spent_usd, row.monthly_limit_usd)
            for row in (await db.scalars(select(ProjectRow).order_by(ProjectRow.id))).all()
        ]

    found = _on_database(read)
    if as_json:
        for name, spent_usd, limit_usd in found:
            print_json({"project": name, "spent_usd": spent_usd, "monthly_limit_usd": limit_usd})
        return
    rows = [
        (name, dollars(spent_usd), "none" if limit_usd is None else dollars(limit_usd))
        for name, spent_usd, limit_usd in found
    ]
    console().print(plain_table(("Project", "Spent this month", "Monthly limit"), rows))


@projects.command("limit")
def limit_project(
    project: Annotated[str, typer.Argument(help="Its name.")],
    usd: Annotated[str, typer.Argument(help="Dollars a month, or none.")],
    as_json: AsJson = False,
) -> None:
    """Set a project's monthly spending limit."""
    from skillgrid.projects import store

    with reporting_problems():
        limit_usd = _amount(usd)
    _on_database(lambda db: store.set_monthly_limit(db, project, limit_usd))
    if as_json:
        print_json({"project": project, "monthly_limit_usd": limit_usd})
    limit = "no limit" if limit_usd is None else f"a limit of {dollars(limit_usd)} a month"
    console().print(plain(f"{project} has {limit}."))


@secrets.command("new-key")
def new_key(as_json: AsJson = False) -> None:
    """Print a new key for SKILLGRID_SECRET_KEYS."""
    from cryptography.fernet import Fernet

    key = Fernet.generate_key().decode()
    if as_json:
        print_json({"key": key})
    else:
        typer.echo(key)


@secrets.command("rotate")
def rotate_secrets(as_json: AsJson = False) -> None:
    """Encrypt every stored secret again, with the first of SKILLGRID_SECRET_KEYS."""
    from skillgrid.server.operator import reseal_secrets
    from skillgrid.server.startup import open_vault
    from skillgrid.settings import load_settings

    resealed = _on_database(lambda db: reseal_secrets(db, open_vault(load_settings())))
    if as_json:
        print_json({"encrypted": resealed})
    console().print(f"Encrypted {count(resealed, 'secret')} again. The older keys can go.")


def _token_fields(row: "TokenRow") -> dict[str, object]:
    return {
        "id": row.id,
        "project": row.project_id,
        "scope": row.scope,
        "name": row.name,
        "created_at": row.created_at,
        "revoked_at": row.revoked_at,
    }


def _amount(text: str) -> float | None:
    if text == "none":
        return None
    with suppress(ValueError):
        amount = float(text.removeprefix("$"))
        if 0 <= amount < math.inf:
            return amount
    raise Invalid("invalid_amount", f"{text!r} is neither an amount of dollars nor none.")
