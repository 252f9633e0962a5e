"""One model's window rows: a summary that grows by addition, and a verdict that is written once."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, Row, bindparam, insert, select, update

from detectors.arrays import Floats
from stream.monitor.judge import Verdict
from stream.monitor.panel import Panel
from stream.monitor.results import Stretch
from stream.store import blobs
from stream.store.tables import windows
from stream.windows.plan import EVENTS
from stream.windows.tumbling import Window
from stream.windows.watermark import Filling

_MINE = windows.c.model == bindparam("model_name")
_AMONG = select(windows).where(_MINE & windows.c.start_ms.in_(bindparam("starts_ms", expanding=True)))
_SAVE = update(windows).where(_MINE & (windows.c.start_ms == bindparam("window_start_ms")))
_LAST_END = select(windows.c.end_ms).where(_MINE).order_by(windows.c.start_ms.desc()).limit(1)
_UNJUDGED = (
    select(*(column for column in windows.c if column.name not in ("summary", "verdict")))
    .where(_MINE & ~windows.c.judged)
    .order_by(windows.c.start_ms)
    .limit(bindparam("most"))
)


class Addition(NamedTuple):
    window: Window
    plan_id: int
    summary: Floats
    out_of_order: bool


class Unjudged(NamedTuple):
    window: Window
    plan_id: int
    filling: Filling


class WindowRows:
    def __init__(self, connection: Connection, model: str, panel: Callable[[int], Panel]) -> None:
        self._db = connection
        self._mine = {"model_name": model}
        self._panel = panel

    def add(self, additions: Sequence[Addition], now_ms: int) -> int:
        """Returns how many of the events were late: their window had been judged."""
        stored = self._among([each.window for each in additions])
        late, new, changed = 0, [], []
        for window, plan_id, summary, out_of_order in additions:
            if row := stored.get(window.start_ms):
                late += int(summary[EVENTS]) if row.judged else 0
                with np.errstate(over="ignore", invalid="ignore"):
                    summary = summary + blobs.unpack_floats(row.summary)
                filling = _filling(row).after(int(summary[EVENTS]), out_of_order, now_ms)
                changed.append(
                    {**self._mine, "window_start_ms": window.start_ms, **_content(summary, filling)}
                )
            else:
                filling = Filling(int(summary[EVENTS]), now_ms, out_of_order)
                identity = {"model": self._mine["model_name"], **window._asdict(), "plan_id": plan_id}
                new.append({**identity, "judged": False, **_content(summary, filling)})
        if new:
            self._db.execute(insert(windows), new)
        if changed:
            self._db.execute(_SAVE, changed)
        return late

    def last_end_ms(self) -> int | None:
        return self._db.execute(_LAST_END, self._mine).scalar()

    def unjudged(self, most: int) -> list[Unjudged]:
        """Oldest first."""
        rows = self._db.execute(_UNJUDGED, {**self._mine, "most": most})
        return [Unjudged(Window(row.start_ms, row.end_ms), row.plan_id, _filling(row)) for row in rows]

    def summaries(self, wanted: Sequence[Window]) -> Floats:
        stored = self._among(wanted)
        return np.array([blobs.unpack_floats(stored[window.start_ms].summary) for window in wanted])

    def save_verdicts(self, judged: Sequence[Window], verdicts: Sequence[Verdict]) -> None:
        rows = [
            {
                **self._mine,
                "window_start_ms": window.start_ms,
                "judged": True,
                "verdict": blobs.pack_verdict(verdict),
            }
            for window, verdict in zip(judged, verdicts, strict=True)
        ]
        self._db.execute(_SAVE, rows)

    def judged(self, from_ms: int | None = None, to_ms: int | None = None) -> list[Stretch]:
        """The judged windows that start in [from_ms, to_ms)."""
        query = select(windows).where(_MINE & windows.c.judged).order_by(windows.c.start_ms)
        if from_ms is not None:
            query = query.where(windows.c.start_ms >= from_ms)
        if to_ms is not None:
            query = query.where(windows.c.start_ms < to_ms)
        return list(self._stretches(self._db.execute(query, self._mine).all()))

    def newest_judged(self) -> Stretch | None:
        return next(self._stretches(self._newest(judged=True)), None)

    def newest_judged_plan(self) -> int | None:
        return next((row.plan_id for row in self._newest(judged=True)), None)

    def newest_open(self) -> tuple[Panel, Floats] | None:
        rows = self._newest(judged=False)
        return (self._panel(rows[0].plan_id), blobs.unpack_floats(rows[0].summary)) if rows else None

    def _newest(self, judged: bool) -> Sequence[Row[Any]]:
        query = (
            select(windows).where(_MINE & (windows.c.judged == judged)).order_by(windows.c.start_ms.desc())
        )
        return self._db.execute(query.limit(1), self._mine).all()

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
            )


def _filling(row: Row[Any]) -> Filling:
    return Filling(row.grew_to, row.grew_at_ms, row.out_of_order)


def _content(summary: Floats, filling: Filling) -> dict[str, Any]:
    return {
        "summary": blobs.pack_floats(summary),
        "grew_to": filling.events,
        "grew_at_ms": filling.grew_at_ms,
        "out_of_order": filling.out_of_order,
    }
