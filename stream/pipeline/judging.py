"""Judging windows, oldest first: when they are complete, when their labels are in, when they change."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, product, takewhile
from operator import attrgetter

import numpy as np

from detectors.arrays import Floats
from detectors.budgeted import State
from stream.alerts.blame import assign_blame, mark_recodings
from stream.alerts.continuing import continued
from stream.alerts.grouping import group, outlasted_faults
from stream.alerts.incidents import Incident, IncidentLog, reconciled
from stream.alerts.judge import DecisionJudge, LabelJudge
from stream.alerts.verdict import Verdict
from stream.config.values import WEEK_MS
from stream.moments import END_OF_TIME_MS
from stream.pipeline.fold import CHECKPOINT_EVERY_WINDOWS, REACH_MS, Fold, Pass
from stream.pipeline.transaction import SAMPLES, STAGES_JUDGED, Judge, ModelTransaction, WindowRecord
from stream.plan.layout import EVENTS, Sum
from stream.plan.tumbling import Window
from stream.windows.life import Horizon, Stage, Step, WindowLife

_VERDICTS = {"decision_state": "verdict", "label_state": "label_verdict"}


def judge_complete_windows(transaction: ModelTransaction, horizon: Horizon) -> tuple[int, WindowLife | None]:
    """As many as suit one transaction. Returns how many that was, and the oldest that is still filling."""

    def is_complete(life: WindowLife) -> bool:
        return horizon.is_complete(life.window, life.filling)

    windows, complete = transaction.windows, []
    if (oldest := windows.oldest(Stage.FILLING, 1)) and is_complete(oldest[0]):
        complete = list(takewhile(is_complete, windows.oldest(Stage.FILLING, transaction.windows_at_once)))
        for plan_id, records in _by_plan(transaction, complete):
            transaction.windows.delete(
                [record for record in records if not record.summary[EVENTS]]
            )  # all skipped
            if records := [record for record in records if record.summary[EVENTS]]:
                _judge_decisions(transaction, plan_id, records, horizon.now_ms)
        oldest = windows.oldest(Stage.FILLING, 1)
        _update_changes(transaction)
    return len(complete), next(iter(oldest), None)


def judge_labels(
    transaction: ModelTransaction, mature: Sequence[WindowLife], now_ms: int
) -> list[WindowRecord]:
    """Returns the windows as they now are."""
    judged = []
    for plan_id, records in _by_plan(transaction, mature):
        _judge(transaction, "label_state", plan_id, records, now_ms)
        for record in records:
            record.take(Step.LABELS_JUDGED)
        transaction.windows.update(records, "stage", "label_verdict", "sample")
        judged += records
    if judged:
        _update_changes(transaction)
    return judged


def judge_again(transaction: ModelTransaction, judge: Judge, now_ms: int) -> None:
    """One step from a checkpoint towards the newest judged window. Only the last changes incidents."""
    fold, checkpoints = transaction.folds[judge], transaction.checkpoints
    assert fold.plan_id is not None
    if not fold.under_way:
        _begin_pass(transaction, judge)
    assert fold.under_way
    plan = transaction.alert_set(fold.plan_id).plan
    start_ms, most = checkpoints.starts(judge)[-1], transaction.windows_at_once
    lives = [
        life for life in transaction.windows.lives(start_ms, most) if life.window.start_ms < fold.judged_to_ms
    ]
    # What has changed is likely to change again, so a checkpoint is left just before it.
    unchanged = [life for life in lives if life.window.start_ms < fold.under_way.changed_from_ms]
    if len(unchanged) >= CHECKPOINT_EVERY_WINDOWS:
        lives, most = unchanged, len(unchanged)
    records = [
        record
        for record in transaction.windows.read(
            [life.window for life in lives if life.plan_id == fold.plan_id]
        )
        if record.stage in STAGES_JUDGED[judge] or record.label_verdict
        if judge == "decision_state"
        or record.sample
        or not plan.label_sum(record.summary, Sum.ROWS)
        or record.label_verdict
    ]
    state, incidents = checkpoints.load(judge, start_ms), IncidentLog(fold.under_way.incidents)
    were_told = [_told_to_labels(record) for record in records]
    state = _run(transaction, judge, fold.plan_id, state, records, incidents) if records else state
    for record, was_told in zip(records, were_told, strict=True):
        if _told_to_labels(record) != was_told:
            transaction.folds["label_state"].note_change(record, now_ms)
        record.judgings += 1
    transaction.windows.update(records, _VERDICTS[judge], "judgings")
    fold.under_way.incidents, fold.under_way.windows = incidents.all, fold.under_way.windows + len(lives)
    if len(lives) == most:
        checkpoints.save(judge, lives[-1].window.end_ms, state)
        return
    transaction.save_state(fold.plan_id, judge, state)
    if not _is_superseded(transaction, fold.plan_id):
        stored = _incidents_since(transaction, judge, fold.under_way.since_ms)
        transaction.save_incidents(reconciled(stored, incidents.all))
        _update_changes(transaction)
    fold.windows_since_checkpoint = len(lives)
    fold.end_pass(now_ms)
    _thin_checkpoints(transaction, judge)


def settle_fold(transaction: ModelTransaction, judge: Judge, now_ms: int) -> None:
    """Judges again at once all that is waiting for it, which a restart of the fold would forget."""
    while transaction.folds[judge].work_at_ms is not None:
        judge_again(transaction, judge, now_ms)


def restart_fold(
    transaction: ModelTransaction, judge: Judge, plan_id: int, judged_to_ms: int | None = None
) -> None:
    """From the judge's present state. What it has judged so far then stands, whatever comes late."""
    plan, earlier = transaction.alert_set(plan_id).plan, transaction.folds[judge]
    fold = transaction.folds[judge] = Fold(
        plan_id, earlier.judged_to_ms if judged_to_ms is None else judged_to_ms
    )
    fold.reach_ms = max(REACH_MS, 2 * plan.config.window_size.nominal_ms + WEEK_MS // 2)
    transaction.checkpoints.keep_only(judge, ())
    # A baseline that is learnt from the stream is learnt once, so its windows are not judged again.
    if judge == "decision_state" or plan.has_label_baseline:
        transaction.checkpoints.save(judge, fold.judged_to_ms, transaction.state(plan_id, judge))
        fold.oldest_checkpoint_ms = fold.judged_to_ms
    if earlier.oldest_checkpoint_ms is not None:
        transaction.windows.drop_samples(judge, earlier.oldest_checkpoint_ms, fold.judged_to_ms)


def forget_before(transaction: ModelTransaction, deleted_to_ms: int | None) -> None:
    """Drops the checkpoints that would need windows which retention has deleted."""
    for judge, fold in list(transaction.folds.items()):
        if (
            deleted_to_ms
            and fold.plan_id
            and fold.oldest_checkpoint_ms is not None
            and fold.oldest_checkpoint_ms < deleted_to_ms
        ):
            kept = [
                start_ms for start_ms in transaction.checkpoints.starts(judge) if start_ms >= deleted_to_ms
            ]
            if kept:
                _keep_checkpoints(transaction, judge, kept)
            else:
                restart_fold(transaction, judge, fold.plan_id)


def _judge_decisions(
    transaction: ModelTransaction, plan_id: int, records: list[WindowRecord], now_ms: int
) -> None:
    plan = transaction.alert_set(plan_id).plan
    _judge(transaction, "decision_state", plan_id, records, now_ms)
    steps = [Step.JUDGED]
    if plan.labelling and not plan.config.labels_come_later:
        _judge(transaction, "label_state", plan_id, records, now_ms)
        steps += [Step.LABELS_JUDGED, Step.WAIT_OVER]
    elif not plan.labelling:
        steps += [Step.NO_LABELS]
    for record, step in product(records, steps):
        record.take(step)
    of_labels = ("label_verdict", "sample") if Step.LABELS_JUDGED in steps else ()
    transaction.windows.update(records, "stage", "verdict", "scored", *of_labels)


def _judge(
    transaction: ModelTransaction, judge: Judge, plan_id: int, records: list[WindowRecord], now_ms: int
) -> None:
    """Gives the records their verdicts. One that lies among windows judged before waits for the next pass."""
    if plan_id > (transaction.folds[judge].plan_id or 0):
        settle_fold(transaction, judge, now_ms)
        _enter_plan(transaction, judge, plan_id)
    fold, alert_set, ahead = transaction.folds[judge], transaction.alert_set(plan_id), []
    for record in records:
        if fold.note_change(record, now_ms):
            record.verdict = record.verdict or Verdict.unmeasured(alert_set.decision_keys)
        elif getattr(record, _VERDICTS[judge]):
            continue
        elif _precedes_an_incident(transaction, judge, record):
            if not record.verdict:
                record.verdict = Verdict.unmeasured(alert_set.decision_keys)
                transaction.tally.late += int(record.summary[EVENTS])
        else:
            ahead.append(record)
    if ahead:
        is_own, state = plan_id == fold.plan_id, transaction.state(plan_id, judge)
        if (
            is_own
            and fold.oldest_checkpoint_ms is not None
            and fold.windows_since_checkpoint >= CHECKPOINT_EVERY_WINDOWS
            and not fold.under_way
        ):
            transaction.checkpoints.save(judge, fold.judged_to_ms, state)
            fold.windows_since_checkpoint = 0
            _thin_checkpoints(transaction, judge)
        can_alert = is_own and not _is_superseded(transaction, plan_id)
        incidents = IncidentLog(transaction.incidents(only_open=True) if can_alert else ())
        transaction.save_state(plan_id, judge, _run(transaction, judge, plan_id, state, ahead, incidents))
        transaction.save_incidents(incidents.all if can_alert else ())
        if is_own:
            fold.judged_to_ms = max(fold.judged_to_ms, ahead[-1].window.end_ms)
            fold.windows_since_checkpoint += len(ahead)
            if transaction.alert_set(plan_id) is not alert_set:
                restart_fold(transaction, judge, plan_id)
    for record in records:
        if not transaction.folds[judge].needs(record):
            setattr(record, SAMPLES[judge], None)


def _precedes_an_incident(transaction: ModelTransaction, judge: Judge, life: WindowLife) -> bool:
    """Whether the window, judged out of its turn, could clear an incident that was raised after it."""
    fold = transaction.folds[judge]
    if life.plan_id != fold.plan_id or life.window.start_ms >= fold.judged_to_ms:
        return False
    still_open = _incidents_since(transaction, judge, END_OF_TIME_MS)
    return any(incident.raised_ms > life.window.end_ms for incident in still_open)


def _update_changes(transaction: ModelTransaction) -> None:
    """After both judges have spoken, so that a cause and its effects are grouped in the order of time."""
    fold = transaction.folds["decision_state"]
    if fold.plan_id and (incidents := transaction.incidents_to_group()):
        window_ms = transaction.alert_set(fold.plan_id).plan.config.window_size.nominal_ms
        transaction.save_incidents(group(incidents, window_ms))
        transaction.save_incidents(outlasted_faults(incidents, fold.judged_to_ms, window_ms))


def _run(
    transaction: ModelTransaction,
    judge: Judge,
    plan_id: int,
    state: State,
    records: list[WindowRecord],
    incidents: IncidentLog,
) -> State:
    def history(from_ms: int, to_ms: int) -> tuple[list[Window], Floats]:
        return _columns(
            [record for record in transaction.windows.between(from_ms, to_ms) if record.plan_id == plan_id]
        )

    alert_set, known = transaction.alert_set(plan_id), len(incidents.all)
    judging: DecisionJudge | LabelJudge
    if judge == "decision_state":
        judging = DecisionJudge(alert_set, state)
        for record, verdict in zip(
            records, judging.judge(*_columns(records), incidents, history), strict=True
        ):
            record.verdict = verdict
    else:
        judging, samples = LabelJudge(alert_set, state), [record.sample for record in records]
        verdicts = [record.verdict for record in records]
        for record, found in zip(
            records, judging.judge(*_columns(records), samples, verdicts, incidents, history), strict=True
        ):
            record.label_verdict = found
        if judging.alert_set is not alert_set:
            alert_set = judging.alert_set
            transaction.revise_plan(plan_id, alert_set.plan)
    # Labels may come long after the scored rows are gone.
    scored = {record.window.end_ms: record.scored for record in records if judge == "decision_state"}
    for raised_ms, same_time in groupby(incidents.all[known:], attrgetter("raised_ms")):
        together = list(same_time)
        periods = {ms: history(ms, raised_ms)[1].sum(axis=0) for ms in {own.began_ms for own in together}}
        assign_blame(alert_set.plan, together, periods, scored.get(raised_ms))
    broken = [record for record in records if record.verdict and record.verdict.is_broken]
    if broken and judge == "decision_state":
        mark_recodings(alert_set.plan, incidents.all, *_columns(broken))
    return judging.state()


def _enter_plan(transaction: ModelTransaction, judge: Judge, plan_id: int) -> None:
    """After an edit of the config, the judge carries on from the last window of the plan before."""
    last = transaction.windows.newest(STAGES_JUDGED[judge])
    if (
        last
        and last.plan_id < plan_id
        and _lineage(transaction, last.plan_id) == _lineage(transaction, plan_id)
    ):
        old, new = (
            (transaction.alert_set(own), transaction.state(own, judge)) for own in (last.plan_id, plan_id)
        )
        transaction.save_state(plan_id, judge, continued(*old, *new, on_labels=judge == "label_state"))
    restart_fold(transaction, judge, plan_id, last.window.end_ms if last else -END_OF_TIME_MS)


def _begin_pass(transaction: ModelTransaction, judge: Judge) -> None:
    fold, starts_ms = transaction.folds[judge], transaction.checkpoints.starts(judge)
    assert fold.stale_from_ms is not None
    kept = starts_ms[: max(bisect_right(starts_ms, fold.stale_from_ms), 1)]
    transaction.checkpoints.keep_only(judge, kept)
    open_then = [
        replace(incident, cleared_ms=None)
        for incident in _incidents_since(transaction, judge, kept[-1])
        if incident.raised_ms <= kept[-1]
    ]
    fold.under_way, fold.stale_from_ms = Pass(kept[-1], fold.stale_from_ms, open_then), None


def _incidents_since(transaction: ModelTransaction, judge: Judge, time_ms: int) -> list[Incident]:
    """The judge's own, that had not cleared by then."""
    alert_set = transaction.alert_set(transaction.folds[judge].plan_id or 0)
    keys = alert_set.decision_alerts if judge == "decision_state" else alert_set.label_alerts
    unaccepted = (own for own in transaction.incidents() if not own.note)
    return [own for own in unaccepted if own.key in keys and own.outlasts(time_ms)]


def _thin_checkpoints(transaction: ModelTransaction, judge: Judge) -> None:
    kept = transaction.folds[judge].worth_keeping(transaction.checkpoints.starts(judge))
    _keep_checkpoints(transaction, judge, kept)


def _keep_checkpoints(transaction: ModelTransaction, judge: Judge, kept: Sequence[int]) -> None:
    """Windows before the oldest will not be judged again, so their samples go too."""
    fold = transaction.folds[judge]
    transaction.checkpoints.keep_only(judge, kept)
    if fold.oldest_checkpoint_ms is not None and fold.oldest_checkpoint_ms < kept[0]:
        transaction.windows.drop_samples(judge, fold.oldest_checkpoint_ms, kept[0])
    fold.oldest_checkpoint_ms = kept[0]


def _is_superseded(transaction: ModelTransaction, plan_id: int) -> bool:
    """Once a newer reference has judged, an older one's windows raise no incident."""
    newest_id = transaction.folds["decision_state"].plan_id or plan_id
    return newest_id > plan_id and _lineage(transaction, newest_id) != _lineage(transaction, plan_id)


def _lineage(transaction: ModelTransaction, plan_id: int) -> int:
    return transaction.alert_set(plan_id).plan.edit_of or plan_id


def _told_to_labels(record: WindowRecord) -> object:
    """What the judging of its labels takes from its verdict."""
    return record.verdict and (
        record.verdict.is_broken,
        record.verdict.is_restless,
        record.verdict.is_as_expected,
    )


def _by_plan(
    transaction: ModelTransaction, lives: Sequence[WindowLife]
) -> Iterator[tuple[int, list[WindowRecord]]]:
    for plan_id, same_plan in groupby(lives, attrgetter("plan_id")):
        yield plan_id, transaction.windows.read([life.window for life in same_plan])


def _columns(records: Sequence[WindowRecord]) -> tuple[list[Window], Floats]:
    return [record.window for record in records], np.array([record.summary for record in records])
