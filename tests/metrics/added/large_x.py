"""A family of metrics that the product lacks. A test adds it to those that are found."""

from functools import partial

import numpy as np

from stream.metrics.declaration import Family, Metric, rate_figure
from stream.metrics.keys import Key
from stream.metrics.watch import rate_watch
from stream.plan.fields.base import MISSING
from stream.plan.layout import EVENTS
from stream.windows.summary import SummaryPart

KEY, PART = Key("large_x_rate"), "large_x"


def _of_events(binned):
    return np.bincount(binned.split.index, binned.events.numbers["x"] > 2)[:, None]


def _count(plan, summaries):
    return plan.part(summaries, PART)[:, 0], summaries[:, EVENTS]


def _count_missing(plan, summaries):
    return plan.counts(summaries, "x")[:, MISSING], summaries[:, EVENTS]


def _figures(plan, summaries, _):
    yield rate_figure(KEY, *_count(plan, summaries))
    yield rate_figure(Key("no_x_rate"), *_count_missing(plan, summaries))


def _watches(plan):
    yield rate_watch(KEY, "data", partial(_count, plan), plan.reference)
    yield rate_watch(Key("no_x_rate"), "quality", partial(_count_missing, plan), plan.reference)


FAMILY = Family(
    [
        Metric(KEY.metric, "Large x", "Needs sums of its own", "share", has_interval=True),
        Metric("no_x_rate", "No x", "Needs only what every summary has", "share", has_interval=True),
    ],
    figures=_figures,
    watches=_watches,
    parts=lambda plan: [SummaryPart(PART, 1, of_events=_of_events)],
)
