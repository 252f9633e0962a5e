"""What is decided, over all events."""

from collections.abc import Iterator
from functools import partial

from detectors.arrays import Floats
from stream.metrics import rates
from stream.metrics.declaration import Family, Figure, Metric, rate_figure
from stream.metrics.keys import Key
from stream.metrics.watch import Watch, rate_watch
from stream.plan.plan import Plan

_KEY = Key("favourable_rate")


def _count(plan: Plan, summaries: Floats) -> tuple[Floats, Floats]:
    hits, events = rates.favourable(plan, summaries)
    return hits[:, 0], events[:, 0]


def _figures(plan: Plan, summaries: Floats, _: bool) -> Iterator[Figure]:
    if plan.favourable:
        yield rate_figure(_KEY, *_count(plan, summaries))


def _watches(plan: Plan) -> Iterator[Watch]:
    if plan.favourable:
        yield rate_watch(_KEY, "prediction", partial(_count, plan), plan.reference)


FAMILY = Family(
    metrics=[
        Metric(
            "favourable_rate",
            "Favourable rate",
            "Share of decisions that are good for the person",
            "share",
            has_interval=True,
        ),
    ],
    figures=_figures,
    watches=_watches,
)
