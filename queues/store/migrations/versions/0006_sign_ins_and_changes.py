"""Sign-ins, what admins have decided about people from the provider, and the record of changes."""

from alembic import op
from sqlalchemy import Boolean, Column, Double, Text

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "sign_ins",
        Column("id", Text, primary_key=True),
        Column("name", Text, nullable=False, index=True),
        Column("nonce", Text, nullable=False),
        Column("address", Text, nullable=False),
        Column("browser", Text, nullable=False),
        Column("began_at", Double, nullable=False),
        Column("until", Double, nullable=False, index=True),
        Column("ended", Boolean, nullable=False),
    )
    op.create_table(
        "overrides",
        Column("name", Text, primary_key=True),
        Column("role", Text),
        Column("actor", Text, nullable=False),
        Column("at", Double, nullable=False),
    )
    op.create_table(
        "changes",
        Column("id", Text, primary_key=True),
        Column("at", Double, nullable=False, index=True),
        Column("actor", Text, nullable=False),
        Column("action", Text, nullable=False),
        Column("summary", Text, nullable=False),
        Column("server", Text),
        Column("layout", Text),
        Column("queue", Text),
    )
