"""When each outcome was found, and how an operation found its queue before its first batch."""

from alembic import op
from sqlalchemy import Column, Text

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.add_column("operations", Column("checkpoint", Text))
    op.add_column("followed_batches", Column("found_at", Text))
