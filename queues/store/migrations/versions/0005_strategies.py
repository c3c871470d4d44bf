"""Plans name their strategy, operations are settled and pruned, and a queue has several settings."""

import json
from typing import Any

from alembic import op
from sqlalchemy import Boolean, Column, Double, Integer, LargeBinary, Text, text

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "queue_settings",
        Column("server_id", Text, primary_key=True),
        Column("queue", Text, primary_key=True),
        Column("name", Text, primary_key=True),
        Column("value", Text, nullable=False),
    )
    op.create_table(
        "manifests",
        Column("operation_id", Text, primary_key=True),
        Column("number", Integer, primary_key=True),
        Column("body", LargeBinary, nullable=False),
    )
    op.execute("INSERT INTO queue_settings SELECT server_id, queue, 'pop', pop FROM answers")
    op.drop_table("answers")
    op.add_column("operations", Column("unsettled", Boolean))
    op.add_column("operations", Column("run_id", Text))
    op.add_column("operations", Column("prune_at", Double))
    for name in ("unsettled", "prune_at"):
        op.create_index(f"ix_operations_{name}", "operations", [name])
    op.execute("UPDATE operations SET prune_at = ended_at + 3600 WHERE plan != ''")
    connection, last = op.get_bind(), ""
    page = text("SELECT id, plan FROM operations WHERE plan != '' AND id > :last ORDER BY id LIMIT 500")
    while rows := connection.execute(page, {"last": last}).all():
        plans = [{"id": row.id, "plan": json.dumps(_with_strategy(json.loads(row.plan)))} for row in rows]
        connection.execute(text("UPDATE operations SET plan = :plan WHERE id = :id"), plans)
        last = rows[-1].id


def _with_strategy(plan: dict[str, Any]) -> dict[str, Any]:
    whole, trash, in_place, _ = (plan.pop(name, False) for name in ("whole", "trash", "in_place", "sift"))
    records, legs = "reinsert" if in_place else "restore", plan.get("legs", [])
    if plan["action"] == "undo":
        return plan | {"strategy": records if legs[0]["part"] else "join"}
    if trash:
        plan["undo"] = records
    if plan.get("tally"):
        return plan
    bins = plan["queue"]["bins"][plan["state"]]
    for leg in legs if bins[0]["kind"] != "stream" else ():
        leg["older"] = leg["span"] | ({"firm": True} if "anchor" in leg["span"] else {})
    # Such a delete has put its first messages in the trash as they were, and the rest must join them.
    one_list = plan["queue"]["layout"] == "plain" and [each["kind"] for each in bins] == ["list"]
    shifts = one_list and legs and not (plan.get("target") or plan.get("filter") or plan.get("backward"))
    if plan["action"] in ("add", "edit"):
        strategy = plan["action"]
    elif plan.get("refs"):
        strategy = "refs"
    elif whole:
        strategy = "purge"
    else:
        strategy = "shift" if shifts else "pick"
    return plan | {"strategy": strategy}
