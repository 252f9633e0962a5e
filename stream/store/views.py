"""What readers want of the store, each taken in one transaction."""

from collections.abc import Mapping

from stream.config.model import ModelConfig
from stream.monitor.results import Findings
from stream.monitor.status import Snapshot
from stream.store.database import Store


def snapshots(store: Store, models: Mapping[str, ModelConfig]) -> dict[str, Snapshot]:
    """Of each model that has been run."""
    return {name: found for name, config in models.items() if (found := _snapshot(store, name, config))}


def _snapshot(store: Store, name: str, config: ModelConfig) -> Snapshot | None:
    with store.read(name) as ledger:
        if ledger.plan_id is None:
            return None
        watermark_ms = ledger.watermark_ms
        return Snapshot(
            config=config,
            panel=ledger.panel(ledger.plan_id),
            newest=ledger.windows.newest_judged(),
            mature=ledger.windows.newest_mature() if config.has_labels else None,
            labels_due_from_ms=ledger.windows.labels_due_from_ms() if config.has_labels else None,
            unmatched_labels=ledger.pending.unmatched() if config.labels_come_later else 0,
            label_partitions=list(ledger.partitions((config.labels and config.labels.topic) or "").values()),
            open_window=ledger.windows.newest_open(),
            incidents=ledger.incidents(only_open=True),
            alerts=ledger.alerts_by_kind(),
            tally=ledger.tally,
            partitions=list(ledger.partitions(config.topic or "").values()),
            judged_at_ms=ledger.judged_at_ms,
            read_at_ms=ledger.read_at_ms,
            has_closed_windows=watermark_ms is not None
            and any(
                each.window.end_ms + config.grace_ms <= watermark_ms for each in ledger.windows.unjudged(1)
            ),
        )


def findings(store: Store, name: str, from_ms: int | None = None, to_ms: int | None = None) -> Findings:
    """The judged windows that start in [from_ms, to_ms), and the incidents that were open in that time."""
    with store.read(name) as ledger:
        incidents = [
            incident
            for incident in ledger.incidents()
            if (to_ms is None or incident.began_ms < to_ms)
            and (from_ms is None or incident.cleared_ms is None or incident.cleared_ms > from_ms)
        ]
        return Findings(ledger.windows.judged(from_ms, to_ms), incidents, ledger.tally)
