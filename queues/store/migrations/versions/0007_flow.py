"""Flow, workers and ages in history, where an operation puts messages, and what a mute covers."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Double, Text

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    for name in ("workers", "held", "overdue_for", "flow_bound"):
        op.add_column("history", Column(name, BigInteger))
    for name in ("inflow", "outflow", "dead_rate"):
        op.add_column("history", Column(name, Double))
    op.add_column("operations", Column("target_state", Text))
    op.add_column("operations", Column("front", Boolean))
    for name in ("server", "layout", "queue"):
        op.add_column("mutes", Column(name, Text))
