"""Adding what was admitted to a model's windows, and to what awaits the join."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import numpy as np

from stream.pipeline.intake import Admitted
from stream.pipeline.transaction import JUDGES, ModelTransaction, WindowRecord
from stream.plan.layout import EVENTS
from stream.plan.plan import Plan
from stream.windows.decision_rows import DecisionRows
from stream.windows.life import JUDGED, OPEN_TO_LABELS, Filling, Stage
from stream.windows.outcomes import sample_of
from stream.windows.scored_rows import merged
from stream.windows.summary import WindowSummary

_WINDOWS_PER_STATEMENT = 500  # under SQLite's oldest limit on parameters


class Addition(NamedTuple):
    """What a batch adds to one window."""

    summary: WindowSummary
    plan_id: int
    is_out_of_order: bool = False


def add_summaries(transaction: ModelTransaction, additions: Iterable[Addition], now_ms: int) -> None:
    """Every event is counted in the tally, as an event or as refused."""
    remaining, tally = iter(additions), transaction.tally
    while some := list(islice(remaining, _WINDOWS_PER_STATEMENT)):
        windows = [addition.summary.window for addition in some]
        stored = {record.window.start_ms: record for record in transaction.windows.read(windows)}
        plan_ids = {addition.plan_id for addition in some}
        plans = {plan_id: transaction.alert_set(plan_id).plan for plan_id in plan_ids}
        has_room = transaction.windows.has_room()
        new: dict[int, WindowRecord] = {}
        for addition in some:
            window, events = addition.summary.window, int(addition.summary.summary[EVENTS])
            is_deleted = transaction.deleted_to_ms is not None and window.end_ms <= transaction.deleted_to_ms
            # Skipped events alone move no watermark, so a model with no events would pile up their windows.
            if not events and (
                is_deleted or not has_room or not (tally.events or transaction.windows_at_once is None)
            ):
                continue
            if is_deleted:
                tally.refused["deleted_window"] += events
            elif window.start_ms not in stored and not has_room:
                tally.refused["too_many_windows"] += events
            else:
                plan, record = (
                    plans[addition.plan_id],
                    stored.get(window.start_ms) or new.get(window.start_ms),
                )
                if not record:
                    filling, nothing = Filling(0, now_ms, False), np.zeros(plan.layout.size)
                    record = new[window.start_ms] = WindowRecord(
                        window, addition.plan_id, filling, summary=nothing
                    )
                _add(transaction, plan, record, addition, now_ms)
        transaction.windows.insert([*new.values()])
        transaction.windows.update(list(stored.values()), "summary", "sample", "scored", "filling")


def add_rest(transaction: ModelTransaction, admitted: Admitted) -> None:
    """Adds the labels, and counts what was dropped."""
    if admitted.labels:
        transaction.pending.add_labels(admitted.labels)
        transaction.tally.labels += len(admitted.events)
    transaction.tally.count_dropped(admitted.dropped)
    transaction.tally.unsegmented += admitted.unsegmented


def _add(
    transaction: ModelTransaction, plan: Plan, record: WindowRecord, addition: Addition, now_ms: int
) -> None:
    window, summary, rows, scored = addition.summary
    transaction.tally.events += int(summary[EVENTS])
    with np.errstate(over="ignore", invalid="ignore"):
        record.summary = record.summary + plan.layout.padded(summary)
    before = record.filling.events
    record.filling = record.filling.after(int(record.summary[EVENTS]), addition.is_out_of_order, now_ms)
    on_decisions, on_labels = (transaction.folds[judge] for judge in JUDGES)
    if record.stage in JUDGED:
        has_grown = record.filling.events > before
        transaction.tally.late += int(summary[EVENTS])
        transaction.tally.judged_again += int(summary[EVENTS]) * on_decisions.note_change(
            record, now_ms, has_grown
        )
        if plan.labelling and not plan.config.labels_come_later:
            on_labels.note_change(record, now_ms, has_grown)
    if scored is not None and (record.stage is Stage.FILLING or on_decisions.needs(record)):
        record.scored = merged(plan, record.scored, scored)
    if rows and plan.config.labels_come_later:
        if record.stage in OPEN_TO_LABELS:
            transaction.pending.add_decisions(window.start_ms, rows)
    elif rows and (record.stage is Stage.FILLING or on_labels.needs(record)):
        record.sample = sample_of(plan, DecisionRows.stack([record.sample, rows])) if record.sample else rows
