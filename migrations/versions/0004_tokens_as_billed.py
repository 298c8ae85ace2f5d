"""Give calls their cached and thinking tokens."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    for name in ("cached_input_tokens", "cache_write_tokens", "thinking_tokens"):
        op.add_column("calls", sa.Column(name, sa.BigInteger(), nullable=True))
