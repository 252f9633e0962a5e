"""Names for summary parts, verdicts and detector state; a stage for each window; figures for incidents.

Also what judging again needs, an index of the decisions that await labels, and changes with their outbox.
Summaries and states are now compressed with Zstandard.
"""

import json
import zlib
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import sqlalchemy as sa
from alembic import op

from stream.alerts.grouping import group
from stream.events.identity import hash_text
from stream.plan.labelling import class_code
from stream.store.blobs import pack_compressed, pack_floats, pack_state, unpack_state
from stream.store.incidents import from_row
from stream.store.migrations.first_format import FirstFormatPlan
from stream.store.migrations.first_sums import with_history

revision = "0002"
down_revision = "0001"

_ROWS_AT_ONCE = 200
_STAGE = """UPDATE driftgauge_windows SET stage = CASE WHEN NOT judged THEN 'filling'
    WHEN labels_closed THEN 'closed' WHEN labels_judged THEN 'mature' ELSE 'awaiting_labels' END"""


def upgrade() -> None:
    """Changes the columns, then names what each plan kept by position."""
    _rewrite("incidents", "id", {}, what=lambda words: json.dumps({"words": words}))
    op.alter_column("driftgauge_incidents", "what", new_column_name="figures")
    op.add_column("driftgauge_windows", sa.Column("stage", sa.Text()))
    op.execute(_STAGE)
    for index in ("judged", "labels"):
        op.drop_index(f"ix_driftgauge_windows_{index}")
    with op.batch_alter_table("driftgauge_windows") as table:
        table.alter_column("stage", nullable=False)
        for flag in ("judged", "labels_judged", "labels_closed"):
            table.drop_column(flag)
    op.create_index("ix_driftgauge_windows_stage", "driftgauge_windows", ["model", "stage", "start_ms"])
    _add_checkpoints_and_index()
    for plan_id in op.get_bind().scalars(sa.text("SELECT id FROM driftgauge_plans")).all():
        _upgrade_plan(plan_id)
    _add_changes()
    _add_halves()


def _add_halves() -> None:
    op.add_column("driftgauge_partitions", sa.Column("recorded_at_ms", sa.BigInteger))
    kinds = {"model": sa.Text, "is_request": sa.Boolean, "calls": sa.Integer, "size": sa.BigInteger}
    kinds |= {"since_at_ms": sa.BigInteger, "ids": sa.LargeBinary, "body": sa.LargeBinary}
    op.create_table(
        "driftgauge_halves",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        *(sa.Column(name, kind, nullable=False) for name, kind in kinds.items()),
    )
    op.create_index("ix_driftgauge_halves_model", "driftgauge_halves", ["model"])


def _add_changes() -> None:
    op.add_column("driftgauge_windows", sa.Column("scored", sa.LargeBinary))
    op.add_column("driftgauge_incidents", sa.Column("blame", sa.Text))
    op.add_column("driftgauge_incidents", sa.Column("change_id", sa.Integer))
    op.create_index("ix_driftgauge_incidents_change", "driftgauge_incidents", ["change_id"])
    op.create_table(
        "driftgauge_outbox",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("model", "event_id", "news", "change")),
    )
    run = op.get_bind().execute
    for (model,) in run(sa.text("SELECT DISTINCT model FROM driftgauge_incidents")).all():
        mine = {"model": model}
        rows = run(sa.text("SELECT * FROM driftgauge_incidents WHERE model = :model ORDER BY id"), mine)
        incidents = [from_row(row) for row in rows]
        length = run(
            sa.text("SELECT max(end_ms - start_ms) FROM driftgauge_windows WHERE model = :model"), mine
        )
        grouped = [{"id": own.id, "change": own.change_id} for own in group(incidents, length.scalar() or 0)]
        run(sa.text("UPDATE driftgauge_incidents SET change_id = :change WHERE id = :id"), grouped)


def _add_checkpoints_and_index() -> None:
    def column(name: str, kind: Any, **options: Any) -> sa.Column[Any]:
        return sa.Column(name, kind, nullable=False, **options)

    op.add_column("driftgauge_models", column("standing", sa.Text, server_default="{}"))
    op.add_column("driftgauge_windows", column("judgings", sa.Integer, server_default="0"))
    op.add_column("driftgauge_incidents", column("is_withdrawn", sa.Boolean, server_default=sa.false()))
    op.add_column("driftgauge_incidents", sa.Column("first_figures", sa.Text))
    op.create_table(
        "driftgauge_checkpoints",
        column("model", sa.Text, primary_key=True),
        column("owner", sa.Text, primary_key=True),
        column("start_ms", sa.BigInteger, primary_key=True, autoincrement=False),
        column("state", sa.LargeBinary),
    )
    op.create_table(
        "driftgauge_id_index",
        column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        column("model", sa.Text),
        column("node", sa.BigInteger),
        column("rows", sa.Integer),
        column("oldest_ms", sa.BigInteger),
        column("body", sa.LargeBinary),
    )
    op.create_index("ix_driftgauge_id_index_node", "driftgauge_id_index", ["model", "node"])
    op.create_index("ix_driftgauge_id_index_oldest", "driftgauge_id_index", ["model", "oldest_ms"])
    op.create_index("ix_driftgauge_cohorts_fresh", "driftgauge_cohorts", ["model", "is_fresh", "start_ms"])
    op.execute("UPDATE driftgauge_cohorts SET is_fresh = true")  # the join indexes what is fresh


