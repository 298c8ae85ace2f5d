"""Add schedules, their firings and records of drift, and the models that providers report."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("trials", sa.Column("reported_model", sa.Text(), nullable=True))
    op.add_column("trials", sa.Column("reported_judge", sa.Text(), nullable=True))
    op.create_table(
        "drift_records",
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("previous_run_id", sa.Text(), nullable=True),
        sa.Column("good_run_id", sa.Text(), nullable=True),
        sa.Column("has_fallen", sa.Boolean(), nullable=False),
        sa.Column("record", sa.JSON(), nullable=True),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name="drift_records_run_id_fkey", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", name="drift_records_pkey"),
    )
    op.create_table(
        "schedules",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("cron", sa.Text(), nullable=False),
        sa.Column("timezone", sa.Text(), nullable=False),
        sa.Column("batch", sa.JSON(), nullable=False),
        sa.Column("budget_usd", sa.Double(), nullable=False),
        sa.Column("estimate", sa.JSON(), nullable=False),
        sa.Column("next_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("updated_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("project_id", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["project_id"], ["projects.id"], name="schedules_project_id_fkey"),
        sa.PrimaryKeyConstraint("id", name="schedules_pkey"),
        sa.UniqueConstraint("project_id", "name", name="schedules_project_id_name_key"),
    )
    op.create_index("schedules_next_at_idx", "schedules", ["next_at"])
    op.create_table(
        "firings",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("schedule_id", sa.Text(), nullable=False),
        sa.Column("due_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("batch_id", sa.Text(), nullable=True),
        sa.Column("skipped", sa.JSON(), nullable=True),
        sa.Column("result", sa.String(32), nullable=True),
        sa.Column("drifted_run_ids", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["schedule_id"], ["schedules.id"], name="firings_schedule_id_fkey", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="firings_pkey"),
    )
    op.create_index("firings_schedule_id_id_idx", "firings", ["schedule_id", "id"])
