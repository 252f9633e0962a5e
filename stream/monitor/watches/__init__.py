"""Everything that can alert under a plan. Stored verdicts and detector states depend on this order."""

from detectors.arrays import Floats
from stream.monitor.catalogue import Key
from stream.monitor.watches.base import Watch, rate_watch
from stream.monitor.watches.distribution import distribution_watch
from stream.windows.plan import Plan


def watches_for(plan: Plan) -> list[Watch]:
    watches = [distribution_watch(plan, bins) for bins in plan.fields]
    if plan.favourable:

        def count(summaries: Floats) -> tuple[Floats, Floats]:
            decisions = plan.counts(summaries, "decision")[:, :-2]
            return decisions[:, plan.favourable].sum(axis=1), decisions.sum(axis=1)

        watches.append(
            rate_watch(Key("favourable_rate"), "prediction", "favourable rate", count, plan.reference)
        )
    return watches
