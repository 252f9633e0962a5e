"""Accepting an intended change: the incident closes, and what moved is watched from its new level."""

from collections.abc import Collection, Iterable

from stream.alerts.alert_set import AlertSet
from stream.alerts.findings import JudgedWindows
from stream.alerts.incidents import Incident
from stream.alerts.judge import rebased
from stream.errors import ConfigError
from stream.metrics.keys import JOINT, SCORING, Key
from stream.moments import END_OF_TIME_MS
from stream.pipeline.editing import without_keys
from stream.pipeline.judging import restart_fold
from stream.pipeline.transaction import Judge, ModelTransaction, judged_windows
from stream.plan.fields.base import VALUES
from stream.plan.plan import Accepted, storable
from stream.plan.tumbling import Window
from stream.windows.life import JUDGED
from stream.wording import when

_MOST_BEYOND_THE_BINS = 0.9


def accept(transaction: ModelTransaction, incident: Incident, note: str) -> list[Incident]:
    """Returns the incidents that it closed: all of the field's. Ask `has_left_its_range` first."""
    plan_id, since, rows = _since(transaction, incident)
    alert_set = since.alert_set
    keys = affected(alert_set, incident.key, transaction.incidents(only_open=True))
    plan, summary = alert_set.plan, storable(since.summaries[rows].sum(axis=0))
    revised = AlertSet(
        plan.replace(
            accepted=[
                *without_keys(plan.accepted, keys),
                Accepted(keys=[key[:3] for key in keys], summary=summary),
            ]
        )
    )
    judge: Judge = "label_state" if incident.key in alert_set.label_alerts else "decision_state"
    transaction.save_state(plan_id, judge, rebased(transaction.state(plan_id, judge), revised, keys))
    transaction.revise_plan(plan_id, revised.plan)
    return close_accepted(transaction, judge, keys, note)


def judging_plan_id(transaction: ModelTransaction, incident: Incident) -> int:
    """The plan that `accept` revises. After an edit it is not the newest, until that has judged the alert."""
    return _since(transaction, incident)[0]


def has_left_its_range(transaction: ModelTransaction, incident: Incident) -> Window | None:
    """The period since the change, if nearly all of it lies beyond the field's bins."""
    _, since, rows = _since(transaction, incident)
    plan = since.alert_set.plan
    if (field := plan.by_name.get(incident.key.field)) and not incident.key.group:
        counts = plan.counts(since.summaries[rows].sum(axis=0), field.name)[VALUES]
        if counts[field.far_codes].max(initial=0) > _MOST_BEYOND_THE_BINS * counts.sum():
            return Window(since.windows[rows[0]].start_ms, since.windows[rows[-1]].end_ms)
    return None


def close_accepted(
    transaction: ModelTransaction, judge: Judge, keys: Collection[Key], note: str
) -> list[Incident]:
    """Closes those alerts' incidents for good: no late event has the windows before judged again."""
    newest = transaction.windows.newest(JUDGED)
    assert newest
    closed = [incident for incident in transaction.incidents(only_open=True) if incident.key in keys]
    for incident in closed:
        incident.cleared_ms, incident.note = newest.window.end_ms, note
    transaction.save_incidents(closed)
    if plan_id := transaction.folds[judge].plan_id:
        restart_fold(transaction, judge, plan_id)
    return closed


def _since(transaction: ModelTransaction, incident: Incident) -> tuple[int, JudgedWindows, list[int]]:
    """The newest plan that has judged the alert, its windows since the change, and those to learn from."""
    _check(incident)
    records = transaction.windows.between(incident.began_ms, END_OF_TIME_MS)
    on_labels = any(incident.key in record.label_verdict.keys for record in records if record.label_verdict)
    records = [record for record in records if (record.label_verdict if on_labels else record.verdict)]
    since = judged_windows(transaction, records)[-1]
    # The window in which a change began is mostly part before and part after it.
    return records[-1].plan_id, since, list(range(len(since.windows)))[len(since.windows) > 1 :]


def _check(incident: Incident) -> None:
    if incident.cleared_ms is not None:
        cleared = when(incident.cleared_ms)
        raise ConfigError(f"incident {incident.id} cleared at {cleared}. There is nothing to accept.")
    if incident.key.metric == "impact_ratio":
        raise ConfigError(
            "a breached limit cannot be accepted. If the policy changed, set alerts.min_impact_ratio."
        )
    if incident.kind == "limit":
        raise ConfigError("a breached limit cannot be accepted. If the policy changed, edit limits.")
    if incident.kind == "concept":
        raise ConfigError("concept drift is not one field's. Retrain, then use `driftgauge reference set`.")


def affected(alert_set: AlertSet, key: Key, still_open: Iterable[Incident]) -> list[Key]:
    """The alerts that start afresh when that one is accepted."""
    plan, keys = alert_set.plan, [key]
    if not key.group and key.field in plan.by_name:
        keys = [
            other
            for other in alert_set.decision_alerts
            if other.field == key.field and not other.group and not other.is_limit
        ]
        paired = {*plan.ranks, *(name for pair in plan.rare_pairs for name in pair.fields)}
        keys += [JOINT] * (key.field in paired)
    elif key != JOINT:
        return keys
    # New inputs leave other residuals. But a new model that is alerting must not be accepted unseen.
    is_quiet = SCORING in alert_set.decision_alerts and all(own.key != SCORING for own in still_open)
    return keys + [SCORING] * is_quiet
