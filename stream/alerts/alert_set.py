"""All that can alert under a plan, with the model's false-alert budget shared among it."""

from collections.abc import Callable

import numpy as np

from stream.alerts.channel_bank import ChannelBank
from stream.alerts.policy import limit_keys
from stream.errors import ConfigError, suggest
from stream.metrics import rates
from stream.metrics.catalogue import (
    METRICS,
    decision_figures,
    decision_watches,
    label_figures,
    label_watches,
    summariser_for,
)
from stream.metrics.families.feed import VOLUME
from stream.metrics.families.values import new_value_keys
from stream.metrics.keys import Key, Kind
from stream.metrics.watch import Watch
from stream.plan.plan import Plan

_SETTLED_BUDGET = 0.001
_MARGIN_PER_LOG = 2  # settled on the scoreboard's tuned streams
# Their parts of the budget, against a field's.
VOLUME_WEIGHT = 0.1
NEW_VALUE_WEIGHT = 0.02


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
        new_values = new_value_keys(plan)
        self.decision_alerts |= dict.fromkeys([VOLUME, *new_values], "quality")
        self.label_alerts: dict[Key, Kind] = {watch.key: watch.kind for watch in on_labels}
        if plan.config.limits:
            for alerts, figures in (
                (self.decision_alerts, decision_figures),
                (self.label_alerts, label_figures),
            ):
                alerts |= dict.fromkeys(limit_keys(plan.config, figures(plan, plan.reference[None])), "limit")
        self.decision_keys, self.label_keys = tuple(self.decision_alerts), tuple(self.label_alerts)
        budget = plan.config.alerts.false_alerts_per_1000_windows / 1000
        weight = len(limits) + VOLUME_WEIGHT + NEW_VALUE_WEIGHT * len(new_values)
        weight += sum(watch.weight for watch in (*on_decisions, *on_labels))
        self.false_alerts_each = budget / weight
        # Heavy tails thin out slowly, so a budget under the default needs more than its own logarithm.
        self.tail_margin = _MARGIN_PER_LOG * max(float(np.log(_SETTLED_BUDGET / budget)), 0)
        self.decisions = ChannelBank(on_decisions, self.false_alerts_each, self.tail_margin)
        self.labels = ChannelBank(on_labels, self.false_alerts_each, self.tail_margin) if on_labels else None

    def check_limits(self) -> None:
        """Raises ConfigError for a limit that could never alert."""
        held = {key.metric for key in (*self.decision_keys, *self.label_keys) if key.is_limit}
        for name in self.plan.config.limits.keys() - held:
            if name in METRICS:
                raise ConfigError(f"limits.{name}: this model has no such figure.")
            raise ConfigError(f"limits.{name}: there is no such metric. {suggest(name, METRICS)}")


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
            watch.key: watch for watch in newer if watch.key[:3] in accepted.keys and watch.key in watches
        }
    return list(watches.values())
