"""Everything that can alert under a plan. Stored verdicts and detector states depend on this order."""

from detectors.arrays import Floats
from stream.monitor import rates
from stream.monitor.catalogue import Key
from stream.monitor.watches.base import Watch, rate_watch
from stream.monitor.watches.concept import concept_watch
from stream.monitor.watches.distribution import distribution_watch
from stream.monitor.watches.fairness import gap_watches, unknown_watches
from stream.monitor.watches.joint import joint_watch
from stream.monitor.watches.performance import performance_watches
from stream.monitor.watches.quality import quality_watches
from stream.windows.plan import Plan


def decision_watches(plan: Plan) -> list[Watch]:
    def favourable(summaries: Floats) -> tuple[Floats, Floats]:
        hits, events = rates.favourable(plan, summaries)
        return hits[:, 0], events[:, 0]

    watches = [distribution_watch(plan, bins) for bins in plan.fields]
    watches += [watch for bins in plan.fields for watch in quality_watches(plan, bins)]
    if plan.ranks:
        watches.append(joint_watch(plan))
    if plan.favourable:
        watches.append(
            rate_watch(Key("favourable_rate"), "prediction", "favourable rate", favourable, plan.reference)
        )
    for attribute in plan.attributes:
        watches += gap_watches(plan, attribute, "parity_gap")
        if not attribute.parts and attribute.name not in plan.bins:  # a feature has its own quality watches
            watches += unknown_watches(plan, attribute)
    return watches


def label_watches(plan: Plan) -> list[Watch]:
    """The concept's comes first."""
    if not plan.labelling:
        return []
    gaps = [metric for metric in rates.gaps_of(plan) if metric != "parity_gap"]
    return [
        concept_watch(plan, plan.labelling),
        *performance_watches(plan, plan.labelling),
        *(
            watch
            for attribute in plan.attributes
            for gap in gaps
            for watch in gap_watches(plan, attribute, gap)
        ),
    ]
