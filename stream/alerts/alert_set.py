"""All that can alert under a plan, with the model's false-alert budget shared among it."""

from collections.abc import Callable

import numpy as np

from stream.alerts.channel_bank import ChannelBank
from stream.metrics import rates
from stream.metrics.catalogue import decision_watches, label_watches, summariser_for
from stream.metrics.keys import Key, Kind
from stream.metrics.watch import Watch
from stream.plan.plan import Plan


class AlertSet:
    """A window is judged twice: on its decisions when it closes, and on its labels when they have come."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.summariser = plan, summariser_for(plan)
        on_decisions, on_labels = _as_accepted(plan, decision_watches), _as_accepted(plan, label_watches)
        limits = [
            Key("impact_ratio", attribute.name, group)
            for attribute in plan.attributes
            for at, group in enumerate(attribute.groups)
            if at != attribute.baseline
        ]
        self.decision_alerts: dict[Key, Kind] = {watch.key: watch.kind for watch in on_decisions}
        self.decision_alerts |= dict.fromkeys(limits, "fairness")
        self.label_alerts: dict[Key, Kind] = {watch.key: watch.kind for watch in on_labels}
        self.decision_keys, self.label_keys = tuple(self.decision_alerts), tuple(self.label_alerts)
        budget = plan.config.alerts.false_alerts_per_1000_windows / 1000
        weight = len(limits) + sum(watch.weight for watch in (*on_decisions, *on_labels))
        self.false_alerts_each = budget / weight
        self.decisions = ChannelBank(on_decisions, self.false_alerts_each)
        self.labels = ChannelBank(on_labels, self.false_alerts_each) if on_labels else None


def _as_accepted(plan: Plan, watches_for: Callable[[Plan], list[Watch]]) -> list[Watch]:
    """A watch on a part that the reference lacks has no baseline, and waits for the next reference."""
    watches = {watch.key: watch for watch in watches_for(plan) if not np.isnan(watch.reference.mean).any()}
    for accepted in plan.accepted:
        pinned = [
            attribute.model_copy(update={"baseline": rates.baseline_of(plan, attribute)})
            for attribute in plan.attributes
        ]
        newer = watches_for(plan.replace(reference_summary=accepted.summary, attributes=pinned))
        watches |= {
            watch.key: watch for watch in newer if watch.key in accepted.keys and watch.key in watches
        }
    return list(watches.values())
