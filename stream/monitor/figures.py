"""A plan's figures, computed for a stack of summaries at once. What cannot be measured is NaN."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from detectors.arrays import Floats, ratio
from detectors.intervals import wilson
from detectors.psi import psi_from_counts
from stream.monitor.catalogue import Key
from stream.windows.binning import Bins, psi_counts
from stream.windows.plan import EVENTS, Plan


class Figure(NamedTuple):
    """One metric, with an entry for each window."""

    key: Key
    events: Floats
    value: Floats
    interval: tuple[Floats, Floats] | None = None


def rate_figure(key: Key, hits: Floats, events: Floats) -> Figure:
    return Figure(key, events, ratio(hits, events), wilson(hits, events))


def figures(plan: Plan, summaries: Floats) -> Iterator[Figure]:
    for bins in plan.fields:
        yield from _field_figures(plan, bins, summaries)
    if plan.favourable:
        decisions = plan.counts(summaries, "decision")[:, :-2]
        yield rate_figure(Key("favourable_rate"), decisions[:, plan.favourable].sum(1), decisions.sum(1))


def psi_of(plan: Plan, bins: Bins, summaries: Floats) -> Floats:
    reference, current = (
        psi_counts(bins, plan.counts(each, bins.name)) for each in (plan.reference, summaries)
    )
    return psi_from_counts(reference, current)


def _field_figures(plan: Plan, bins: Bins, summaries: Floats) -> Iterator[Figure]:
    events, counts = summaries[:, EVENTS], plan.counts(summaries, bins.name)
    present = counts[:, :-2].sum(axis=1)
    yield Figure(Key("psi", bins.name), events, psi_of(plan, bins, summaries))
    yield Figure(Key("missing_rate", bins.name), events, ratio(events - present, events))
    if bins.type == "numeric":
        yield Figure(Key("invalid_rate", bins.name), events, ratio(counts[:, -1], events))
        mean = ratio(summaries[:, plan.layout.sums[bins.name]], present)
        yield Figure(Key("mean", bins.name), present, np.where(np.isfinite(mean), mean, np.nan))
    else:
        yield Figure(Key("unseen_rate", bins.name), events, ratio(counts[:, bins.unseen], events))
