"""What became of each requeued message, which policy sent it, and new names for what is stored."""

import json
import zlib
from typing import Any

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Text, text

from queues.model.keys import digest

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("operations", Column("policy_id", Text))
    op.add_column("operations", Column("tracing", Boolean))
    op.add_column("operations", Column("traced", Text))
    op.add_column("operations", Column("restored", BigInteger))
    op.drop_column("operations", "by_id")
    op.create_index("ix_operations_policy_id", "operations", ["policy_id"])
    op.create_index("ix_operations_tracing", "operations", ["tracing"])
    # The old rows only served to count returns for 15 minutes. Their counts stay with the operations.
    op.drop_table("followed")
    op.create_table(
        "followed_batches",
        Column("operation_id", Text, primary_key=True),
        Column("first", BigInteger, primary_key=True),
        Column("size", BigInteger, nullable=False),
        Column("fingerprints", Text, nullable=False),
        Column("outcomes", Text, nullable=False),
        Column("renamed", Text, nullable=False),
        Column("marker", Text, nullable=False),
    )
    op.create_table(
        "trace_cursors",
        Column("server_id", Text, primary_key=True),
        Column("queue_id", Text, primary_key=True),
        Column("version", BigInteger, nullable=False),
        Column("body", Text, nullable=False),
    )
    op.drop_column("attempts", "awaited")
    _convert_batches()
    _rename_classifications()
    _rename_in_plans()
    _rename_in_samples()
    # These digests covered every field of a request, so no later release can compute them again.
    op.execute("UPDATE operations SET request = ''")
    op.rename_table("findings", "discovered_keys")
    op.execute("ALTER TABLE history RENAME COLUMN floor TO lowest_backlog")


def _rename_in_samples() -> None:
    """The first line is the sample. Each further line is one of its queues."""
    connection = op.get_bind()
    for row in connection.execute(text("SELECT server_id, queue_id, body FROM samples")).mappings().all():
        first, *queues = zlib.decompress(row["body"]).split(b"\n")
        sample = json.loads(first)
        _rename(sample, "readings", "queue_stats")
        _rename(sample, "concerns", "firing_alerts")
        connection.execute(
            text("UPDATE samples SET body = :body WHERE server_id = :server_id AND queue_id = :queue_id"),
            {**row, "body": zlib.compress(b"\n".join([json.dumps(sample).encode(), *queues]))},
        )


def _rename_in_plans() -> None:
    connection, last = op.get_bind(), ""
    page = text("SELECT id, plan FROM operations WHERE plan != '' AND id > :last ORDER BY id LIMIT 500")
    while rows := connection.execute(page, {"last": last}).all():
        plans = [{"id": row.id, "plan": json.dumps(_with_new_names(json.loads(row.plan)))} for row in rows]
        connection.execute(text("UPDATE operations SET plan = :plan WHERE id = :id"), plans)
        last = rows[-1].id


def _with_new_names(plan: dict[str, Any]) -> dict[str, Any]:
    _rename(plan, "legs", "key_ranges")
    _rename(plan, "tally", "partial_count")
    _rename(plan.get("partial_count") or {}, "leg", "position")
    if plan.get("strategy") == "pause":
        plan["strategy"] = "control"
    return plan


def _rename(fields: dict[str, Any], old: str, new: str) -> None:
    if old in fields:
        fields[new] = fields.pop(old)


def _rename_classifications() -> None:
    connection = op.get_bind()
    for row in connection.execute(text("SELECT server_id, body FROM other_keys")).all():
        body = json.loads(zlib.decompress(row.body))
        for group in body["groups"]:
            group["classification"] = group.pop("judgement")
        connection.execute(
            text("UPDATE other_keys SET body = :body WHERE server_id = :server_id"),
            {"server_id": row.server_id, "body": zlib.compress(json.dumps(body).encode())},
        )


def _convert_batches() -> None:
    """A run no longer keeps a batch that has ended, and counts a batch's attempts only as it ends."""
    connection = op.get_bind()
    for run in connection.execute(text("SELECT * FROM policy_runs")).mappings().all():
        state = json.loads(run["body"])
        _rename(state, "allowance", "budget")
        batch = state.pop("batch", None)
        if batch and not batch.get("ended"):
            state["batch"] = batch | {"copies": dict.fromkeys(batch["identities"], 1)}
            _uncount(run["server_id"], run["queue_id"], batch)
        connection.execute(
            text(
                "UPDATE policy_runs SET body = :body"
                " WHERE server_id = :server_id AND policy_id = :policy_id AND queue_id = :queue_id"
            ),
            {**run, "body": json.dumps(state)},
        )


def _uncount(server_id: str, queue_id: str, batch: dict[str, list[str]]) -> None:
    """A ref names the state of its message, by which the attempts are kept."""
    scope = digest(f"{server_id} {queue_id} {batch['refs'][0].split('~')[1]}".encode())
    op.get_bind().execute(
        text(
            "UPDATE attempts SET attempts = attempts - 1"
            " WHERE scope = :scope AND identity = :identity AND attempts > 0 AND copies_left = 0"
        ),
        [{"scope": scope, "identity": identity} for identity in batch["identities"]],
    )
