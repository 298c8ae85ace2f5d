"""Add packed attempts, a table for the journal's replies, and what retention must know."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("trials", sa.Column("packed_attempt", sa.LargeBinary(), nullable=True))
    _move_replies_off_the_bill()
    op.add_column("projects", sa.Column("predates_retention", sa.Boolean(), nullable=True))
    op.execute(
        "UPDATE projects SET predates_retention = TRUE"
        " WHERE id IN (SELECT project_id FROM runs UNION SELECT project_id FROM webhooks)"
    )


def _move_replies_off_the_bill() -> None:
    op.create_table(
        "replies",
        sa.Column("call_id", sa.Text(), nullable=False),
        sa.Column("reply", sa.LargeBinary(), nullable=False),
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name="replies_run_id_fkey", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", "number", "call_id", name="replies_pkey"),
    )
    on_postgres = op.get_bind().dialect.name == "postgresql"
    as_bytes = "convert_to(CAST(reply AS text), 'UTF8')" if on_postgres else "CAST(reply AS BLOB)"
    op.execute(
        "INSERT INTO replies (run_id, number, call_id, reply)"
        f" SELECT run_id, trial_number, id, {as_bytes} FROM calls"
        " WHERE reply IS NOT NULL AND run_id IS NOT NULL"
    )
