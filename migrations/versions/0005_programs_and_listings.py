"""Give trials their program, and what their model was shown of the description."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("trials", sa.Column("listed_as", sa.String(32), nullable=True))
    op.add_column("trials", sa.Column("program", sa.String(32), nullable=True))
    op.add_column("trials", sa.Column("program_version", sa.Text(), nullable=True))
