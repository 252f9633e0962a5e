"""Accepting an intended change: the incident closes, and what moved is watched from its new level."""

from detectors.arrays import Floats
from stream.alerts.alert_set import AlertSet
from stream.alerts.calendar import Calendar, Pieces
from stream.alerts.incidents import Incident
from stream.alerts.judge import rebased
from stream.errors import ConfigError
from stream.metrics.keys import Key
from stream.moments import moment
from stream.pipeline.transaction import Judge, ModelTransaction, findings_in
from stream.plan.fields.base import VALUES
from stream.plan.plan import Accepted, Plan, storable
from stream.windows.life import JUDGED
from stream.wording import when

_MOST_BEYOND_THE_BINS = 0.9


def accept(transaction: ModelTransaction, incident: Incident, note: str) -> list[Incident]:
    """Returns the incidents that it closed: all of the field's."""
    _check(incident)
    since = findings_in(transaction, incident.began_ms).by_plan[-1]
    newest = transaction.windows.newest(JUDGED)
    assert newest
    plan_id, alert_set = newest.plan_id, since.alert_set
    plan, on_labels = alert_set.plan, incident.key in alert_set.label_alerts
    # The window in which a change began is mostly part before and part after it.
    rows = [at for at, verdict in enumerate(since.label_verdicts) if verdict or not on_labels]
    rows = rows[1:] or rows
    pooled, keys = since.summaries[rows].sum(axis=0), _affected(alert_set, incident.key)
    _check_bins(plan, incident, pooled)
    accepted = [
        Accepted(keys=others, summary=earlier.summary)
        for earlier in plan.accepted
        if (others := [key for key in earlier.keys if key not in keys])
    ]
    accepted.append(Accepted(keys=list(keys), summary=storable(pooled)))
    revised = AlertSet(plan.replace(accepted=accepted))
    pieces = Pieces([Calendar(plan).slot(since.windows[at]) for at in rows], since.summaries[rows])
    judge: Judge = "label_state" if on_labels else "decision_state"
    state = rebased(transaction.state(plan_id, judge), alert_set, revised, keys, pieces)
    transaction.save_state(plan_id, judge, state)
    transaction.revise_plan(plan_id, revised.plan)
    closed = [other for other in transaction.incidents(only_open=True) if other.key in keys]
    for other in closed:
        other.cleared_ms, other.note = since.windows[-1].end_ms, note
    transaction.save_incidents(closed)
    return closed


def _check(incident: Incident) -> None:
    if incident.cleared_ms is not None:
        cleared = when(incident.cleared_ms)
        raise ConfigError(f"incident {incident.id} cleared at {cleared}. There is nothing to accept.")
    if incident.key.metric == "impact_ratio":
        raise ConfigError(
            "a breached limit cannot be accepted. If the policy changed, set alerts.min_impact_ratio."
        )
    if incident.kind == "concept":
        raise ConfigError("concept drift is not one field's. Retrain, then use `driftgauge reference set`.")


def _check_bins(plan: Plan, incident: Incident, pooled: Floats) -> None:
    if (field := plan.by_name.get(incident.key.field)) and not incident.key.group:
        counts = plan.counts(pooled, field.name)[VALUES]
        if counts[field.far_codes].max(initial=0) > _MOST_BEYOND_THE_BINS * counts.sum():
            raise ConfigError(
                f"{field.name} has left the reference's range, so its bins could not see it move again. Use "
                f"`driftgauge reference set --from {moment(incident.raised_ms):%Y-%m-%dT%H:%M:%SZ}` instead."
            )


def _affected(alert_set: AlertSet, key: Key) -> list[Key]:
    if key.group or key.field not in alert_set.plan.by_name:
        return [key]
    keys = [other for other in alert_set.decision_alerts if other.field == key.field and not other.group]
    return [*keys, Key("joint_drift")] if key.field in alert_set.plan.ranks else keys
