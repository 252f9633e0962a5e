"""What readers want of the store, each taken in one transaction."""

from collections.abc import Mapping

from stream.alerts.findings import Findings, JudgedWindows
from stream.alerts.standing import Standing
from stream.alerts.status import Snapshot, Unplanned
from stream.config.model import ModelConfig
from stream.pipeline.transaction import WindowRecord, findings_in, judged_windows
from stream.store.database import Store
from stream.store.transaction import SqlTransaction
from stream.windows.life import JUDGED, Horizon, Stage

_CLOCK_SKEW_MS = 300_000
_WINDOWS_AHEAD = 50
_NOT_STORED = (
    "the store has no such model: it is new, or was renamed or deleted. "
    "Bring the config up to date, and send the service SIGHUP."
)


def snapshots(store: Store, models: Mapping[str, ModelConfig]) -> dict[str, Snapshot | Unplanned]:
    """Of each of the models."""
    return {name: _snapshot(store, name, config) for name, config in models.items()}


def _snapshot(store: Store, name: str, config: ModelConfig) -> Snapshot | Unplanned:
    with store.read(name) as transaction:
        if not transaction.exists:
            return Unplanned(config, Standing(failure=_NOT_STORED), 0)
        if transaction.plan_id is None:
            return Unplanned(config, transaction.standing, transaction.added_at_ms)
        alert_set = transaction.alert_set(transaction.plan_id)
        windows = transaction.windows
        mature = windows.newest_mature() if config.has_labels else None
        filling, horizon = windows.newest([Stage.FILLING]), Horizon(transaction.watermark_ms, config.grace_ms)
        due_from_ms = None
        if config.has_labels:
            due_from_ms = mature.window.end_ms if mature else windows.first_end_ms()
        label_topic = (config.labels and config.labels.topic) or ""
        oldest = windows.oldest(Stage.FILLING, 1)
        ahead = windows.lives(transaction.read_at_ms + max(config.grace_ms, _CLOCK_SKEW_MS), _WINDOWS_AHEAD)
        standing = transaction.standing_incidents()
        changes = transaction.changes({incident.change_id for incident in standing}, standing).values()
        return Snapshot(
            config=config,
            alert_set=alert_set,
            newest=_judged(transaction, windows.newest(JUDGED)),
            mature=_judged(transaction, mature),
            labels_due_from_ms=due_from_ms,
            unmatched_labels=transaction.pending.unmatched() if config.labels_come_later else 0,
            waiting_calls=sum(own.calls for own in transaction.waiting.chunks()) if config.payload else 0,
            label_partitions=list(transaction.partitions(label_topic).values()),
            open_window=(transaction.alert_set(filling.plan_id), filling.summary) if filling else None,
            incidents=standing,
            changes=[change for change in changes if change.cleared_ms is None],
            unpublished=transaction.unpublished(),
            alerts=transaction.alerts_by_kind(),
            tally=transaction.tally,
            partitions=transaction.all_partitions(config.topics),
            judged_at_ms=transaction.judged_at_ms,
            read_at_ms=transaction.read_at_ms,
            has_closed_windows=any(horizon.has_passed(life.window) for life in oldest),
            standing=transaction.standing,
            events_ahead=max((life.filling.events for life in ahead), default=0),
        )


def _judged(transaction: SqlTransaction, record: WindowRecord | None) -> JudgedWindows | None:
    return judged_windows(transaction, [record])[0] if record else None


def findings(store: Store, name: str, from_ms: int | None = None, to_ms: int | None = None) -> Findings:
    """The judged windows that start in [from_ms, to_ms), and the incidents that were open in that time."""
    with store.read(name) as transaction:
        return findings_in(transaction, from_ms, to_ms)
