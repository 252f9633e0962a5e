"""One model's rows, within one transaction."""

import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from itertools import takewhile
from operator import attrgetter
from typing import Any, NamedTuple
from uuid import uuid4

from pydantic import TypeAdapter
from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from detectors.budgeted import State
from stream.alerts.alert_set import AlertSet
from stream.alerts.changes import Change, News, changes_of, news_of
from stream.alerts.incidents import Incident
from stream.alerts.records import ChangeRecord
from stream.alerts.standing import Standing
from stream.events.tally import Tally
from stream.events.times import EARLIEST_MS
from stream.pipeline.fold import Fold
from stream.pipeline.training import Trained
from stream.pipeline.transaction import JUDGES, Judge
from stream.plan.plan import Plan
from stream.store import blobs
from stream.store.checkpoints import SqlCheckpoints
from stream.store.incidents import from_row, to_row
from stream.store.pending import SqlPending
from stream.store.tables import incidents, models, outbox, partitions, plans
from stream.store.waiting import SqlWaiting
from stream.store.windows import SqlWindows
from stream.windows.life import JUDGED
from stream.windows.watermark import Partition

AlertSetCache = dict[int, tuple[int, AlertSet]]
"""By plan id, with its revision, so that each is parsed once."""

_FEWEST_NOT_STRAY = 5
_STRAY_SHARE = 0.01  # of the newest judged window's events
_TALLY = TypeAdapter(Tally)
# What runs for every batch is built once: building a statement costs more than running it.
_OF_PLAN = plans.c.id == bindparam("plan_id")
_REVISION = select(plans.c.revision).where(_OF_PLAN)
_STATES = {judge: select(plans.c[judge]).where(_OF_PLAN) for judge in JUDGES}
_SAVE_PLAN = update(plans).where(_OF_PLAN)
_INCIDENTS = select(incidents).where(incidents.c.model == bindparam("model_name")).order_by(incidents.c.id)
_OPEN_INCIDENTS = _INCIDENTS.where(incidents.c.cleared_ms.is_(None))
_STANDING_INCIDENTS = _INCIDENTS.where(
    incidents.c.cleared_ms.is_(None)
    | (incidents.c.cleared_ms > bindparam("settled_to_ms"))
    & ~incidents.c.is_withdrawn
    & (incidents.c.note == "")
)
_MODEL = select(models).where(models.c.name == bindparam("model_name"))
_SAVE_MODEL = update(models).where(models.c.name == bindparam("model_name"))
_OPEN_CHANGES = (
    select(incidents.c.change_id)
    .where(incidents.c.model == bindparam("model_name"), incidents.c.cleared_ms.is_(None))
    .distinct()
)
_OF_OPEN_CHANGES = select(incidents).where(incidents.c.change_id.in_(_OPEN_CHANGES.correlate(None)))
_OF_TOPIC = (partitions.c.model == bindparam("model_name")) & (partitions.c.topic == bindparam("topic_name"))
_PROGRESS = [partitions.c[own.name] for own in fields(Partition)]
_PARTITIONS = select(partitions.c.number, *_PROGRESS).where(_OF_TOPIC)
_SAVE_PARTITION = update(partitions).where(_OF_TOPIC & (partitions.c.number == bindparam("partition_number")))


class PlanSpan(NamedTuple):
    """A plan holds for events from `starts_ms` until a newer plan's."""

    id: int
    starts_ms: int
    alert_set: AlertSet


@dataclass
class Reprocessing:
    """Records that are read a second time count only from some event time on, and not in the tally."""

    from_ms: int
    counted_to: dict[str, dict[int, int]]
    """By topic and partition, the offset that had been reached."""


@dataclass
class _Notes(Standing):
    folds: dict[Judge, Fold] = field(default_factory=lambda: {judge: Fold() for judge in JUDGES})
    reprocessing: Reprocessing | None = None


_NOTES = TypeAdapter(_Notes)


