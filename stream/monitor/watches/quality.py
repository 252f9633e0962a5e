"""Watching for values that are missing, invalid or in a category never seen. Only a rise alerts."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from detectors.arrays import Floats
from stream.monitor.catalogue import Key
from stream.monitor.watches.base import RATE_EFFECT_SD, RISE, Watch, rate_watch, small_category_tolerance
from stream.windows.binning import Bins
from stream.windows.layout import EVENTS
from stream.windows.plan import Plan

_WEIGHT = (
    0.05  # these rates are mostly 0 and change abruptly, so a higher threshold costs them next to nothing
)


def quality_watches(plan: Plan, bins: Bins) -> Iterator[Watch]:
    def watch(metric: str, subject: str, codes: slice, usual: Floats) -> Watch:
        def count(summaries: Floats) -> tuple[Floats, Floats]:
            return plan.counts(summaries, bins.name)[:, codes].sum(axis=1), summaries[:, EVENTS]

        plain = rate_watch(
            Key(metric, bins.name), "quality", f"{bins.name} {subject}", count, plan.reference, usual
        )
        # A rate that was 0 would otherwise alert on a handful of events in a million.
        return replace(
            plain, effect_sd=np.array([RATE_EFFECT_SD]), sides=RISE, weight=_WEIGHT, is_abrupt=True
        )

    yield watch("missing_rate", "missing or invalid", slice(-2, None), plan.reference)
    if bins.type == "categorical":
        expected = plan.reference.copy()
        plan.counts(expected, bins.name)[bins.unseen] = min(bins.singletons, 0.99 * expected[EVENTS])
        unseen = watch("unseen_rate", "in a new category", slice(bins.unseen, bins.unseen + 1), expected)
        yield replace(unseen, tolerance_sd=small_category_tolerance(unseen.reference.mean))
