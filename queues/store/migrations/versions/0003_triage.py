"""Uploads, counts by cause, and requeues that are followed."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, LargeBinary, Text

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "uploads",
        Column("id", Text, primary_key=True),
        Column("first", BigInteger, primary_key=True),
        Column("count", Integer, nullable=False),
        Column("at", Double, nullable=False),
        Column("body", LargeBinary, nullable=False),
    )
    op.create_table(
        "groupings",
        Column("key", Text, primary_key=True),
        Column("at", Double, nullable=False),
        Column("body", Text, nullable=False),
    )
    op.create_table(
        "followed",
        Column("id", Text, primary_key=True),
        Column("operation_id", Text, nullable=False, index=True),
        Column("at", Double, nullable=False),
        Column("body", Text, nullable=False),
    )
    op.add_column("operations", Column("target_id", Text))
    op.add_column("operations", Column("followed", Integer))
    op.add_column("operations", Column("returned", Integer))
    op.add_column("operations", Column("by_id", Boolean))
