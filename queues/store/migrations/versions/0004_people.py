"""Users, API tokens, and wrong guesses at their secrets."""

from alembic import op
from sqlalchemy import Column, Double, Text

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "users",
        Column("name", Text, primary_key=True),
        Column("role", Text, nullable=False),
        Column("password_hash", Text),
        Column("nonce", Text, nullable=False),
        Column("created_at", Double, nullable=False),
    )
    op.create_table(
        "tokens",
        Column("name", Text, primary_key=True),
        Column("role", Text, nullable=False),
        Column("hash", Text, nullable=False, unique=True),
        Column("created_by", Text, nullable=False),
        Column("created_at", Double, nullable=False),
    )
    op.create_table(
        "guesses",
        Column("bucket", Text, primary_key=True),
        Column("guess", Text, primary_key=True),
        Column("at", Double, nullable=False),
    )
