"""One model's rows, within one transaction."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict, fields
from typing import Any, Literal, NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import Connection, Row, bindparam, delete, func, insert, select, update

from detectors.budgeted import State
from stream.events.times import EARLIEST_MS
from stream.monitor.catalogue import Key
from stream.monitor.incidents import Incident
from stream.monitor.panel import Panel
from stream.monitor.results import Tally
from stream.monitor.training import Trained
from stream.store import blobs
from stream.store.pending import Pending
from stream.store.tables import incidents, models, partitions, plans
from stream.store.windows import WindowRows
from stream.windows.plan import Plan
from stream.windows.watermark import Partition

PanelCache = dict[tuple[int, int], Panel]
"""By plan id and revision, so that each is parsed once."""

Stage = Literal["decision_state", "label_state"]
_REVISION = select(plans.c.revision).where(plans.c.id == bindparam("plan_id"))
_TALLY = TypeAdapter(Tally)
# What runs for every batch is built once: building a statement costs more than running it.
_MODEL = select(models).where(models.c.name == bindparam("model_name"))
_SAVE_MODEL = update(models).where(models.c.name == bindparam("model_name"))
_OF_TOPIC = (partitions.c.model == bindparam("model_name")) & (partitions.c.topic == bindparam("topic_name"))
_PARTITIONS = select(partitions.c.number, *(partitions.c[each.name] for each in fields(Partition))).where(
    _OF_TOPIC
)
_SAVE_PARTITION = update(partitions).where(_OF_TOPIC & (partitions.c.number == bindparam("partition_number")))


class PlanSpan(NamedTuple):
    """A plan holds for events from `starts_ms` until a newer plan's."""

    id: int
    starts_ms: int
    panel: Panel


