"""Judging windows, oldest first: when they have stopped filling, and again when their labels are in."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import groupby, takewhile
from operator import attrgetter

import numpy as np

from detectors.arrays import Floats
from stream.alerts.incidents import IncidentLog
from stream.alerts.judge import DecisionJudge, LabelJudge
from stream.pipeline.transaction import ModelTransaction, WindowRecord
from stream.plan.tumbling import Window
from stream.windows.life import JUDGED, Horizon, Stage, Step, WindowLife


def judge_complete_windows(transaction: ModelTransaction, horizon: Horizon) -> tuple[int, WindowLife | None]:
    """As many as suit one transaction. Returns how many that was, and the oldest that is still filling."""

    def is_complete(life: WindowLife) -> bool:
        return horizon.is_complete(life.window, life.filling)

    windows, complete = transaction.windows, []
    if (oldest := windows.oldest(Stage.FILLING, 1)) and is_complete(oldest[0]):
        complete = list(takewhile(is_complete, windows.oldest(Stage.FILLING, transaction.windows_at_once)))
        for plan_id, records in _by_plan(transaction, complete):
            _judge_decisions(transaction, plan_id, records)
        oldest = windows.oldest(Stage.FILLING, 1)
    return len(complete), next(iter(oldest), None)


def judge_labels(transaction: ModelTransaction, mature: Sequence[WindowLife]) -> list[WindowRecord]:
    """Returns the windows as they now are."""
    judged = []
    for plan_id, records in _by_plan(transaction, mature):
        _judge_labels(transaction, plan_id, records)
        transaction.windows.update(records, "stage", "label_verdict", "sample")
        judged += records
    return judged


def _judge_decisions(transaction: ModelTransaction, plan_id: int, records: list[WindowRecord]) -> None:
    alert_set = transaction.alert_set(plan_id)
    judge = DecisionJudge(alert_set, transaction.state(plan_id, "decision_state"))
    with _incident_log(transaction, plan_id) as incidents:
        verdicts = judge.judge(*_columns(records), incidents, partial(_history, transaction, plan_id))
    transaction.save_state(plan_id, "decision_state", judge.state())
    for record, verdict in zip(records, verdicts, strict=True):
        record.verdict = verdict
        record.take(Step.JUDGED)
    if alert_set.plan.config.labels_come_later:
        transaction.windows.update(records, "stage", "verdict")
        return
    if alert_set.labels:
        _judge_labels(transaction, plan_id, records)
    for record in records:
        record.take(Step.WAIT_OVER if alert_set.labels else Step.NO_LABELS)
    transaction.windows.update(records, "stage", "verdict", "label_verdict", "sample")


def _judge_labels(transaction: ModelTransaction, plan_id: int, records: list[WindowRecord]) -> None:
    alert_set, samples = transaction.alert_set(plan_id), [record.sample for record in records]
    judge = LabelJudge(alert_set, transaction.state(plan_id, "label_state"))
    with _incident_log(transaction, plan_id) as incidents:
        history = partial(_history, transaction, plan_id)
        verdicts = judge.judge(*_columns(records), samples, incidents, history)
    transaction.save_state(plan_id, "label_state", judge.state())
    if judge.alert_set is not alert_set:
        transaction.revise_plan(plan_id, judge.alert_set.plan)
    for record, verdict in zip(records, verdicts, strict=True):
        record.label_verdict, record.sample = verdict, None
        record.take(Step.LABELS_JUDGED)


def _by_plan(
    transaction: ModelTransaction, lives: Sequence[WindowLife]
) -> Iterator[tuple[int, list[WindowRecord]]]:
    for plan_id, same_plan in groupby(lives, attrgetter("plan_id")):
        yield plan_id, transaction.windows.read([life.window for life in same_plan])


def _columns(records: Sequence[WindowRecord]) -> tuple[list[Window], Floats]:
    return [record.window for record in records], np.array([record.summary for record in records])


def _history(
    transaction: ModelTransaction, plan_id: int, from_ms: int, to_ms: int
) -> tuple[list[Window], Floats]:
    records = transaction.windows.between(from_ms, to_ms)
    return _columns([record for record in records if record.plan_id == plan_id])


@contextmanager
def _incident_log(transaction: ModelTransaction, plan_id: int) -> Iterator[IncidentLog]:
    """Saves what happens to incidents. Once a newer plan has judged, an older one's windows raise none."""
    newest = transaction.windows.newest(JUDGED)
    is_superseded = newest is not None and plan_id < newest.plan_id
    incidents = IncidentLog([] if is_superseded else transaction.incidents(only_open=True))
    yield incidents
    if not is_superseded:
        transaction.save_incidents(incidents.all)
