"""One model's windows, as SQL rows."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from operator import attrgetter
from typing import Any

from sqlalchemy import Connection, Row, Select, bindparam, delete, func, insert, select, update

from stream.alerts.alert_set import AlertSet
from stream.pipeline.transaction import SAMPLES, STAGES_JUDGED, Judge, WindowRecord
from stream.plan.tumbling import Window
from stream.store import blobs
from stream.store.tables import decision_chunks, windows
from stream.windows.life import Filling, Stage, WindowLife

MAX_OPEN_WINDOWS = 200_000
# What runs for every batch is built once: building a statement costs more than running it.
_MINE = windows.c.model == bindparam("model_name")
_IN_STAGE = _MINE & (windows.c.stage == bindparam("stage_name"))
_LIVES = select(*(column for column in windows.c if column.type.python_type is not bytes))
_OLDEST = _LIVES.where(_IN_STAGE).order_by(windows.c.start_ms).limit(bindparam("most"))
_LIVES_FROM = (
    _LIVES.where(_MINE & (windows.c.start_ms >= bindparam("from_ms")))
    .order_by(windows.c.start_ms)
    .limit(bindparam("most"))
)
_PAST_THE_LIMIT = select(windows.c.start_ms).where(_IN_STAGE).offset(bindparam("most")).limit(1)
_LAST_END = select(windows.c.end_ms).where(_MINE).order_by(windows.c.start_ms.desc()).limit(1)
_ALL_BUT_SAMPLES = select(*(column for column in windows.c if column.name not in SAMPLES.values())).where(
    _MINE
)
_NEWEST = _ALL_BUT_SAMPLES.order_by(windows.c.start_ms.desc()).limit(1)
_AMONG = select(windows).where(_MINE & windows.c.start_ms.in_(bindparam("starts_ms", expanding=True)))
_SAVE = update(windows).where(_MINE & (windows.c.start_ms == bindparam("window_start_ms")))
_PACKERS: dict[str, Callable[[Any], Any]] = {
    "stage": str,
    "unlabelled": int,
    "ripe_at_ms": int,
    "judgings": int,
    "summary": blobs.pack_floats,
    "sample": blobs.pack_decisions,
    "scored": blobs.pack_array,
    "verdict": blobs.pack_verdict,
    "label_verdict": blobs.pack_verdict,
}


class SqlWindows:
    """The pipeline's `Windows`, and what retention and readers need besides."""

    def __init__(self, connection: Connection, model: str, alert_set: Callable[[int], AlertSet]) -> None:
        self._db, self._model, self._alert_set = connection, model, alert_set
        self._mine = {"model_name": model}

    def oldest(self, stage: Stage, most: int | None = None) -> list[WindowLife]:
        rows = self._db.execute(_OLDEST, {**self._mine, "stage_name": stage.value, "most": most or 2**31 - 1})
        return [WindowLife(*_life(row)) for row in rows]

    def newest(self, stages: Sequence[Stage]) -> WindowRecord | None:
        return next(iter(self._records(_newest_among(*stages))), None)

    def read(self, wanted: Sequence[Window]) -> list[WindowRecord]:
        found = self._records(_AMONG, starts_ms=[window.start_ms for window in wanted])
        return sorted(found, key=attrgetter("window"))

    def between(self, from_ms: int, to_ms: int) -> list[WindowRecord]:
        query = _ALL_BUT_SAMPLES.where(windows.c.start_ms.between(from_ms, to_ms - 1))
        return self._records(query.order_by(windows.c.start_ms))

    def lives(self, from_ms: int, most: int | None) -> list[WindowLife]:
        rows = self._db.execute(_LIVES_FROM, {**self._mine, "from_ms": from_ms, "most": most or 2**31 - 1})
        return [WindowLife(*_life(row)) for row in rows]

    def mark_ripe(self, ended_by_ms: int, now_ms: int) -> None:
        has_ended = (windows.c.start_ms < ended_by_ms) & (windows.c.end_ms <= ended_by_ms)
        query = update(windows).where(_IN_STAGE, has_ended, windows.c.ripe_at_ms.is_(None))
        self._db.execute(
            query.values(ripe_at_ms=now_ms), {**self._mine, "stage_name": Stage.AWAITING_LABELS.value}
        )

    def drop_samples(self, judge: Judge, from_ms: int, to_ms: int) -> None:
        sample = windows.c[SAMPLES[judge]]
        is_past = windows.c.stage.in_([stage.value for stage in STAGES_JUDGED[judge]]) & sample.is_not(None)
        query = update(windows).where(_MINE, windows.c.start_ms.between(from_ms, to_ms - 1), is_past)
        self._db.execute(query.values({sample: None}), self._mine)

    def delete_from(self, from_ms: int) -> None:
        """Deletes the windows that start then or later, with their decisions."""
        for table in (windows, decision_chunks):
            self._db.execute(delete(table).where(table.c.model == self._model, table.c.start_ms >= from_ms))

    def delete(self, records: Sequence[WindowLife]) -> None:
        if starts_ms := [record.window.start_ms for record in records]:
            self._db.execute(delete(windows).where(_MINE, windows.c.start_ms.in_(starts_ms)), self._mine)

    def has_room(self) -> bool:
        where = {**self._mine, "stage_name": Stage.FILLING.value, "most": MAX_OPEN_WINDOWS - 1}
        return self._db.execute(_PAST_THE_LIMIT, where).first() is None

    def insert(self, records: Sequence[WindowRecord]) -> None:
        rows = [
            {"model": self._model, **record.window._asdict(), "plan_id": record.plan_id}
            | _columns(record, ["filling", *_PACKERS])
            for record in records
        ]
        if rows:
            self._db.execute(insert(windows), rows)

    def update(self, records: Sequence[WindowLife], *attributes: str) -> None:
        rows = [
            {**self._mine, "window_start_ms": record.window.start_ms} | _columns(record, attributes)
            for record in records
        ]
        if rows:
            self._db.execute(_SAVE, rows)

    def delete_before(self, time_ms: int) -> int | None:
        """Deletes the closed windows that ended by then. Returns where the newest of them ended."""
        old = _IN_STAGE & (windows.c.start_ms < time_ms) & (windows.c.end_ms <= time_ms)
        where = {**self._mine, "stage_name": Stage.CLOSED.value}
        end_ms = self._db.execute(select(func.max(windows.c.end_ms)).where(old), where).scalar()
        if end_ms is not None:
            self._db.execute(delete(windows).where(old), where)
        return end_ms

    def last_end_ms(self) -> int | None:
        """Of the newest window that holds events."""
        return self._db.execute(_LAST_END, self._mine).scalar()

    def first_start_ms(self, ends_after_ms: int) -> int | None:
        """Of the oldest window that ends after that time."""
        query = select(func.min(windows.c.start_ms)).where(_MINE, windows.c.end_ms > ends_after_ms)
        return self._db.execute(query, self._mine).scalar()

    def first_end_ms(self) -> int | None:
        """Of the oldest window that is kept."""
        return self._db.execute(_LAST_END.order_by(None).order_by(windows.c.start_ms), self._mine).scalar()

    def newest_mature(self) -> WindowRecord | None:
        """The newest that has a verdict on its labels."""
        return next(iter(self._records(_NEWEST.where(windows.c.label_verdict.is_not(None)))), None)

    def _records(self, query: Select[Any], **values: object) -> list[WindowRecord]:
        rows = self._db.execute(query, self._mine | values).all()
        layouts = {plan_id: self._alert_set(plan_id).plan.layout for plan_id in {row.plan_id for row in rows}}
        return [
            WindowRecord(
                *_life(row),
                summary=layouts[row.plan_id].padded(blobs.unpack_floats(row.summary)),
                sample=blobs.unpack_decisions(row.sample) if getattr(row, "sample", None) else None,
                scored=blobs.unpack_array(row.scored) if getattr(row, "scored", None) else None,
                verdict=row.verdict and blobs.unpack_verdict(row.verdict),
                label_verdict=row.label_verdict and blobs.unpack_verdict(row.label_verdict),
                judgings=row.judgings,
            )
            for row in rows
        ]


@cache
def _newest_among(*stages: Stage) -> Select[Any]:
    """It asks for each stage apart, which the index answers without a scan."""
    newest = select(func.max(windows.c.start_ms)).correlate(None)
    starts = [newest.where(_MINE, windows.c.stage == stage.value).scalar_subquery() for stage in stages]
    return _NEWEST.where(windows.c.start_ms.in_(starts))


def _life(row: Row[Any]) -> tuple[Window, int, Filling, Stage, int, int | None]:
    window, filling = Window(row.start_ms, row.end_ms), Filling(row.grew_to, row.grew_at_ms, row.out_of_order)
    return window, row.plan_id, filling, Stage(row.stage), row.unlabelled, row.ripe_at_ms


def _columns(record: WindowLife, attributes: Iterable[str]) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for name in attributes:
        if isinstance(value := getattr(record, name), Filling):
            columns.update(grew_to=value.events, grew_at_ms=value.grew_at_ms, out_of_order=value.out_of_order)
        else:
            columns[name] = None if value is None else _PACKERS[name](value)
    return columns
