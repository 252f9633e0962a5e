"""A model's stored windows as columns, kept between requests.

One read fetches a bounded number of windows, newest first, and only those of columns that have changed.
"""

from itertools import groupby

from stream.alerts.incidents import Incident
from stream.outputs.page.columns import MOST_PLANS, PAGE_CELLS, Columns, cuts
from stream.outputs.page.detail import detail
from stream.outputs.page.periods import Json
from stream.pipeline.transaction import judged_windows
from stream.plan.plan import Plan
from stream.store.database import Store
from stream.store.marks import Mark, newest_marks

MOST_WINDOWS = 10_000
STILL_READING = "Older windows are still being read."
_NUMBERS_A_READ = 8_000_000
_NUMBERS_A_ROW = 2000
"""What fetching a row costs, however short its summary."""
Marks = tuple[Mark, ...]


class History:
    """Reads one model's detail for the live page, and keeps the columns that it has fetched."""

    def __init__(self, store: Store, name: str) -> None:
        self._store, self._name = store, name
        self._columns: dict[int, tuple[Marks, Columns]] = {}
        """By the start of the first window, with the marks that it was read at."""
        self._shown: tuple[list[Mark], list[Incident]] | None = None

    def read(self) -> Json | None:
        """The model's detail, or None if nothing has changed since the last read."""
        marks = newest_marks(self._store, self._name, MOST_WINDOWS)
        by_plan = [tuple(same_plan) for _, same_plan in groupby(marks, lambda mark: mark.plan_id)]
        drawn = {same_plan[0].plan_id: same_plan for same_plan in by_plan[-MOST_PLANS:]}
        with self._store.read(self._name) as transaction:
            incidents = transaction.incidents()
            alert_sets = {plan_id: transaction.alert_set(plan_id) for plan_id in drawn}
        if (marks, incidents) == self._shown:
            return None
        cells = PAGE_CELLS // max(len(drawn), 1)
        wanted = [cut for plan_id in drawn for cut in _cut(alert_sets[plan_id].plan, drawn[plan_id], cells)]
        is_complete = self._fetch(wanted)
        held = [self._columns[cut[0].start_ms] for cut in wanted if cut[0].start_ms in self._columns]
        plans = [
            Columns.joined([columns for _, columns in same_plan], alert_sets[plan_id])
            for plan_id, same_plan in groupby(held, lambda column: column[0][0].plan_id)
        ]
        notes = [] if is_complete else [STILL_READING]
        if len(marks) == MOST_WINDOWS or len(by_plan) > MOST_PLANS:
            notes.append(
                "Only the newest windows are drawn. For any period, run driftgauge history -o page.html."
            )
        self._shown = (marks, incidents) if is_complete else None
        return detail(plans, incidents, cells, notes)

    def _fetch(self, wanted: list[Marks]) -> bool:
        """Returns whether every column is now up to date."""
        known, self._columns, left, is_complete = self._columns, {}, _NUMBERS_A_READ, True
        for marks in reversed(wanted):
            start_ms = marks[0].start_ms
            held = known.get(start_ms)
            if held and held[0] == marks:
                self._columns[start_ms] = held
            elif left > 0:
                with self._store.read(self._name) as transaction:
                    records = transaction.windows.between(start_ms, marks[-1].start_ms + 1)
                    by_plan = judged_windows(transaction, records)
                for judged in by_plan[-1:]:  # none if they were deleted meanwhile
                    self._columns[start_ms] = marks, Columns.single(judged)
                    left -= judged.summaries.size + _NUMBERS_A_ROW * len(marks)
            else:
                is_complete = False
                if held and len(held[0]) == len(marks):  # a little old is better than a hole
                    self._columns[start_ms] = held
        return is_complete


def _cut(plan: Plan, marks: Marks, cells: int) -> list[Marks]:
    return [marks[part] for part in cuts(plan, [mark.start_ms for mark in marks], cells)]
