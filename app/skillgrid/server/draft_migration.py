"""Drafts a migration from the difference between the tables and the migrations so far."""

import sys

from alembic import command
from alembic.script import ScriptDirectory
from sqlalchemy import create_engine

from skillgrid.server.tables import load_tables
from skillgrid.storage.migrate import alembic_config

if __name__ == "__main__":
    load_tables()
    with create_engine("sqlite://").begin() as connection:
        config = alembic_config(connection)
        command.upgrade(config, "head")
        number = int(ScriptDirectory.from_config(config).get_current_head() or 0) + 1
        command.revision(config, sys.argv[1], autogenerate=True, rev_id=f"{number:04}")
