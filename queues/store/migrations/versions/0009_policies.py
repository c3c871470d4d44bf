"""Policies, how each stands on each queue, the attempts of each message, and requeues that start later."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, Text

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("operations", Column("start_at", Double))
    op.create_table(
        "policies",
        Column("id", Text, primary_key=True),
        Column("body", Text, nullable=False),
        Column("ended_at", Double),
    )
    op.create_table(
        "policy_stops",
        Column("scope", Text, primary_key=True),
        Column("actor", Text, nullable=False),
        Column("at", Double, nullable=False),
    )
    op.create_table(
        "policy_runs",
        Column("server_id", Text, primary_key=True),
        Column("policy_id", Text, primary_key=True),
        Column("queue_id", Text, primary_key=True),
        Column("version", BigInteger, nullable=False),
        Column("at", Double, nullable=False),
        Column("body", Text, nullable=False),
    )
    op.create_table(
        "attempts",
        Column("scope", Text, primary_key=True),
        Column("identity", Text, primary_key=True),
        Column("attempts", Integer, nullable=False),
        Column("copies_left", Integer, nullable=False),
        Column("at", Double, nullable=False),
        Column("awaited", Boolean, nullable=False),
        Column("gave_up", Integer, nullable=False),
        Column("payload", Text),
        Column("passed_at", Double),
        Column("seen_at", Double, nullable=False),
        sqlite_with_rowid=False,
    )
