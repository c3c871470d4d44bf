"""When a pause ends, the shifts in flow that the timeline shows, and alerts' severities and incidents."""

from alembic import op
from sqlalchemy import Column, Double, Text

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("operations", Column("resume_at", Double))
    op.create_index("ix_operations_resume_at", "operations", ["resume_at"])
    op.create_table(
        "shifts",
        Column("id", Text, primary_key=True),
        Column("at", Double, nullable=False, index=True),
        Column("server_id", Text, nullable=False),
        Column("queue_id", Text, nullable=False),
        Column("layout", Text, nullable=False),
        Column("queue", Text, nullable=False),
        Column("kind", Text, nullable=False),
        Column("text", Text, nullable=False),
    )
    op.add_column("alerts", Column("severity", Text, nullable=False, server_default="critical"))
    op.add_column("announcements", Column("about", Text))
    op.add_column("notices", Column("about", Text))
    op.add_column("notices", Column("audience", Text))
    op.create_table(
        "incidents",
        Column("alert_id", Text, primary_key=True),
        Column("target", Text, primary_key=True),
        Column("about", Text, nullable=False),
    )
