"""What is written down agrees with the code."""

import asyncio
import json
import re

import pytest
from alembic import command
from sqlalchemy import inspect, text

from skillgrid.llm.faults import FaultCause, FaultCode
from skillgrid.server.app import create_app
from skillgrid.server.startup import open_database
from skillgrid.server.tables import PACKAGES_WITH_TABLES
from skillgrid.settings import Settings, variable_for
from skillgrid.storage.columns import Table
from skillgrid.storage.migrate import alembic_config
from tests.support.processes import ROOT


def test_the_openapi_document_is_current():
    stored = json.loads((ROOT / "openapi/openapi.json").read_text())

    assert stored == create_app().openapi(), "run: make openapi"


def schema_of(connection):
    inspector = inspect(connection)
    schema = {"projects": connection.execute(text("SELECT id FROM projects")).all()}
    schema["revision"] = connection.scalar(text("SELECT * FROM alembic_version"))
    for table in inspector.get_table_names():
        # A column's default only filled the rows that were there when it was added.
        parts = [(c["name"], c["type"], c["nullable"]) for c in inspector.get_columns(table)]
        parts += [inspector.get_pk_constraint(table), *inspector.get_foreign_keys(table)]
        parts += inspector.get_unique_constraints(table) + inspector.get_check_constraints(table)
        parts += inspector.get_indexes(table)
        schema[f"table {table}"] = sorted(json.dumps(part, default=str) for part in parts)
    return schema


def migrate_from_nothing(connection):
    Table.metadata.drop_all(connection)
    connection.execute(text("DROP TABLE alembic_version"))
    command.upgrade(alembic_config(connection), "head")
    command.check(alembic_config(connection))


@pytest.mark.both_databases
def test_the_migrations_build_what_a_new_database_gets(database_url, tmp_path):
    async def build_both():
        settings = Settings(database_url=database_url, data_dir=tmp_path)
        async with (
            open_database(settings) as database,
            database.writing_engine.begin() as connection,
        ):
            new = await connection.run_sync(schema_of)
            await connection.run_sync(migrate_from_nothing)
            return new, await connection.run_sync(schema_of)

    new, migrated = asyncio.run(build_both())

    assert new == migrated


def test_a_new_database_gets_every_table():
    defining = {mapper.class_.__module__ for mapper in Table.registry.mappers}

    assert defining == {f"skillgrid.{package}.tables" for package in PACKAGES_WITH_TABLES}


def test_every_setting_is_in_the_manual():
    documented = re.findall(
        r"^\| `(SKILLGRID_\w+)`", (ROOT / "docs/reference/settings.md").read_text(), re.MULTILINE
    )

    assert sorted(documented) == sorted(map(variable_for, Settings.model_fields))


def test_every_fault_is_in_the_manual():
    manual = (ROOT / "docs/reference/faults.md").read_text()

    assert [code for code in (*FaultCode, *FaultCause) if f"`{code}`" not in manual] == []
