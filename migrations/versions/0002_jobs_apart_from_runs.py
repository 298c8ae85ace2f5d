"""Give work a type and jobs their own settings, so that a job needs no kind or plan."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_work = sa.table(
    "runs",
    sa.column("id"),
    sa.column("work_type"),
    sa.column("kind"),
    sa.column("plan", sa.JSON(none_as_null=True)),
    sa.column("job_type"),
    sa.column("job_settings", sa.JSON()),
)


def upgrade() -> None:
    op.add_column(
        "runs", sa.Column("work_type", sa.String(32), nullable=False, server_default="run")
    )
    op.add_column("runs", sa.Column("job_settings", sa.JSON(), nullable=True))
    _allow_null("kind", sa.String(32))
    _allow_null("plan", sa.JSON())

    connection = op.get_bind()
    jobs = sa.select(_work.c.id, _work.c.job_type, _work.c.plan).where(
        _work.c.job_type.is_not(None)
    )
    for job_id, job_type, plan in connection.execute(jobs).all():
        settings = {
            "assistant_model": plan["assistant_model"],
            "max_output_tokens": plan["judge_max_output_tokens"],
            "allow_unpriced": plan["allow_unpriced"],
        }
        values = {"work_type": "job", "kind": None, "job_settings": settings}
        if job_type in ("generate", "improve"):
            values["plan"] = None  # They make no trials.
        connection.execute(sa.update(_work).where(_work.c.id == job_id).values(values))


def _allow_null(name: str, column_type: sa.String | sa.JSON) -> None:
    if op.get_bind().dialect.name == "postgresql":
        op.alter_column("runs", name, nullable=True)
        return
    # SQLite cannot alter a column, and rebuilding the table would cascade to every trial.
    op.execute(f'ALTER TABLE runs RENAME COLUMN "{name}" TO old')
    op.add_column("runs", sa.Column(name, column_type, nullable=True))
    op.execute(f'UPDATE runs SET "{name}" = old')
    op.execute("ALTER TABLE runs DROP COLUMN old")
