"""The tables. Times are milliseconds since the epoch: wall time in `_at_ms` columns, else event time."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, LargeBinary, MetaData, Table, Text, false

metadata = MetaData()

identity = Table("driftgauge_store", metadata, Column("id", Text, primary_key=True))

models = Table(
    "driftgauge_models",
    metadata,
    Column("name", Text, primary_key=True),
    Column("plan_id", Integer),
    Column("watermark_ms", BigInteger),
    Column("deleted_to_ms", BigInteger),
    Column("tally", Text, nullable=False),
    Column("added_at_ms", BigInteger, nullable=False),
    Column("judged_at_ms", BigInteger, nullable=False),
    Column("read_at_ms", BigInteger, nullable=False),
    Column("standing", Text, nullable=False, server_default="{}"),
)

plans = Table(
    "driftgauge_plans",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("model", Text, nullable=False, index=True),
    Column("starts_ms", BigInteger, nullable=False),
    Column("revision", Integer, nullable=False),
    Column("plan", Text, nullable=False),
    Column("decision_state", LargeBinary, nullable=False),
    Column("label_state", LargeBinary, nullable=False),
)

partitions = Table(
    "driftgauge_partitions",
    metadata,
    Column("model", Text, primary_key=True),
    Column("topic", Text, primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("topic_id", Text),
    Column("next_offset", BigInteger),
    Column("end_offset", BigInteger),
    Column("newest_ms", BigInteger),
    Column("event_at_ms", BigInteger),
    Column("caught_up_at_ms", BigInteger),
    Column("recorded_at_ms", BigInteger),
)

windows = Table(
    "driftgauge_windows",
    metadata,
    Column("model", Text, primary_key=True),
    Column("start_ms", BigInteger, primary_key=True, autoincrement=False),
    Column("end_ms", BigInteger, nullable=False),
    Column("plan_id", Integer, nullable=False),
    Column("stage", Text, nullable=False),
    Column("grew_to", BigInteger, nullable=False),
    Column("grew_at_ms", BigInteger, nullable=False),
    Column("out_of_order", Boolean, nullable=False),
    Column("unlabelled", BigInteger, nullable=False),
    Column("ripe_at_ms", BigInteger),
    Column("judgings", Integer, nullable=False, server_default="0"),
    Column("verdict", LargeBinary),
    Column("label_verdict", LargeBinary),
    Column("summary", LargeBinary, nullable=False),
    Column("sample", LargeBinary),
    Column("scored", LargeBinary),
    Index("ix_driftgauge_windows_stage", "model", "stage", "start_ms"),
)

_ROW_ID = BigInteger().with_variant(Integer, "sqlite")  # SQLite numbers only INTEGER keys by itself

# Decisions that await their labels. The table keeps the name that the first format gave it.
decision_chunks = Table(
    "driftgauge_cohorts",
    metadata,
    Column("id", _ROW_ID, primary_key=True),
    Column("model", Text, nullable=False),
    Column("start_ms", BigInteger, nullable=False),
    Column("is_fresh", Boolean, nullable=False),
    Column("ids", LargeBinary, nullable=False),
    Column("rest", LargeBinary, nullable=False),
    Index("ix_driftgauge_cohorts_window", "model", "start_ms", "is_fresh"),
    Index("ix_driftgauge_cohorts_fresh", "model", "is_fresh", "start_ms"),
)

id_index = Table(
    "driftgauge_id_index",
    metadata,
    Column("id", _ROW_ID, primary_key=True),
    Column("model", Text, nullable=False),
    Column("node", BigInteger, nullable=False),
    Column("rows", Integer, nullable=False),
    Column("oldest_ms", BigInteger, nullable=False),
    Column("body", LargeBinary, nullable=False),
    Index("ix_driftgauge_id_index_node", "model", "node"),
    Index("ix_driftgauge_id_index_oldest", "model", "oldest_ms"),
)

checkpoints = Table(
    "driftgauge_checkpoints",
    metadata,
    Column("model", Text, primary_key=True),
    Column("owner", Text, primary_key=True),
    Column("start_ms", BigInteger, primary_key=True, autoincrement=False),
    Column("state", LargeBinary, nullable=False),
)
labels = Table(
    "driftgauge_labels",
    metadata,
    Column("id", _ROW_ID, primary_key=True),
    Column("model", Text, nullable=False, index=True),
    Column("is_fresh", Boolean, nullable=False),
    Column("rows", Integer, nullable=False),
    Column("oldest_ms", BigInteger, nullable=False),
    Column("body", LargeBinary, nullable=False),
)

halves = Table(
    "driftgauge_halves",
    metadata,
    Column("id", _ROW_ID, primary_key=True),
    Column("model", Text, nullable=False, index=True),
    Column("is_request", Boolean, nullable=False),
    Column("calls", Integer, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("since_at_ms", BigInteger, nullable=False),
    Column("ids", LargeBinary, nullable=False),
    Column("body", LargeBinary, nullable=False),
)

incidents = Table(
    "driftgauge_incidents",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("model", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("metric", Text, nullable=False),
    Column("field", Text, nullable=False),
    Column("group_name", Text, nullable=False),
    Column("direction", Text, nullable=False),
    Column("figures", Text, nullable=False),
    Column("began_ms", BigInteger, nullable=False),
    Column("raised_ms", BigInteger, nullable=False),
    Column("is_provisional", Boolean, nullable=False),
    Column("cleared_ms", BigInteger),
    Column("note", Text, nullable=False),
    Column("is_withdrawn", Boolean, nullable=False, server_default=false()),
    Column("first_figures", Text),
    Column("blame", Text),
    Column("change_id", Integer),
    Index("ix_driftgauge_incidents_change", "change_id"),
    Index("ix_driftgauge_incidents_open", "model", "cleared_ms"),
)


# News of changes, written with the verdict that made it and deleted once it is published.
outbox = Table(
    "driftgauge_outbox",
    metadata,
    Column("id", _ROW_ID, primary_key=True),
    Column("model", Text, nullable=False),
    Column("event_id", Text, nullable=False),
    Column("news", Text, nullable=False),
    Column("change", Text, nullable=False),
)
