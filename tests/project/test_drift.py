"""What is written down agrees with the code."""

import asyncio
import json
import re

import pytest
from alembic import command

from skillgrid.llm.faults import FaultCode
from skillgrid.server.app import create_app
from skillgrid.server.startup import open_database
from skillgrid.settings import Settings, variable_for
from skillgrid.storage.migrate import alembic_config
from tests.support.processes import ROOT


def test_the_openapi_document_is_current():
    stored = json.loads((ROOT / "openapi/openapi.json").read_text())

    assert stored == create_app().openapi(), "run: make openapi"


@pytest.mark.both_databases
def test_the_migrations_build_the_tables(database_url, tmp_path):
    async def check():
        settings = Settings(database_url=database_url, data_dir=tmp_path)
        async with (
            open_database(settings) as database,
            database.writing_engine.begin() as connection,
        ):
            return await connection.run_sync(lambda sync: command.check(alembic_config(sync)))

    # Alembic raises on any difference.
    assert asyncio.run(check()) is None


def test_every_setting_is_in_the_manual():
    documented = re.findall(
        r"^\| `(SKILLGRID_\w+)`", (ROOT / "docs/reference/settings.md").read_text(), re.MULTILINE
    )

    assert sorted(documented) == sorted(map(variable_for, Settings.model_fields))


def test_every_fault_is_in_the_manual():
    manual = (ROOT / "docs/reference/faults.md").read_text()

    assert [code for code in FaultCode if f"`{code}`" not in manual] == []
