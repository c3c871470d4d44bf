"""Today's tables. A change here needs a migration; a test compares the two."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    types,
)
from sqlalchemy.engine import Dialect

from queues.model.measures import STORED_MEASURES, Unit


class Text(types.TypeDecorator[str]):
    """PostgreSQL refuses NUL, and both databases a lone surrogate. What must stay exact is binary or JSON."""

    impl = types.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\0", "\ufffd").encode(errors="backslashreplace").decode()


metadata = MetaData()

secrets = Table(
    "secrets",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

leases = Table(
    "leases",
    metadata,
    Column("name", Text, primary_key=True),
    Column("holder", Text, nullable=False),
    Column("until", Double, nullable=False),
)

discovered_keys = Table(
    "discovered_keys",
    metadata,
    Column("server_id", Text, primary_key=True),
    Column("layout", Text, primary_key=True),
    Column("key", LargeBinary, primary_key=True),
    Column("shape", Text, nullable=False),
    Column("seen_at", Double, nullable=False),
)

queue_settings = Table(
    "queue_settings",
    metadata,
    Column("server_id", Text, primary_key=True),
    Column("queue", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

key_decisions = Table(
    "key_decisions",
    metadata,
    Column("server_id", Text, primary_key=True),
    Column("pattern", Text, primary_key=True),
    Column("answer", Text, nullable=False),
    Column("actor", Text, nullable=False),
    Column("at", Double, nullable=False),
)

other_keys = Table(
    "other_keys",
    metadata,
    Column("server_id", Text, primary_key=True),
    Column("stamp", Text, nullable=False),
    Column("body", LargeBinary, nullable=False),
)

revisions = Table(
    "revisions",
    metadata,
    Column("server_id", Text, primary_key=True),
    Column("stamp", Text, nullable=False),
)

samples = Table(
    "samples",
    metadata,
    Column("server_id", Text, primary_key=True),
    Column("queue_id", Text, primary_key=True),
    Column("at", Double, nullable=False),
    Column("body", LargeBinary, nullable=False),
)

operations = Table(
    "operations",
    metadata,
    Column("id", Text, primary_key=True),
    Column("key", Text, nullable=False, unique=True),
    Column("request", Text, nullable=False),
    Column("server_id", Text, nullable=False),
    Column("server", Text, nullable=False),
    Column("layout", Text, nullable=False),
    Column("queue", Text, nullable=False),
    Column("queue_id", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("summary", Text, nullable=False),
    Column("actor", Text, nullable=False),
    Column("started_at", Double, nullable=False, index=True),
    Column("ended_at", Double, index=True),
    Column("status", Text, nullable=False, index=True),
    Column("total", BigInteger),
    Column("changed", BigInteger, nullable=False),
    Column("gone", BigInteger, nullable=False),
    Column("refused", BigInteger, nullable=False),
    Column("note", Text),
    Column("plan", Text, nullable=False),
    Column("progress", Text, nullable=False),
    Column("cancelling", Boolean, nullable=False),
    Column("owner", Text),
    Column("owned_until", Double, nullable=False),
    Column("trash_until", Double, index=True),
    Column("undone_by", Text),
    Column("undoes", Text),
    Column("target_id", Text),
    Column("target_state", Text),
    Column("front", Boolean),
    Column("resume_at", Double, index=True),
    Column("start_at", Double),
    Column("followed", Integer),
    Column("returned", Integer),
    Column("unsettled", Boolean, index=True),
    Column("run_id", Text),
    Column("prune_at", Double, index=True),
    Column("policy_id", Text, index=True),
    Column("tracing", Boolean, index=True),
    Column("traced", Text),
    Column("restored", BigInteger),
    Column("checkpoint", Text),
)

# Ordered by time before series, so that a sample is appended and old ones are cut from one place.
history = Table(
    "history",
    metadata,
    Column("step", Integer, primary_key=True),
    Column("at", BigInteger, primary_key=True),
    Column("series", BigInteger, primary_key=True),
    *(Column(each.name, Double if each.unit is Unit.PER_MINUTE else BigInteger) for each in STORED_MEASURES),
    sqlite_with_rowid=False,
)

rules = Table(
    "rules",
    metadata,
    Column("id", Text, primary_key=True),
    Column("body", Text, nullable=False),
    Column("actor", Text, nullable=False),
    Column("saved_at", Double, nullable=False),
)

alerts = Table(
    "alerts",
    metadata,
    Column("id", Text, primary_key=True),
    Column("open_key", Text, unique=True),
    Column("server_id", Text, nullable=False),
    Column("server", Text, nullable=False),
    Column("queue_id", Text, nullable=False, index=True),
    Column("queue", Text),
    Column("layout", Text),
    Column("rule_id", Text, nullable=False),
    Column("routes", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("since", Double, nullable=False),
    Column("fired_at", Double, index=True),
    Column("resolved_at", Double),
    Column("announced_at", Double),
    Column("summary", Text, nullable=False),
    Column("severity", Text, nullable=False, server_default="critical"),
)

mutes = Table(
    "mutes",
    metadata,
    Column("scope", Text, primary_key=True),
    Column("until", Double, nullable=False),
    Column("actor", Text, nullable=False),
    Column("server", Text),
    Column("layout", Text),
    Column("queue", Text),
)

announcements = Table(
    "announcements",
    metadata,
    Column("id", Text, primary_key=True),
    Column("at", Double, nullable=False),
    Column("kind", Text, nullable=False),
    Column("routes", Text, nullable=False),
    Column("headline", Text, nullable=False),
    Column("detail", Text, nullable=False),
    Column("about", Text),
)

incidents = Table(
    "incidents",
    metadata,
    Column("alert_id", Text, primary_key=True),
    Column("target", Text, primary_key=True),
    Column("about", Text, nullable=False),
)

notices = Table(
    "notices",
    metadata,
    Column("id", Text, primary_key=True),
    Column("at", Double, nullable=False, index=True),
    Column("target", Text, nullable=False),
    Column("label", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("body", Text, nullable=False),
    Column("status", Text, nullable=False, index=True),
    Column("attempts", Integer, nullable=False),
    Column("next_at", Double, nullable=False),
    Column("error", Text),
    Column("about", Text),
    Column("audience", Text),
)

uploads = Table(
    "uploads",
    metadata,
    Column("id", Text, primary_key=True),
    Column("first", BigInteger, primary_key=True),
    Column("count", Integer, nullable=False),
    Column("at", Double, nullable=False),
    Column("body", LargeBinary, nullable=False),
)

manifests = Table(
    "manifests",
    metadata,
    Column("operation_id", Text, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("body", LargeBinary, nullable=False),
)


groupings = Table(
    "groupings",
    metadata,
    Column("key", Text, primary_key=True),
    Column("at", Double, nullable=False),
    Column("body", Text, nullable=False),
)

followed_batches = Table(
    "followed_batches",
    metadata,
    Column("operation_id", Text, primary_key=True),
    Column("first", BigInteger, primary_key=True),
    Column("size", BigInteger, nullable=False),
    Column("fingerprints", Text, nullable=False),
    Column("outcomes", Text, nullable=False),
    Column("renamed", Text, nullable=False),
    Column("marker", Text, nullable=False),
    Column("found_at", Text),
)

trace_cursors = Table(
    "trace_cursors",
    metadata,
    Column("server_id", Text, primary_key=True),
    Column("queue_id", Text, primary_key=True),
    Column("version", BigInteger, nullable=False),
    Column("body", Text, nullable=False),
)

users = Table(
    "users",
    metadata,
    Column("name", Text, primary_key=True),
    Column("role", Text, nullable=False),
    Column("password_hash", Text),
    Column("nonce", Text, nullable=False),
    Column("created_at", Double, nullable=False),
)

tokens = Table(
    "tokens",
    metadata,
    Column("name", Text, primary_key=True),
    Column("role", Text, nullable=False),
    Column("hash", Text, nullable=False, unique=True),
    Column("created_by", Text, nullable=False),
    Column("created_at", Double, nullable=False),
)

guesses = Table(
    "guesses",
    metadata,
    Column("bucket", Text, primary_key=True),
    Column("guess", Text, primary_key=True),
    Column("at", Double, nullable=False),
)

sign_ins = Table(
    "sign_ins",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False, index=True),
    Column("nonce", Text, nullable=False),
    Column("address", Text, nullable=False),
    Column("browser", Text, nullable=False),
    Column("began_at", Double, nullable=False),
    Column("until", Double, nullable=False, index=True),
    Column("ended", Boolean, nullable=False),
)

overrides = Table(
    "overrides",
    metadata,
    Column("name", Text, primary_key=True),
    Column("role", Text),
    Column("actor", Text, nullable=False),
    Column("at", Double, nullable=False),
)

changes = Table(
    "changes",
    metadata,
    Column("id", Text, primary_key=True),
    Column("at", Double, nullable=False, index=True),
    Column("actor", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("summary", Text, nullable=False),
    Column("server", Text),
    Column("layout", Text),
    Column("queue", Text),
)


shifts = Table(
    "shifts",
    metadata,
    Column("id", Text, primary_key=True),
    Column("at", Double, nullable=False, index=True),
    Column("server_id", Text, nullable=False),
    Column("queue_id", Text, nullable=False),
    Column("layout", Text, nullable=False),
    Column("queue", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("text", Text, nullable=False),
)


policies = Table(
    "policies",
    metadata,
    Column("id", Text, primary_key=True),
    Column("body", Text, nullable=False),
    Column("ended_at", Double),
)

policy_stops = Table(
    "policy_stops",
    metadata,
    Column("scope", Text, primary_key=True),
    Column("actor", Text, nullable=False),
    Column("at", Double, nullable=False),
)

policy_runs = Table(
    "policy_runs",
    metadata,
    Column("server_id", Text, primary_key=True),
    Column("policy_id", Text, primary_key=True),
    Column("queue_id", Text, primary_key=True),
    Column("version", BigInteger, nullable=False),
    Column("at", Double, nullable=False),
    Column("body", Text, nullable=False),
)

attempts = Table(
    "attempts",
    metadata,
    Column("scope", Text, primary_key=True),
    Column("identity", Text, primary_key=True),
    Column("attempts", Integer, nullable=False),
    Column("copies_left", Integer, nullable=False),
    Column("at", Double, nullable=False),
    Column("gave_up", Integer, nullable=False),
    Column("payload", Text),
    Column("passed_at", Double),
    Column("seen_at", Double, nullable=False),
    sqlite_with_rowid=False,
)

job_types = Table(
    "job_types",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("server_id", Text, nullable=False),
    Column("layout", Text, nullable=False),
    Column("queue_id", Text, nullable=False),
    Column("queue", Text),
    Column("name", Text, nullable=False),
    Column("first_at", Double, nullable=False),
    Column("last_at", Double, nullable=False),
)

run_figures = Table(
    "run_figures",
    metadata,
    Column("step", Integer, primary_key=True),
    Column("at", BigInteger, primary_key=True),
    Column("type_id", BigInteger, primary_key=True),
    Column("succeeded", BigInteger, nullable=False),
    Column("failed", BigInteger, nullable=False),
    Column("retried", BigInteger, nullable=False),
    Column("unknown", BigInteger, nullable=False),
    Column("arrived", BigInteger, nullable=False),
    Column("durations", LargeBinary, nullable=False),
    sqlite_with_rowid=False,
)

runs = Table(
    "runs",
    metadata,
    # SQLite numbers rows itself only in a column of the type INTEGER.
    Column("number", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("type_id", BigInteger, nullable=False),
    Column("id", Text, nullable=False),
    Column("outcome", Text, nullable=False),
    Column("at", Double, nullable=False, index=True),
    Column("ended_at", Double, nullable=False),
    Column("run_seconds", Double),
    Column("wait_seconds", Double),
    Column("worker", Text),
    Column("error", Text),
    Column("preview", Text),
    Column("result", Text),
    Index("ix_runs_type", "type_id", "outcome", "at"),
)

run_progress = Table(
    "run_progress",
    metadata,
    Column("server_id", Text, primary_key=True),
    Column("version", BigInteger, nullable=False),
    Column("through", Double, nullable=False),
    Column("skipped", Text, nullable=False),
)

run_cursors = Table(
    "run_cursors",
    metadata,
    Column("server_id", Text, primary_key=True),
    Column("layout", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("body", Text, nullable=False),
)

run_coverage = Table(
    "run_coverage",
    metadata,
    Column("server_id", Text, primary_key=True),
    Column("layout", Text, primary_key=True),
    Column("queue_id", Text, primary_key=True),
    Column("since", Double, nullable=False),
    Column("body", Text, nullable=False),
)

run_gaps = Table(
    "run_gaps",
    metadata,
    Column("server_id", Text, primary_key=True),
    Column("layout", Text, primary_key=True),
    Column("queue_id", Text, primary_key=True),
    Column("start_at", Double, primary_key=True),
    Column("end_at", Double, nullable=False, index=True),
)

heard_workers = Table(
    "heard_workers",
    metadata,
    Column("server_id", Text, primary_key=True),
    Column("layout", Text, primary_key=True),
    Column("body", Text, nullable=False),
)

snapshots = Table(
    "snapshots",
    metadata,
    Column("server_id", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("at", Double, nullable=False),
    Column("body", Text, nullable=False),
)
