"""One model's window rows: a summary that grows by addition, and verdicts that are written once."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, Connection, Row, bindparam, delete, func, insert, select, update

from detectors.arrays import Floats
from stream.monitor.judge import Verdict
from stream.monitor.panel import Panel
from stream.monitor.results import Stretch
from stream.store import blobs
from stream.store.tables import windows
from stream.windows.cohort import Cohort
from stream.windows.layout import EVENTS
from stream.windows.summary import Part, add_parts
from stream.windows.tumbling import Window
from stream.windows.watermark import Filling

_MINE = windows.c.model == bindparam("model_name")
_ALL_BUT_SAMPLE = select(*(column for column in windows.c if column.name != "sample")).where(_MINE)
_AMONG = select(windows).where(_MINE & windows.c.start_ms.in_(bindparam("starts_ms", expanding=True)))
_SAVE = update(windows).where(_MINE & (windows.c.start_ms == bindparam("window_start_ms")))
_LAST_END = select(windows.c.end_ms).where(_MINE).order_by(windows.c.start_ms.desc()).limit(1)
_OLDEST = (
    select(*(column for column in windows.c if column.type.python_type is not bytes))
    .where(_MINE)
    .order_by(windows.c.start_ms)
    .limit(bindparam("most"))
)
_UNJUDGED, _UNCLOSED = _OLDEST.where(~windows.c.judged), _OLDEST.where(~windows.c.labels_closed)
MAX_OPEN_WINDOWS = 200_000
_PAST_THE_LIMIT = (
    select(windows.c.start_ms).where(_MINE & ~windows.c.judged).offset(bindparam("most")).limit(1)
)
_NEWEST = _ALL_BUT_SAMPLE.order_by(windows.c.start_ms.desc()).limit(1)


class Addition(NamedTuple):
    part: Part
    plan_id: int
    out_of_order: bool


class Progress(NamedTuple):
    """How far a window has come."""

    window: Window
    plan_id: int
    filling: Filling
    judged: bool
    labels_judged: bool
    unlabelled: int
    ripe_at_ms: int | None
    """When labels last came for it after its wait was over."""


class WindowRows:
    def __init__(self, connection: Connection, model: str, panel: Callable[[int], Panel]) -> None:
        self._db = connection
        self._model = model
        self._mine = {"model_name": model}
        self._panel = panel

    def add(self, additions: Sequence[Addition], now_ms: int) -> tuple[int, list[Part]]:
        """Returns how many of the events were late, and the parts whose decisions now await labels."""
        stored = self._among([each.part.window for each in additions])
        plans = {plan_id: self._panel(plan_id).plan for plan_id in {each.plan_id for each in additions}}
        late, awaiting, new, changed = 0, [], [], {}
        for part, plan_id, out_of_order in additions:
            plan, row = plans[plan_id], stored.get(part.window.start_ms)
            if plan.config.labels_come_later:
                awaiting += [part] if part.rows and not (row and row.labels_closed) else []
            sample = None if plan.config.labels_come_later or (row and row.labels_judged) else part.rows
            if row:
                late += int(part.summary[EVENTS]) if row.judged else 0
                earlier = Part(part.window, blobs.unpack_floats(row.summary), _sample(row))
                total = add_parts(plan, earlier, part._replace(rows=sample))
                filling = _filling(row).after(int(total.summary[EVENTS]), out_of_order, now_ms)
                changed[part.window] = _content(total.summary, total.rows, filling)
            else:
                flags = {
                    "judged": False,
                    "labels_judged": False,
                    "labels_closed": not plan.labelling,
                    "unlabelled": 0,
                }
                content = _content(
                    part.summary, sample, Filling(int(part.summary[EVENTS]), now_ms, out_of_order)
                )
                new.append(
                    {"model": self._model, **part.window._asdict(), "plan_id": plan_id, **flags, **content}
                )
        if new:
            self._db.execute(insert(windows), new)
        self.save(changed)
        return late, awaiting

    def save(self, changes: Mapping[Window, Mapping[str, Any]]) -> None:
        """Each window must change the same columns."""
        if changes:
            rows = [
                {**self._mine, "window_start_ms": window.start_ms, **each} for window, each in changes.items()
            ]
            self._db.execute(_SAVE, rows)

    def save_verdicts(self, judged: Iterable[Window], verdicts: Iterable[Verdict]) -> None:
        pairs = zip(judged, map(blobs.pack_verdict, verdicts), strict=True)
        self.save({window: {"judged": True, "verdict": verdict} for window, verdict in pairs})

    def save_label_verdicts(self, judged: Iterable[Window], verdicts: Iterable[Verdict | None]) -> None:
        pairs = zip(judged, (each and blobs.pack_verdict(each) for each in verdicts), strict=True)
        self.save(
            {window: {"labels_judged": True, "label_verdict": each, "sample": None} for window, each in pairs}
        )

    def save_labels(self, each: Progress, part: Floats, sample: Cohort) -> None:
        """Replaces the labels' part of a window's summary."""
        summary = self.summaries([each.window])[0]
        summary[self._panel(each.plan_id).plan.layout.labels] = part
        packed = None if each.labels_judged else blobs.pack_cohort(sample)
        self.save({each.window: {"summary": blobs.pack_floats(summary), "sample": packed}})

    def delete_before(self, time_ms: int) -> int | None:
        """Deletes the finished windows that ended by then. Returns where the newest of them ended."""
        old = _MINE & (windows.c.start_ms < time_ms) & (windows.c.end_ms <= time_ms)
        finished = old & windows.c.judged & windows.c.labels_closed
        end_ms = self._db.execute(select(func.max(windows.c.end_ms)).where(finished), self._mine).scalar()
        if end_ms is not None:
            self._db.execute(delete(windows).where(finished), self._mine)
        return end_ms

    def with_room(self, additions: Sequence[Addition]) -> Sequence[Addition]:
        """Those that open no window past the limit."""
        if (
            not additions
            or self._db.execute(_PAST_THE_LIMIT, {**self._mine, "most": MAX_OPEN_WINDOWS - 1}).first() is None
        ):
            return additions
        stored = self._among([each.part.window for each in additions])
        return [each for each in additions if each.part.window.start_ms in stored]

    def last_end_ms(self) -> int | None:
        return self._db.execute(_LAST_END, self._mine).scalar()

    def unjudged(self, most: int) -> list[Progress]:
        """Oldest first."""
        return [_progress(row) for row in self._db.execute(_UNJUDGED, {**self._mine, "most": most})]

    def open_to_labels(self, most: int) -> list[Progress]:
        return [_progress(row) for row in self._db.execute(_UNCLOSED, {**self._mine, "most": most})]

    def summaries(self, wanted: Sequence[Window]) -> Floats:
        stored = self._among(wanted)
        return np.array([blobs.unpack_floats(stored[window.start_ms].summary) for window in wanted])

    def samples(self, wanted: Sequence[Window]) -> list[Cohort | None]:
        stored = self._among(wanted)
        return [_sample(stored[window.start_ms]) for window in wanted]

    def judged(self, from_ms: int | None = None, to_ms: int | None = None) -> list[Stretch]:
        """The judged windows that start in [from_ms, to_ms)."""
        query = _ALL_BUT_SAMPLE.where(windows.c.judged).order_by(windows.c.start_ms)
        if from_ms is not None:
            query = query.where(windows.c.start_ms >= from_ms)
        if to_ms is not None:
            query = query.where(windows.c.start_ms < to_ms)
        return list(self._stretches(self._db.execute(query, self._mine).all()))

    def history(self, plan_id: int, from_ms: int, to_ms: int) -> tuple[list[Window], Floats]:
        query = select(windows.c.start_ms, windows.c.end_ms, windows.c.summary).order_by(windows.c.start_ms)
        query = query.where(
            _MINE, windows.c.plan_id == plan_id, windows.c.start_ms.between(from_ms, to_ms - 1)
        )
        rows = self._db.execute(query, self._mine).all()
        return [Window(*row[:2]) for row in rows], np.array([blobs.unpack_floats(row[2]) for row in rows])

    def newest_judged(self) -> Stretch | None:
        return next(self._stretches(self._newest(windows.c.judged)), None)

    def newest_mature(self) -> Stretch | None:
        return next(self._stretches(self._newest(windows.c.label_verdict.is_not(None))), None)

    def newest_judged_plan(self) -> int | None:
        return next((row.plan_id for row in self._newest(windows.c.judged)), None)

    def newest_open(self) -> tuple[Panel, Floats] | None:
        rows = self._newest(~windows.c.judged)
        return (self._panel(rows[0].plan_id), blobs.unpack_floats(rows[0].summary)) if rows else None

    def labels_due_from_ms(self) -> int | None:
        rows = self._newest(windows.c.label_verdict.is_not(None)) or self._db.execute(
            _OLDEST, {**self._mine, "most": 1}
        )
        return next((row.end_ms for row in rows), None)

    def _newest(self, condition: ColumnElement[bool]) -> Sequence[Row[Any]]:
        return self._db.execute(_NEWEST.where(condition), self._mine).all()

    def _among(self, wanted: Sequence[Window]) -> dict[int, Row[Any]]:
        rows = self._db.execute(_AMONG, {**self._mine, "starts_ms": [window.start_ms for window in wanted]})
        return {row.start_ms: row for row in rows}

    def _stretches(self, rows: Sequence[Row[Any]]) -> Iterator[Stretch]:
        for plan_id, group in groupby(rows, lambda row: row.plan_id):
            same_plan = list(group)
            yield Stretch(
                self._panel(plan_id),
                [Window(row.start_ms, row.end_ms) for row in same_plan],
                np.array([blobs.unpack_floats(row.summary) for row in same_plan]),
                [blobs.unpack_verdict(row.verdict) for row in same_plan],
                [row.label_verdict and blobs.unpack_verdict(row.label_verdict) for row in same_plan],
            )


def _filling(row: Row[Any]) -> Filling:
    return Filling(row.grew_to, row.grew_at_ms, row.out_of_order)


def _progress(row: Row[Any]) -> Progress:
    window = Window(row.start_ms, row.end_ms)
    return Progress(
        window, row.plan_id, _filling(row), row.judged, row.labels_judged, row.unlabelled, row.ripe_at_ms
    )


def _sample(row: Row[Any]) -> Cohort | None:
    return blobs.unpack_cohort(row.sample) if row.sample else None


def _content(summary: Floats, sample: Cohort | None, filling: Filling) -> dict[str, Any]:
    return {
        "summary": blobs.pack_floats(summary),
        "sample": blobs.pack_cohort(sample) if sample else None,
        "grew_to": filling.events,
        "grew_at_ms": filling.grew_at_ms,
        "out_of_order": filling.out_of_order,
    }
