"""Add packed attempts, a table for the journal's replies, and what retention must know."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("trials", sa.Column("packed_attempt", sa.LargeBinary(), nullable=True))
    op.add_column("trials", sa.Column("packed_output", sa.LargeBinary(), nullable=True))
    _move_replies_off_the_bill()
    in_ci = sa.text("git IS NOT NULL")
    op.create_index(
        "runs_suite_id_id_in_ci_idx",
        "runs",
        ["suite_id", "id"],
        sqlite_where=in_ci,
        postgresql_where=in_ci,
    )
    _mark_named_references()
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
    op.drop_column("calls", "reply")


def _mark_named_references() -> None:
    """Whether a reference was named was not stored, but only so can it be outside the suite."""
    op.add_column("runs", sa.Column("named_as_reference", sa.Boolean(), nullable=True))
    op.execute(
        "UPDATE runs SET named_as_reference = TRUE WHERE id IN ("
        " SELECT earlier.id FROM runs AS later"
        " JOIN runs AS earlier ON earlier.id = later.reference_run_id"
        " WHERE later.work_type = 'run' AND later.origin IS NULL AND later.schedule_id IS NULL"
        " AND later.job_id IS NULL AND coalesce(later.suite_id <> earlier.suite_id, TRUE))"
    )