def _upgrade_plan(plan_id: int) -> None:
    query = sa.text("SELECT model, plan, label_state FROM driftgauge_plans WHERE id = :id")
    model, text, label_state = op.get_bind().execute(query, {"id": plan_id}).one()
    plan = json.loads(text)
    old = FirstFormatPlan(plan)
    on_decisions = old.decision_watches()
    on_labels = old.label_watches(unpack_state(label_state)["sums.mean"].size) if plan["labelling"] else {}
    limits = {f"limit{at}": f"limit.{attribute['name']}" for at, attribute in enumerate(plan["attributes"])}
    _rewrite(
        "plans",
        "id",
        {"id": plan_id},
        plan=lambda _: json.dumps(plan | {"part_sizes": old.part_sizes}),
        decision_state=lambda blob: _named_state(blob, on_decisions, limits),
        label_state=lambda blob: (
            _named_state(blob, on_labels, {}) if on_labels else pack_compressed(unpack_state(blob))
        ),
    )
    mine = {"model": model, "plan_id": plan_id}
    verdict, label_verdict = _header([*on_decisions, *old.limits]), _header([*on_labels])
    _rewrite(
        "windows",
        "start_ms",
        mine,
        summary=lambda blob: pack_floats(_floats(blob)),
        verdict=partial(_named_verdict, verdict),
        label_verdict=partial(_named_verdict, label_verdict),
    )
    # A class now has one code however it is spelt, so `true` has the code of `1`.
    classes = pa.array((plan["labelling"] or {}).get("classes", []), pa.string())
    pairs = zip((hash_text(classes) >> np.uint64(16)).astype(float), class_code(classes), strict=True)
    if codes := {before: now for before, now in pairs if before != now}:
        _rewrite("windows", "start_ms", mine, sample=lambda blob: _recoded(blob, "labels", codes))
        _rewrite("cohorts", "id", {"model": model}, rest=lambda blob: _recoded(blob, "labels", codes))
        _rewrite("labels", "id", {"model": model}, body=lambda blob: _recoded(blob, "values", codes))


def _floats(blob: bytes) -> Any:
    return np.frombuffer(zlib.decompress(blob), "<f8")


def _header(keys: list[Any]) -> bytes:
    packed = zlib.compress(json.dumps(keys).encode())
    return len(packed).to_bytes(4) + packed


def _named_verdict(header: bytes, blob: bytes) -> bytes:
    """Nothing was known of what differs, or of the feed."""
    is_provisional, evidence, *by_key = _floats(blob)
    return header + pack_floats(
        np.array([evidence, is_provisional, 1, 0, 0, *by_key, *[0] * (len(by_key) // 3)])
    )


def _named_state(blob: bytes, watches: dict[Any, int], prefixes: dict[str, str]) -> bytes:
    state: dict[str, Any] = {}
    for name, values in unpack_state(blob).items():
        prefix, _, rest = name.partition(".")
        if name == "check.progress":
            parts = ("check.evidence", "check.untested_rows", "check.pause", "check.paused")
            state.update(zip(parts, values, strict=True))
        elif prefix == "check" and name.endswith("figures"):
            columns = ("targets", "predicted", "weights", "starts_ms")
            state.update(zip((name.replace("figures", column) for column in columns), values, strict=True))
        elif prefix in prefixes:  # an impact ratio now has a fourth sum, and learns how far its groups stray
            state[f"{prefixes[prefix]}.{rest}"] = np.insert(values, 3, 0, axis=-3)
            state[f"{prefixes[prefix]}.straying"] = np.zeros((3, 3, values.shape[-1]))
        elif name not in ("sums.judged", "sums.recent", "sums.recent_ms"):
            state[name] = values
    names = json.dumps([[*key, channels] for key, channels in watches.items()]).encode()
    state = with_history(state)
    return pack_compressed(state | {"sums.watches": np.frombuffer(names, np.uint8)})


def _recoded(blob: bytes, name: str, codes: dict[float, float]) -> bytes:
    arrays = unpack_state(blob)
    recoded = np.select([arrays[name] == before for before in codes], [*codes.values()], arrays[name])
    return pack_state({**arrays, name: recoded})


def _rewrite(name: str, key: str, where: dict[str, Any], **changes: Callable[[Any], Any]) -> None:
    """Changes each value of those columns that is not null, a few rows at a time."""
    connection = op.get_bind()
    table = sa.table(f"driftgauge_{name}", *map(sa.column, {key, *where, *changes}))
    mine = [table.c[column] == value for column, value in where.items()]
    keys = connection.scalars(sa.select(table.c[key]).where(*mine)).all()
    for start in range(0, len(keys), _ROWS_AT_ONCE):
        query = sa.select(table).where(*mine, table.c[key].in_(keys[start : start + _ROWS_AT_ONCE]))
        changed = [
            {"row_key": row[key]}
            | {column: None if row[column] is None else new(row[column]) for column, new in changes.items()}
            for row in connection.execute(query).mappings()
        ]
        connection.execute(sa.update(table).where(*mine, table.c[key] == sa.bindparam("row_key")), changed)
