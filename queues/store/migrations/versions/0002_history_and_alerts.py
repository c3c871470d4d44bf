"""History, alert rules, alerts and their notices."""

from alembic import op
from sqlalchemy import BigInteger, Column, Double, Integer, Text

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "history",
        Column("step", Integer, primary_key=True),
        Column("at", BigInteger, primary_key=True),
        Column("series", BigInteger, primary_key=True),
        Column("waiting", BigInteger),
        Column("delayed", BigInteger),
        Column("active", BigInteger),
        Column("dead", BigInteger),
        Column("backlog", BigInteger),
        Column("oldest", BigInteger),
        Column("stalled", BigInteger),
        Column("floor", BigInteger),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "rules",
        Column("id", Text, primary_key=True),
        Column("body", Text, nullable=False),
        Column("actor", Text, nullable=False),
        Column("saved_at", Double, nullable=False),
    )
    op.create_table(
        "alerts",
        Column("id", Text, primary_key=True),
        Column("open_key", Text, unique=True),
        Column("server_id", Text, nullable=False),
        Column("server", Text, nullable=False),
        Column("queue_id", Text, nullable=False, index=True),
        Column("queue", Text),
        Column("layout", Text),
        Column("rule_id", Text, nullable=False),
        Column("routes", Text, nullable=False),
        Column("status", Text, nullable=False),
        Column("since", Double, nullable=False),
        Column("fired_at", Double, index=True),
        Column("resolved_at", Double),
        Column("announced_at", Double),
        Column("summary", Text, nullable=False),
    )
    op.create_table(
        "mutes",
        Column("scope", Text, primary_key=True),
        Column("until", Double, nullable=False),
        Column("actor", Text, nullable=False),
    )
    op.create_table(
        "announcements",
        Column("id", Text, primary_key=True),
        Column("at", Double, nullable=False),
        Column("kind", Text, nullable=False),
        Column("routes", Text, nullable=False),
        Column("headline", Text, nullable=False),
        Column("detail", Text, nullable=False),
    )
    op.create_table(
        "notices",
        Column("id", Text, primary_key=True),
        Column("at", Double, nullable=False, index=True),
        Column("target", Text, nullable=False),
        Column("label", Text, nullable=False),
        Column("kind", Text, nullable=False),
        Column("title", Text, nullable=False),
        Column("body", Text, nullable=False),
        Column("status", Text, nullable=False, index=True),
        Column("attempts", Integer, nullable=False),
        Column("next_at", Double, nullable=False),
        Column("error", Text),
    )
