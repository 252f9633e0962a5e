"""Means over labelled rows, as figures and as watches."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from detectors.arrays import Floats, ratio
from detectors.evidence import Baseline
from detectors.intervals import Z_95
from stream.metrics import rates
from stream.metrics.declaration import Figure
from stream.metrics.keys import Key
from stream.metrics.watch import RATE_EFFECT_SD, Change, Measure, Watch, moved
from stream.plan.fields.base import PRIOR_COUNT, direction_of
from stream.plan.layout import Sum
from stream.plan.plan import Plan

_AUC_DISPERSION = 0.6  # Hanley and McNeil's variance stays under this share of a rate's
_HEAVY_TAILS = 1.5  # room for a variance that is itself estimated, from errors with heavy tails


class Unclipped(NamedTuple):
    """For an error, which is watched clipped and scaled but reported as it is."""

    figure: Callable[[Floats], Floats]
    in_units: Callable[[float], float]


def scored_mean(plan: Plan, summaries: Floats, which: Sum) -> tuple[Floats, Floats]:
    """A sum's mean over the labelled rows that have a prediction, and the events that they are worth."""
    scored = plan.label_sum(summaries, Sum.SCORED) * rates.all_decisions_labelled(plan, summaries)
    scored = scored * rates.labels_are_readable(plan, summaries)
    if plan.config.task == "binary":  # a score outside 0 to 1 is no probability, and was left out
        with_score = summaries[:, plan.layout.labels_by_score][:, :-4].sum(axis=1)
        scored = scored * (scored >= (1 - rates.STRAY_SHARE) * with_score)
    mean = ratio(plan.label_sum(summaries, which), scored)
    return np.where(np.isfinite(mean), mean, np.nan), scored * rates.sample_scale(plan, summaries)


def mean_loss(plan: Plan, summaries: Floats) -> Floats:
    """The share of wrong decisions or, in a regression, the mean absolute error."""
    measured = summaries[:, plan.layout.measured].sum(axis=1) * rates.errors_are_known(plan, summaries)
    return ratio(summaries[:, plan.layout.losses].sum(axis=1), measured)


def mean_figure(metric: str, mean: Floats, square: Floats, events: Floats) -> Figure:
    """With a normal interval, from the mean square."""
    with np.errstate(over="ignore"):
        half = Z_95 * np.sqrt(ratio(np.maximum(square - mean**2, 0), events - 1))
    return Figure(Key(metric), events, mean, (mean - half, mean + half))


def mean_watch(
    plan: Plan, metric: str, mean_of: Measure, square: Floats | None, unclipped: Unclipped | None = None
) -> Watch:
    """A mean of values in [0, 1], whose mean square in the reference is given."""
    mean, events = (np.nan_to_num(values) for values in mean_of(plan.reference[None]))
    rows = events + 2 * PRIOR_COUNT
    usual = (mean * events + PRIOR_COUNT) / rows
    dispersion = np.full(1, _AUC_DISPERSION)
    if square is not None:
        variance = (events * np.maximum(np.nan_to_num(square) - mean**2, 0) + usual * (1 - usual)) / rows
        dispersion = np.minimum(_HEAVY_TAILS * variance / (usual * (1 - usual)), 1)

    def measure(summaries: Floats) -> tuple[Floats, Floats]:
        means, events = mean_of(summaries)
        return means[:, None], events[:, None]

    def describe(period: Floats, expected: Floats, observed: Floats) -> Change:
        figure, in_units = unclipped or Unclipped(lambda stack: mean_of(stack)[0], float)
        before, now = figure(np.vstack([plan.reference, period]))
        rows = max(plan.label_sum(period, Sum.ROWS)[0], mean_of(period)[1][0])
        now = now if rows >= rates.FEWEST_EVENTS else np.nan
        return Change(direction_of(expected[0], observed[0]), moved(before, now, in_units(expected[0])))

    baseline, effect_sd = Baseline(usual, dispersion, 1 / rows), np.array([RATE_EFFECT_SD])
    return Watch(Key(metric), "performance", baseline, effect_sd, np.ones(1), measure, describe)
