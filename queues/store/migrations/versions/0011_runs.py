"""Job types, their figures, single runs, and how far those are recorded."""

from alembic import op
from sqlalchemy import BigInteger, Column, Double, Index, Integer, LargeBinary, Text

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.create_table(
        "job_types",
        Column("id", BigInteger, primary_key=True, autoincrement=False),
        Column("server_id", Text, nullable=False),
        Column("layout", Text, nullable=False),
        Column("queue_id", Text, nullable=False),
        Column("queue", Text),
        Column("name", Text, nullable=False),
        Column("first_at", Double, nullable=False),
        Column("last_at", Double, nullable=False),
    )
    op.create_table(
        "run_figures",
        Column("step", Integer, primary_key=True),
        Column("at", BigInteger, primary_key=True),
        Column("type_id", BigInteger, primary_key=True),
        Column("succeeded", BigInteger, nullable=False),
        Column("failed", BigInteger, nullable=False),
        Column("retried", BigInteger, nullable=False),
        Column("unknown", BigInteger, nullable=False),
        Column("arrived", BigInteger, nullable=False),
        Column("durations", LargeBinary, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "runs",
        # SQLite numbers rows itself only in a column of the type INTEGER.
        Column("number", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
        Column("type_id", BigInteger, nullable=False),
        Column("id", Text, nullable=False),
        Column("outcome", Text, nullable=False),
        Column("at", Double, nullable=False, index=True),
        Column("ended_at", Double, nullable=False),
        Column("run_seconds", Double),
        Column("wait_seconds", Double),
        Column("worker", Text),
        Column("error", Text),
        Column("preview", Text),
        Column("result", Text),
        Index("ix_runs_type", "type_id", "outcome", "at"),
    )
    op.create_table(
        "run_progress",
        Column("server_id", Text, primary_key=True),
        Column("version", BigInteger, nullable=False),
        Column("through", Double, nullable=False),
        Column("skipped", Text, nullable=False),
    )
    op.create_table(
        "run_cursors",
        Column("server_id", Text, primary_key=True),
        Column("layout", Text, primary_key=True),
        Column("name", Text, primary_key=True),
        Column("body", Text, nullable=False),
    )
    op.create_table(
        "run_coverage",
        Column("server_id", Text, primary_key=True),
        Column("layout", Text, primary_key=True),
        Column("queue_id", Text, primary_key=True),
        Column("since", Double, nullable=False),
        Column("body", Text, nullable=False),
    )
    op.create_table(
        "run_gaps",
        Column("server_id", Text, primary_key=True),
        Column("layout", Text, primary_key=True),
        Column("queue_id", Text, primary_key=True),
        Column("start_at", Double, primary_key=True),
        Column("end_at", Double, nullable=False, index=True),
    )
    op.create_table(
        "heard_workers",
        Column("server_id", Text, primary_key=True),
        Column("layout", Text, primary_key=True),
        Column("body", Text, nullable=False),
    )
