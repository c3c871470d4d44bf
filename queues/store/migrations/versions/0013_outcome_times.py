"""When each outcome was found, and when a queue was last looked at before an operation's first batch."""

from alembic import op
from sqlalchemy import Column, Double, Text

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.add_column("operations", Column("looked_at", Double))
    op.add_column("followed_batches", Column("found_at", Text))
