"""Known queues, the latest sample, and operations."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Double, LargeBinary, Text

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "secrets",
        Column("name", Text, primary_key=True),
        Column("value", Text, nullable=False),
    )
    op.create_table(
        "leases",
        Column("name", Text, primary_key=True),
        Column("holder", Text, nullable=False),
        Column("until", Double, nullable=False),
    )
    op.create_table(
        "findings",
        Column("server_id", Text, primary_key=True),
        Column("layout", Text, primary_key=True),
        Column("key", LargeBinary, primary_key=True),
        Column("shape", Text, nullable=False),
        Column("seen_at", Double, nullable=False),
    )
    op.create_table(
        "answers",
        Column("server_id", Text, primary_key=True),
        Column("queue", Text, primary_key=True),
        Column("pop", Text, nullable=False),
    )
    op.create_table(
        "revisions",
        Column("server_id", Text, primary_key=True),
        Column("stamp", Text, nullable=False),
    )
    op.create_table(
        "samples",
        Column("server_id", Text, primary_key=True),
        Column("queue_id", Text, primary_key=True),
        Column("at", Double, nullable=False),
        Column("body", LargeBinary, nullable=False),
    )
    op.create_table(
        "operations",
        Column("id", Text, primary_key=True),
        Column("key", Text, nullable=False, unique=True),
        Column("request", Text, nullable=False),
        Column("server_id", Text, nullable=False),
        Column("server", Text, nullable=False),
        Column("layout", Text, nullable=False),
        Column("queue", Text, nullable=False),
        Column("queue_id", Text, nullable=False),
        Column("state", Text, nullable=False),
        Column("action", Text, nullable=False),
        Column("summary", Text, nullable=False),
        Column("actor", Text, nullable=False),
        Column("started_at", Double, nullable=False, index=True),
        Column("ended_at", Double, index=True),
        Column("status", Text, nullable=False, index=True),
        Column("total", BigInteger),
        Column("changed", BigInteger, nullable=False),
        Column("gone", BigInteger, nullable=False),
        Column("refused", BigInteger, nullable=False),
        Column("note", Text),
        Column("plan", Text, nullable=False),
        Column("progress", Text, nullable=False),
        Column("cancelling", Boolean, nullable=False),
        Column("owner", Text),
        Column("owned_until", Double, nullable=False),
        Column("trash_until", Double, index=True),
        Column("undone_by", Text),
        Column("undoes", Text),
    )
