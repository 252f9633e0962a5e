"""Everything that can alert under a plan. Stored verdicts and detector states depend on this order."""

from functools import partial

from stream.monitor.catalogue import Key
from stream.monitor.watches.base import Watch, rate_watch
from stream.monitor.watches.distribution import distribution_watch
from stream.monitor.watches.joint import joint_watch
from stream.monitor.watches.quality import quality_watches
from stream.windows.plan import Plan


def watches_for(plan: Plan) -> list[Watch]:
    watches = [distribution_watch(plan, bins) for bins in plan.fields]
    watches += [watch for bins in plan.fields for watch in quality_watches(plan, bins)]
    if plan.ranks:
        watches.append(joint_watch(plan))
    if plan.favourable:
        count = partial(Plan.favourable_decisions, plan)
        watches.append(
            rate_watch(Key("favourable_rate"), "prediction", "favourable rate", count, plan.reference)
        )
    return watches
