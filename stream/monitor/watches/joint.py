"""Watching how numeric features move together, which can change while each alone looks the same."""

import numpy as np

from detectors.arrays import Floats, ratio
from detectors.evidence import Baseline
from stream.monitor.catalogue import Key
from stream.monitor.figures.fields import own_rank_correlations
from stream.monitor.watches.base import Change, Watch, direction_of
from stream.windows.layout import EVENTS
from stream.windows.plan import Plan

_LISTED_PAIRS = 3
# A product of centred ranks lies within a quarter of 0. This puts it in [0, 1], as a channel must be.
_CENTRE, _STRETCH = 0.5, 2


def joint_watch(plan: Plan) -> Watch:
    rows, names = plan.reference[EVENTS], list(plan.ranks)
    mean = _CENTRE + _STRETCH * plan.reference[plan.layout.products] / rows
    dispersion = _STRETCH**2 * np.array(plan.product_variances) / (mean * (1 - mean))

    def measure(summaries: Floats) -> tuple[Floats, Floats]:
        # Not the window's own covariance: that lacks what features share through the day's cycle.
        events = summaries[:, EVENTS, None]
        means = _CENTRE + _STRETCH * ratio(summaries[:, plan.layout.products], events)
        return means, np.broadcast_to(events, means.shape)

    def describe(period: Floats, *_: Floats) -> Change:
        was, became = own_rank_correlations(plan, np.vstack([plan.reference, period]))
        moved = np.abs(became - was)
        listed = [at for at in np.argsort(-moved)[:_LISTED_PAIRS] if moved[at] >= moved.max() / 2]
        pairs = (
            f"{names[plan.pairs[0][at]]} and {names[plan.pairs[1][at]]}: {was[at]:+.2f} → {became[at]:+.2f}"
            for at in listed
        )
        return Change(
            direction_of(was[listed[0]], became[listed[0]]), f"rank correlation of {'; '.join(pairs)}"
        )

    same = np.ones(len(mean))
    return Watch(
        Key("joint_drift"),
        "data",
        Baseline(mean, dispersion, same / rows),
        plan.config.alerts.min_effect * same,
        same / len(same),
        measure,
        describe,
        explained_by=[(names[first], names[second]) for first, second in zip(*plan.pairs, strict=True)],
    )