class SqlTransaction:
    """The pipeline's `ModelTransaction`. The attributes are the model's own row, which `save` writes back."""

    windows_at_once: int | None = 500  # keeps the transaction, and the pause in reading, short

    def __init__(self, connection: Connection, model: str, alert_sets: AlertSetCache) -> None:
        self.connection = connection
        self.model = model
        self._alert_sets = alert_sets
        self._revisions: dict[int, int] = {}
        row = connection.execute(_MODEL, {"model_name": model}).first()
        self.exists = row is not None
        self.plan_id: int | None = row.plan_id if row else None
        self.watermark_ms: int | None = row.watermark_ms if row else None
        self.deleted_to_ms: int | None = row.deleted_to_ms if row else None
        self.tally = _TALLY.validate_json(row.tally) if row else Tally()
        self.added_at_ms: int = row.added_at_ms if row else 0
        self.judged_at_ms: int = row.judged_at_ms if row else 0
        self.read_at_ms: int = row.read_at_ms if row else 0
        self.standing = _NOTES.validate_json(row.standing if row else "{}")
        self.folds = self.standing.folds
        self.checkpoints = SqlCheckpoints(connection, model)
        self.windows = SqlWindows(connection, model, self.alert_set)
        self.pending = SqlPending(connection, model)
        self.waiting = SqlWaiting(connection, model)
        self._read: dict[int | None, Incident] = {}
        self._changes_before: dict[int, Change] | None = None
        self._new_ids: set[int] = set()
        self.news: list[tuple[News, Change]] = []
        """What it has done to changes, once it is saved."""

    def save(self) -> None:
        """Writes news of changes to the outbox, and the model's row, once `added_at_ms` is set."""
        if self._changes_before is not None:
            self._post_news(self._changes_before)
        values = {
            "plan_id": self.plan_id,
            "watermark_ms": self.watermark_ms,
            "deleted_to_ms": self.deleted_to_ms,
            "tally": _TALLY.dump_json(self.tally).decode(),
            "added_at_ms": self.added_at_ms,
            "judged_at_ms": self.judged_at_ms,
            "read_at_ms": self.read_at_ms,
            "standing": _NOTES.dump_json(self.standing).decode(),
        }
        if self.exists:
            self.connection.execute(_SAVE_MODEL, {"model_name": self.model, **values})
        elif self.added_at_ms:
            self.connection.execute(insert(models).values(name=self.model, **values))

    def alert_set(self, plan_id: int) -> AlertSet:
        if plan_id not in self._revisions:
            self._revisions[plan_id] = self.connection.execute(_REVISION, {"plan_id": plan_id}).scalar_one()
        revision, kept = self._revisions[plan_id], self._alert_sets.get(plan_id)
        if not kept or kept[0] != revision:
            text = self.connection.execute(select(plans.c.plan).where(plans.c.id == plan_id)).scalar_one()
            kept = self._alert_sets[plan_id] = revision, AlertSet(Plan.model_validate_json(text))
        return kept[1]

    def trained(self) -> Trained | None:
        """The newest plan, with its judges as they now stand."""
        if self.plan_id is None:
            return None
        return Trained(self.alert_set(self.plan_id), *(self.state(self.plan_id, judge) for judge in JUDGES))

    def plans(self) -> list[PlanSpan]:
        """Newest first."""
        query = select(plans.c.id, plans.c.starts_ms).where(plans.c.model == self.model)
        rows = self.connection.execute(query.order_by(plans.c.id.desc())).all()
        return [PlanSpan(row.id, row.starts_ms, self.alert_set(row.id)) for row in rows]

    def add_plan(self, trained: Trained, starts_ms: int | None = None) -> None:
        """By default it starts after the newest window that holds events, strays from the future aside."""
        self._note_changes()
        if starts_ms is None:
            self._discard_strays()
            starts_ms = self.windows.last_end_ms()
        row: dict[str, Any] = {
            "model": self.model,
            "starts_ms": EARLIEST_MS if starts_ms is None else starts_ms,
            **_plan_columns(trained.alert_set.plan),
            "decision_state": blobs.pack_compressed(trained.decision_state),
            "label_state": blobs.pack_compressed(trained.label_state),
        }
        self.plan_id = plan_id = self.connection.execute(
            insert(plans).values(row).returning(plans.c.id)
        ).scalar_one()
        self._alert_sets[plan_id] = row["revision"], trained.alert_set

    def revise_plan(self, plan_id: int, plan: Plan) -> None:
        self._note_changes()
        self.connection.execute(_SAVE_PLAN, {"plan_id": plan_id, **_plan_columns(plan)})
        self._revisions.pop(plan_id, None)

    def state(self, plan_id: int, judge: Judge) -> State:
        return blobs.unpack_compressed(
            self.connection.execute(_STATES[judge], {"plan_id": plan_id}).scalar_one()
        )

    def save_state(self, plan_id: int, judge: Judge, state: State) -> None:
        self.connection.execute(_SAVE_PLAN, {"plan_id": plan_id, judge: blobs.pack_compressed(state)})

    def partitions(self, topic: str) -> dict[int, Partition]:
        """The model's progress through the topic, by partition number."""
        rows = self.connection.execute(_PARTITIONS, {"model_name": self.model, "topic_name": topic})
        return {number: Partition(*rest) for number, *rest in rows}

    def all_partitions(self, topics: Iterable[str]) -> list[Partition]:
        """Of those topics together."""
        return [partition for topic in topics for partition in self.partitions(topic).values()]

    def add_partitions(self, topic: str, numbers: Iterable[int], topic_id: str | None) -> None:
        """Adds those that have no row yet, with no offset."""
        if new := set(numbers) - set(self.partitions(topic)):
            row = {"model": self.model, "topic": topic, "topic_id": topic_id}
            self.connection.execute(insert(partitions), [{**row, "number": number} for number in new])

    def forget_partitions(self, topic: str) -> None:
        """Deletes the model's progress through the topic."""
        where = {"model_name": self.model, "topic_name": topic}
        self.connection.execute(delete(partitions).where(_OF_TOPIC), where)
        if self.standing.reprocessing:
            self.standing.reprocessing.counted_to.pop(topic, None)

    def save_partitions(self, topic: str, changed: Mapping[int, Partition]) -> None:
        """Writes the progress of partitions that have a row already."""
        if changed:
            where = {"model_name": self.model, "topic_name": topic}
            rows = [{**where, "partition_number": number, **vars(changed[number])} for number in changed]
            self.connection.execute(_SAVE_PARTITION, rows)

    def incidents(self, only_open: bool = False) -> list[Incident]:
        rows = self.connection.execute(
            _OPEN_INCIDENTS if only_open else _INCIDENTS, {"model_name": self.model}
        )
        found = [from_row(row) for row in rows]
        self._read |= {incident.id: replace(incident) for incident in found}
        return found

    def incidents_to_group(self) -> list[Incident]:
        if self._new_ids:
            return self.incidents()
        return [*map(from_row, self.connection.execute(_OF_OPEN_CHANGES, {"model_name": self.model}))]

    def standing_incidents(self) -> list[Incident]:
        """The open ones, and those that were cleared only by windows which still lack their late events."""
        settled_to_ms = self.folds["decision_state"].settled_to_ms(self.read_at_ms)
        where = {"model_name": self.model, "settled_to_ms": settled_to_ms}
        rows = self.connection.execute(_STANDING_INCIDENTS, where)
        return [*{own.key: replace(own, cleared_ms=None) for own in map(from_row, rows)}.values()]

    def save_incidents(self, changed: Iterable[Incident]) -> None:
        for incident in changed:
            if self._read.get(incident.id) == incident:
                continue
            before = self._note_changes()
            if incident.id is None:
                query = insert(incidents).values(model=self.model, **to_row(incident))
                incident.id = self.connection.execute(query.returning(incidents.c.id)).scalar_one()
                self._new_ids.add(incident.id)
            else:
                if incident.change_id and incident.change_id not in before.keys() | self._new_ids:
                    before |= self.changes([incident.change_id])
                query_of_old = update(incidents).where(incidents.c.id == incident.id)
                self.connection.execute(query_of_old.values(to_row(incident)))
            self._read[incident.id] = replace(incident)

    def changes(self, ids: Collection[int | None], standing: Iterable[Incident] = ()) -> dict[int, Change]:
        """By id, the most pressing first. Those in `standing` take the place of the stored incidents."""
        if not ids or self.plan_id is None:
            return {}
        rows = self.connection.execute(select(incidents).where(incidents.c.change_id.in_(ids)))
        members = {own.id: own for own in (*map(from_row, rows), *standing)}
        severities = self.alert_set(self.plan_id).plan.config.alerts.severity
        return {change.id: change for change in changes_of(members.values(), severities)}

    def all_changes(self) -> list[Change]:
        """The most pressing first."""
        severities = self.alert_set(self.plan_id).plan.config.alerts.severity if self.plan_id else {}
        return changes_of(self.shown_incidents(), severities)

    def shown_incidents(self, only_open: bool = False) -> list[Incident]:
        """For readers, to whom an incident is open for as long as it stands."""
        standing = {own.id: own for own in self.standing_incidents()}
        return [*standing.values()] if only_open else [standing.get(own.id, own) for own in self.incidents()]

    def unpublished(self) -> int:
        """How much news of the model is still in the outbox."""
        return self.connection.execute(select(func.count()).where(outbox.c.model == self.model)).scalar_one()

    def _note_changes(self) -> dict[int, Change]:
        """Called before anything that could alter a change, as a new severity in the config does."""
        if self._changes_before is None:
            self._changes_before = self.changes(
                self.connection.scalars(_OPEN_CHANGES, {"model_name": self.model}).all()
            )
        return self._changes_before

    def _post_news(self, before: Mapping[int, Change]) -> None:
        for change in sorted(self.changes({*before, *self._new_ids}).values(), key=attrgetter("raised_ms")):
            for news in news_of(before.get(change.id), change):
                self.news.append((news, change))
                row = {"model": self.model, "event_id": str(uuid4()), "news": news}
                record = ChangeRecord.of(self.model, change).model_dump_json()
                self.connection.execute(insert(outbox).values(**row, change=record))

    def alerts_by_kind(self) -> Counter[str]:
        """How many incidents of each kind were ever raised."""
        query = select(incidents.c.kind, func.count()).where(incidents.c.model == self.model)
        return Counter({row[0]: row[1] for row in self.connection.execute(query.group_by(incidents.c.kind))})

    def _discard_strays(self) -> None:
        """One event dated tomorrow would else hold a new plan back for a day."""
        judged = self.windows.newest(JUDGED)
        fewest = max(_FEWEST_NOT_STRAY, _STRAY_SHARE * judged.filling.events if judged else 0)
        future = reversed(self.windows.lives(self.read_at_ms + 1, None) if self.read_at_ms else [])
        if strays := list(takewhile(lambda life: life.filling.events < fewest, future)):
            self.windows.delete_from(strays[-1].window.start_ms)
            self.tally.discarded += sum(life.filling.events for life in strays)


def _plan_columns(plan: Plan) -> dict[str, object]:
    """The revision follows the text, since one that was counted up could be rolled back and used again."""
    text = plan.model_dump_json(by_alias=True)
    return {"plan": text, "revision": zlib.crc32(text.encode()) >> 1}
