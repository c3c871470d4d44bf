"""Flow, workers and held and overdue ages in history; mutes that name what they cover."""

from alembic import op
from sqlalchemy import BigInteger, Column, Double, Text

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    for name in ("workers", "held", "overdue_for", "flow_bound"):
        op.add_column("history", Column(name, BigInteger))
    for name in ("inflow", "outflow", "dead_rate"):
        op.add_column("history", Column(name, Double))
    for name in ("server", "layout", "queue"):
        op.add_column("mutes", Column(name, Text))
