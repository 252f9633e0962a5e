"""All that can alert under a plan, with the model's false-alert budget shared among it."""

from collections.abc import Callable

from stream.monitor import rates
from stream.monitor.board import Board
from stream.monitor.catalogue import Key, Kind
from stream.monitor.watches import decision_watches, label_watches
from stream.monitor.watches.base import Watch
from stream.windows.plan import Plan


class Panel:
    """A window is judged twice: on its decisions when it closes, and on its labels when they have come."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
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
        budget = plan.config.alerts.false_alerts_per_1000_windows / 1000
        self.false_alerts_each = budget / (
            len(limits) + sum(watch.weight for watch in (*on_decisions, *on_labels))
        )
        self.decisions = Board(on_decisions, self.false_alerts_each)
        self.labels = Board(on_labels, self.false_alerts_each) if on_labels else None


def _as_accepted(plan: Plan, watches_for: Callable[[Plan], list[Watch]]) -> list[Watch]:
    watches = {watch.key: watch for watch in watches_for(plan)}
    for accepted in plan.accepted:
        pinned = [
            each.model_copy(update={"baseline": rates.baseline_of(plan, each)}) for each in plan.attributes
        ]
        newer = watches_for(plan.but(reference_summary=accepted.summary, attributes=pinned))
        watches |= {
            watch.key: watch for watch in newer if watch.key in accepted.keys and watch.key in watches
        }
    return list(watches.values())
