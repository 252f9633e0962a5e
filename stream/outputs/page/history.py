"""A model's stored windows as pieces, kept between requests.

One read fetches a bounded number of windows, newest first, and only those of pieces that have changed.
"""

from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby

import numpy as np

from stream.alerts.alert_set import AlertSet
from stream.alerts.findings import JudgedWindows
from stream.outputs.page.changes import listed, periods_of
from stream.outputs.page.detail import detail
from stream.outputs.page.outline import MOST_PLANS, PAGE_CELLS, Outline, as_piece, end_to_end
from stream.outputs.page.periods import Json, Periods
from stream.pipeline.transaction import judged_windows
from stream.plan.tumbling import Window
from stream.store.database import Store
from stream.store.marks import Mark, newest_marks

MOST_WINDOWS = 10_000
STILL_READING = "Older windows are still being read."
_MOST_ASKED = 8
_NUMBERS_A_READ = 8_000_000
_NUMBERS_A_ROW = 2000
"""What fetching a row costs, however short its summary."""
Marks = tuple[Mark, ...]


class History:
    """Reads one model's detail for the live page, and keeps the pieces that it has fetched."""

    def __init__(self, store: Store, name: str) -> None:
        self._store, self._name = store, name
        self._pieces: dict[Marks, JudgedWindows] = {}
        self._asked: deque[Window] = deque(maxlen=_MOST_ASKED)
        self._shown: object = None
        self._numbers_left = 0

    def offer(self, periods: Iterable[Window]) -> None:
        """Later reads hold those periods too, until other viewers have asked for many more."""
        self._asked.extend(period for period in periods if period not in self._asked)

    def read(self) -> Json | None:
        """The model's detail, or None if nothing has changed since the last read."""
        marks, asked = newest_marks(self._store, self._name, MOST_WINDOWS), list(self._asked)
        by_plan = [tuple(same_plan) for _, same_plan in groupby(marks, lambda mark: mark.plan_id)]
        with self._store.read(self._name) as transaction:
            changes = transaction.all_changes()
            drawn = [(transaction.alert_set(own[0].plan_id), own) for own in by_plan[-MOST_PLANS:]]
        if (marks, changes, asked) == self._shown:
            return None
        cells, known = PAGE_CELLS // max(len(drawn), 1), self._pieces
        wanted = [*asked, *periods_of(listed(changes, cells))]
        self._pieces, self._numbers_left = {}, _NUMBERS_A_READ
        plans = [self._periods(*own, wanted, cells, known) for own in reversed(drawn)][::-1]
        is_complete = sum(len(own.outline.windows) for own in plans if own) == sum(
            len(own) for _, own in drawn
        )
        notes = [] if is_complete else [STILL_READING]
        if len(marks) == MOST_WINDOWS or len(by_plan) > MOST_PLANS:
            notes.append(
                "Only the latest windows are drawn. For any period, run driftgauge history -o page.html."
            )
        self._shown = (marks, changes, asked) if is_complete else None
        return detail(list(filter(None, plans)), changes, notes)

    def _periods(
        self,
        alert_set: AlertSet,
        marks: Marks,
        wanted: list[Window],
        cells: int,
        known: dict[Marks, JudgedWindows],
    ) -> Periods | None:
        """Of as many of the newest windows as could be read."""
        windows = [Window(mark.start_ms, mark.end_ms) for mark in marks]
        events, is_mature = np.array([(mark.grew_to, mark.is_mature) for mark in marks], float).T
        outline = Outline(alert_set.plan, windows, events, is_mature > 0, wanted, cells)
        pieces = [self._piece(marks[piece], known) for piece in reversed(outline.pieces)][::-1]
        if unread := [piece.stop for piece, judged in zip(outline.pieces, pieces, strict=True) if not judged]:
            newest = marks[unread[-1] :]
            self._numbers_left = _NUMBERS_A_READ * (
                len(newest) > 0
            )  # these are cut anew, in their own columns
            return self._periods(alert_set, newest, wanted, cells, self._pieces) if newest else None
        # Some pieces may have been read before their plan gained its labels.
        return Periods(outline, replace(end_to_end(list(filter(None, pieces))), alert_set=alert_set))

    def _piece(self, marks: Marks, known: dict[Marks, JudgedWindows]) -> JudgedWindows | None:
        if marks in known:
            self._pieces[marks] = known[marks]
        elif self._numbers_left > 0:
            with self._store.read(self._name) as transaction:
                by_plan = judged_windows(
                    transaction, transaction.windows.between(marks[0].start_ms, marks[-1].end_ms)
                )
            for judged in by_plan[-1:]:  # none if they were deleted meanwhile
                self._pieces[marks] = as_piece(judged)
                self._numbers_left -= judged.summaries.size + _NUMBERS_A_ROW * len(marks)
        return self._pieces.get(marks)
