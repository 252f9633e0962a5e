"""Judging stored windows, oldest first, once they have closed and stopped filling."""

import logging
from collections.abc import Sequence
from itertools import groupby, takewhile

from stream.config.model import ModelConfig
from stream.monitor.incidents import IncidentLog
from stream.monitor.judge import Judge
from stream.store.ledger import Ledger
from stream.store.windows import Unjudged
from stream.windows.watermark import Partition

log = logging.getLogger(__name__)
_MOST_AT_ONCE = 2000  # keeps the transaction, and the pause in reading, short


def judge_due_windows(
    name: str, config: ModelConfig, ledger: Ledger, partitions: Sequence[Partition] | None, now_ms: int
) -> int:
    """Returns how many were judged. With no partitions, all has been read and only the clock counts."""
    reached_ms = now_ms if partitions is None else ledger.watermark_ms

    def is_due(each: Unjudged) -> bool:
        closed = reached_ms is not None and reached_ms >= each.window.end_ms + config.grace_ms
        return closed and (
            partitions is None or each.filling.has_stopped(partitions, config.grace_ms, now_ms)
        )

    if not any(map(is_due, ledger.windows.unjudged(1))):
        return 0
    due = list(takewhile(is_due, ledger.windows.unjudged(_MOST_AT_ONCE)))
    incidents = IncidentLog(ledger.incidents(only_open=True))
    for plan_id, same_plan in groupby(due, lambda each: each.plan_id):
        windows = [each.window for each in same_plan]
        judge = Judge(ledger.panel(plan_id), ledger.judge_state(plan_id))
        # A window first seen after its plan was replaced must not touch the newer plan's incidents.
        superseded = (newest := ledger.windows.newest_judged_plan()) is not None and plan_id < newest
        verdicts = judge.judge(
            windows, ledger.windows.summaries(windows), IncidentLog() if superseded else incidents
        )
        ledger.windows.save_verdicts(windows, verdicts)
        ledger.save_judge_state(plan_id, judge.state())
    raised = [incident for incident in incidents.open.values() if incident.id is None]
    cleared = [incident for incident in incidents.all if incident.id and incident.cleared_ms is not None]
    ledger.save_incidents(incidents.all)
    ledger.judged_at_ms = now_ms
    for incident in cleared:
        log.info("%s: incident %s cleared", name, incident.id)
    for incident in raised:
        log.warning("%s: incident %s, %s: %s", name, incident.id, incident.kind, incident.what)
    return len(due)
