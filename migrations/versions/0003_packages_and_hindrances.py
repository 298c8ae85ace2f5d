"""Give suites their packages, and trials what held them up. Index the copies of an attempt."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("suites", sa.Column("packages", sa.JSON(), nullable=False, server_default="{}"))
    op.add_column("trials", sa.Column("ended_on_question", sa.Boolean(), nullable=True))
    op.add_column("trials", sa.Column("missing", sa.JSON(), nullable=True))
    op.create_index("trials_reused_from_idx", "trials", ["reused_from"])
