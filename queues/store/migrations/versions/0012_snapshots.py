"""What the leader last saw of each server's workers and schedules."""

from alembic import op
from sqlalchemy import Column, Double, Text

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.create_table(
        "snapshots",
        Column("server_id", Text, primary_key=True),
        Column("name", Text, primary_key=True),
        Column("at", Double, nullable=False),
        Column("body", Text, nullable=False),
    )
