"""Judging stored windows, oldest first: when they stop filling, and again when their labels are in."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import groupby, takewhile

from stream.config.model import ModelConfig
from stream.monitor.incidents import IncidentLog
from stream.monitor.judge import DecisionJudge, LabelJudge
from stream.store.ledger import Ledger
from stream.store.windows import Progress
from stream.windows.tumbling import Window
from stream.windows.watermark import Partition

log = logging.getLogger(__name__)
MOST_AT_ONCE = 500  # keeps the transaction, and the pause in reading, short


def judge_due_windows(
    config: ModelConfig, ledger: Ledger, partitions: Sequence[Partition] | None, now_ms: int
) -> Window | None:
    """Returns the oldest left open. With no partitions, all has been read and only the clock counts."""
    reached_ms = now_ms if partitions is None else ledger.watermark_ms

    def is_due(each: Progress) -> bool:
        closed = reached_ms is not None and reached_ms >= each.window.end_ms + config.grace_ms
        return closed and (
            partitions is None
            or each.filling.has_stopped(each.window.end_ms, partitions, config.grace_ms, now_ms)
        )

    if (oldest := ledger.windows.unjudged(1)) and is_due(oldest[0]):
        _judge(ledger, list(takewhile(is_due, ledger.windows.unjudged(MOST_AT_ONCE))))
        ledger.judged_at_ms, oldest = now_ms, ledger.windows.unjudged(1)
    return oldest[0].window if oldest else None


def _judge(ledger: Ledger, due: Sequence[Progress]) -> None:
    for plan_id, group in groupby(due, lambda each: each.plan_id):
        same_plan, panel = list(group), ledger.panel(plan_id)
        windows, history = [each.window for each in same_plan], partial(ledger.windows.history, plan_id)
        with _incidents(ledger, plan_id) as incidents:
            judge = DecisionJudge(panel, ledger.state(plan_id, "decision_state"))
            ledger.windows.save_verdicts(
                windows, judge.judge(windows, ledger.windows.summaries(windows), incidents, history)
            )
            ledger.save_state(plan_id, "decision_state", judge.state())
        if panel.labels and not panel.plan.config.labels_come_later:
            judge_labels(ledger, same_plan)
            ledger.windows.save({window: {"labels_closed": True} for window in windows})


def judge_labels(ledger: Ledger, mature: Sequence[Progress]) -> None:
    for plan_id, same_plan in groupby(mature, lambda each: each.plan_id):
        windows, panel = [each.window for each in same_plan], ledger.panel(plan_id)
        summaries, samples = ledger.windows.summaries(windows), ledger.windows.samples(windows)
        with _incidents(ledger, plan_id) as incidents:
            judge = LabelJudge(panel, ledger.state(plan_id, "label_state"))
            ledger.windows.save_label_verdicts(
                windows,
                judge.judge(windows, summaries, samples, incidents, partial(ledger.windows.history, plan_id)),
            )
            ledger.save_state(plan_id, "label_state", judge.state())
        if judge.panel is not panel:
            ledger.revise_plan(plan_id, judge.panel.plan)


@contextmanager
def _incidents(ledger: Ledger, plan_id: int) -> Iterator[IncidentLog]:
    """Saves what happens to incidents. Once a newer plan has judged, an older one's windows raise none."""
    if plan_id < (ledger.windows.newest_judged_plan() or 0):
        yield IncidentLog()
        return
    incidents = IncidentLog(ledger.incidents(only_open=True))
    yield incidents
    raised = [incident for incident in incidents.open.values() if incident.id is None]
    cleared = [incident for incident in incidents.all if incident.id and incident.cleared_ms is not None]
    ledger.save_incidents(incidents.all)
    for incident in cleared:
        log.info("%s: incident %s cleared", ledger.model, incident.id)
    for incident in raised:
        log.warning("%s: incident %s, %s: %s", ledger.model, incident.id, incident.kind, incident.what)
