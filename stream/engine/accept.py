"""Accepting an intended change: the incident closes, and what moved is watched from its new level."""

import numpy as np

from detectors.arrays import Floats
from stream.errors import ConfigError
from stream.monitor.calendar import Calendar, Pieces
from stream.monitor.catalogue import Key
from stream.monitor.incidents import Incident
from stream.monitor.judge import rebased
from stream.monitor.panel import Panel
from stream.monitor.wording import when
from stream.store.ledger import Ledger, Stage
from stream.windows.plan import Accepted, Plan
from stream.windows.tumbling import moment

_MOST_BEYOND_THE_BINS = 0.9


def accept(ledger: Ledger, incident: Incident, note: str) -> list[Incident]:
    """Returns the incidents that it closed: all of the field's."""
    _check(incident)
    plan_id = ledger.windows.newest_judged_plan()
    assert plan_id is not None
    since, panel = ledger.windows.judged(incident.began_ms)[-1], ledger.panel(plan_id)
    plan, on_labels = panel.plan, incident.key in panel.label_alerts
    # The window in which a change began is mostly part before and part after it.
    rows = [at for at, verdict in enumerate(since.label_verdicts) if verdict or not on_labels]
    rows = rows[1:] or rows
    pooled, keys = since.summaries[rows].sum(axis=0), _affected(panel, incident.key)
    _check_bins(plan, incident, pooled)
    earlier = [
        each.model_copy(update={"keys": [key for key in each.keys if key not in keys]})
        for each in plan.accepted
    ]
    accepted = [
        *(each for each in earlier if each.keys),
        Accepted(keys=list(keys), summary=np.nan_to_num(pooled).tolist()),
    ]
    revised = Panel(plan.but(accepted=accepted))
    pieces = Pieces([Calendar(plan).slot(since.windows[at]) for at in rows], since.summaries[rows])
    stage: Stage = "label_state" if on_labels else "decision_state"
    ledger.save_state(plan_id, stage, rebased(ledger.state(plan_id, stage), panel, revised, keys, pieces))
    ledger.revise_plan(plan_id, revised.plan)
    closed = [each for each in ledger.incidents(only_open=True) if each.key in keys]
    for each in closed:
        each.cleared_ms, each.note = since.windows[-1].end_ms, note
    ledger.save_incidents(closed)
    return closed


def _check(incident: Incident) -> None:
    if incident.cleared_ms is not None:
        raise ConfigError(
            f"incident {incident.id} cleared at {when(incident.cleared_ms)}. There is nothing to accept."
        )
    if incident.key.metric == "impact_ratio":
        raise ConfigError(
            "a breached limit cannot be accepted. If the policy changed, set alerts.min_impact_ratio."
        )
    if incident.kind == "concept":
        raise ConfigError("concept drift is not one field's. Retrain, then use `driftgauge reference set`.")


def _check_bins(plan: Plan, incident: Incident, pooled: Floats) -> None:
    bins = plan.bins.get(incident.key.field)
    if bins and bins.type == "numeric" and not incident.key.group:
        counts = plan.counts(pooled, bins.name)[:-2]
        if max(counts[0], counts[-1]) > _MOST_BEYOND_THE_BINS * counts.sum():
            raise ConfigError(
                f"{bins.name} has left the reference's range, so its bins could not see it move again. Use "
                f"`driftgauge reference set --from {moment(incident.raised_ms):%Y-%m-%dT%H:%M:%SZ}` instead."
            )


def _affected(panel: Panel, key: Key) -> list[Key]:
    if key.group or key.field not in panel.plan.bins:
        return [key]
    keys = [each for each in panel.decision_alerts if each.field == key.field and not each.group]
    return [*keys, Key("joint_drift")] if key.field in panel.plan.ranks else keys
