"""Every table, for making a new database or drafting a migration."""

from importlib import import_module

from sqlalchemy import Connection, insert

from skillgrid.kit.terms import DEFAULT_PROJECT
from skillgrid.projects.tables import ProjectRow
from skillgrid.storage.columns import Table

# A table is known once its module has been imported.
PACKAGES_WITH_TABLES = (
    *("batches", "connections", "graduation", "jobs", "projects", "runs"),
    *("schedules", "skills", "suites", "webhooks", "work"),
)


def load_tables() -> None:
    for package in PACKAGES_WITH_TABLES:
        import_module(f"skillgrid.{package}.tables")


def create_tables(connection: Connection) -> None:
    """Make what all the migrations together would."""
    load_tables()
    # Unchecked, so that another program's table of the same name is an error, and is left alone.
    Table.metadata.create_all(connection, checkfirst=False)
    connection.execute(insert(ProjectRow).values(id=DEFAULT_PROJECT))