class Ledger:
    """The attributes are the model's own row; `save` writes them back."""

    def __init__(self, connection: Connection, model: str, panels: PanelCache) -> None:
        self.connection = connection
        self.model = model
        self._panels = panels
        row = connection.execute(_MODEL, {"model_name": model}).first()
        self.exists = row is not None
        self.plan_id: int | None = row.plan_id if row else None
        self.watermark_ms: int | None = row.watermark_ms if row else None
        self.deleted_to_ms: int | None = row.deleted_to_ms if row else None
        self.tally = _TALLY.validate_json(row.tally) if row else Tally()
        self.added_at_ms: int = row.added_at_ms if row else 0
        self.judged_at_ms: int = row.judged_at_ms if row else 0
        self.read_at_ms: int = row.read_at_ms if row else 0
        self.windows = WindowRows(connection, model, self.panel)
        self.pending = Pending(connection, model)

    def save(self) -> None:
        values = {
            "plan_id": self.plan_id,
            "watermark_ms": self.watermark_ms,
            "deleted_to_ms": self.deleted_to_ms,
            "tally": _TALLY.dump_json(self.tally).decode(),
            "added_at_ms": self.added_at_ms,
            "judged_at_ms": self.judged_at_ms,
            "read_at_ms": self.read_at_ms,
        }
        if self.exists:
            self.connection.execute(_SAVE_MODEL, {"model_name": self.model, **values})
        else:
            self.connection.execute(insert(models).values(name=self.model, **values))

    def panel(self, plan_id: int) -> Panel:
        key = (plan_id, self.connection.execute(_REVISION, {"plan_id": plan_id}).scalar_one())
        if key not in self._panels:
            text = self.connection.execute(select(plans.c.plan).where(plans.c.id == plan_id)).scalar_one()
            self._panels[key] = Panel(Plan.model_validate_json(text))
        return self._panels[key]

    def plans(self) -> list[PlanSpan]:
        """Newest first."""
        query = (
            select(plans.c.id, plans.c.starts_ms)
            .where(plans.c.model == self.model)
            .order_by(plans.c.id.desc())
        )
        return [
            PlanSpan(row.id, row.starts_ms, self.panel(row.id))
            for row in self.connection.execute(query).all()
        ]

    def add_plan(self, trained: Trained) -> None:
        """It starts after the newest window that holds events."""
        last_end_ms = self.windows.last_end_ms()
        row = {
            "model": self.model,
            "starts_ms": EARLIEST_MS if last_end_ms is None else last_end_ms,
            "revision": 0,
            "plan": trained.panel.plan.model_dump_json(by_alias=True),
            "decision_state": blobs.pack_state(trained.decision_state),
            "label_state": blobs.pack_state(trained.label_state),
        }
        self.plan_id = self.connection.execute(insert(plans).values(row).returning(plans.c.id)).scalar_one()

    def revise_plan(self, plan_id: int, plan: Plan) -> None:
        """Only in ways that leave its layout alone: a baseline for labels, or an accepted change."""
        text = plan.model_dump_json(by_alias=True)
        self.connection.execute(
            update(plans).where(plans.c.id == plan_id).values(plan=text, revision=plans.c.revision + 1)
        )

    def state(self, plan_id: int, stage: Stage) -> State:
        return blobs.unpack_state(
            self.connection.execute(select(plans.c[stage]).where(plans.c.id == plan_id)).scalar_one()
        )

    def save_state(self, plan_id: int, stage: Stage, state: State) -> None:
        self.connection.execute(
            update(plans).where(plans.c.id == plan_id).values({stage: blobs.pack_state(state)})
        )

    def partitions(self, topic: str) -> dict[int, Partition]:
        rows = self.connection.execute(_PARTITIONS, {"model_name": self.model, "topic_name": topic})
        return {number: Partition(*rest) for number, *rest in rows}

    def add_partitions(self, topic: str, numbers: Iterable[int], topic_id: str | None) -> None:
        if new := set(numbers) - set(self.partitions(topic)):
            rows = [
                {"model": self.model, "topic": topic, "number": number, "topic_id": topic_id}
                for number in new
            ]
            self.connection.execute(insert(partitions), rows)

    def forget_partitions(self, topic: str) -> None:
        self.connection.execute(
            delete(partitions).where(_OF_TOPIC), {"model_name": self.model, "topic_name": topic}
        )

    def save_partitions(self, topic: str, changed: Mapping[int, Partition]) -> None:
        if changed:
            where = {"model_name": self.model, "topic_name": topic}
            rows = [{**where, "partition_number": number, **vars(each)} for number, each in changed.items()]
            self.connection.execute(_SAVE_PARTITION, rows)

    def incidents(self, only_open: bool = False) -> list[Incident]:
        query = select(incidents).where(incidents.c.model == self.model).order_by(incidents.c.id)
        rows = self.connection.execute(query.where(incidents.c.cleared_ms.is_(None)) if only_open else query)
        return [_incident(row) for row in rows]

    def save_incidents(self, changed: Iterable[Incident]) -> None:
        for incident in changed:
            if incident.id is None:
                row = asdict(incident)
                row["metric"], row["field"], row["group_name"] = row.pop("key")
                del row["id"]
                query = insert(incidents).values(model=self.model, **row).returning(incidents.c.id)
                incident.id = self.connection.execute(query).scalar_one()
            elif incident.cleared_ms is not None:
                clear = update(incidents).where(incidents.c.id == incident.id)
                self.connection.execute(clear.values(cleared_ms=incident.cleared_ms, note=incident.note))

    def alerts_by_kind(self) -> Counter[str]:
        query = select(incidents.c.kind, func.count()).where(incidents.c.model == self.model)
        return Counter({row[0]: row[1] for row in self.connection.execute(query.group_by(incidents.c.kind))})


def _incident(row: Row[Any]) -> Incident:
    plain = {each.name: getattr(row, each.name) for each in fields(Incident) if each.name != "key"}
    return Incident(Key(row.metric, row.field, row.group_name), **plain)
