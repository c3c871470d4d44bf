"""Flow in history and in operations; mutes that name what they cover; other keys and decisions about keys."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Double, LargeBinary, Text

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "key_decisions",
        Column("server_id", Text, primary_key=True),
        Column("pattern", Text, primary_key=True),
        Column("answer", Text, nullable=False),
        Column("actor", Text, nullable=False),
        Column("at", Double, nullable=False),
    )
    op.create_table(
        "other_keys",
        Column("server_id", Text, primary_key=True),
        Column("stamp", Text, nullable=False),
        Column("body", LargeBinary, nullable=False),
    )
    for name in ("workers", "held", "overdue_for", "flow_bound"):
        op.add_column("history", Column(name, BigInteger))
    for name in ("inflow", "outflow", "dead_rate"):
        op.add_column("history", Column(name, Double))
    op.add_column("operations", Column("target_state", Text))
    op.add_column("operations", Column("front", Boolean))
    for name in ("server", "layout", "queue"):
        op.add_column("mutes", Column(name, Text))
