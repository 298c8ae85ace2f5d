"""Add batches, the kind that a suite's file asks for, and webhooks that take every event."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("runs", sa.Column("batch_id", sa.Text(), nullable=True))
    op.add_column("runs", sa.Column("schedule_id", sa.Text(), nullable=True))
    op.add_column("runs", sa.Column("batch_plan", sa.JSON(), nullable=True))
    op.add_column("runs", sa.Column("batch_report", sa.JSON(), nullable=True))
    op.add_column("runs", sa.Column("told_by_batch", sa.Boolean(), nullable=True))
    for column in ("batch_id", "schedule_id"):
        is_set = sa.text(f"{column} IS NOT NULL")
        op.create_index(f"runs_{column}_idx", "runs", [column], sqlite_where=is_set)
    op.add_column("suites", sa.Column("kind", sa.String(32), nullable=True))
    op.add_column(
        "webhooks",
        sa.Column("all_events", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
