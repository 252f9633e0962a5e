"""How well a binary model's scores rank and predict its labels."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from detectors.arrays import Floats, ratio
from detectors.distances import ks_statistic
from detectors.performance import auc, auc_interval, auc_slack
from stream.metrics import rates
from stream.metrics.declaration import Family, Figure, Metric, says
from stream.metrics.keys import Key
from stream.metrics.means import mean_figure, mean_watch, scored_mean
from stream.metrics.rates import FEWEST_EVENTS
from stream.metrics.watch import FALL, RISE, Watch
from stream.plan.fields.base import VALUES
from stream.plan.fields.numeric import NumericField
from stream.plan.layout import Sum
from stream.plan.plan import Plan
from stream.wording import number

_MOST_AUC_SLACK = 0.01  # within the range, where scores are smooth and the true error is a small part of it
_MOST_AUC_SLACK_OUTSIDE = 0.001  # beyond the range, where the error can be all of it


def _labels_by_score(plan: Plan, summaries: Floats) -> tuple[Floats, Floats]:
    """The negatives and the positives in each bin, from least to most likely positive."""
    scale = rates.sample_scale(plan, summaries) * rates.all_decisions_labelled(plan, summaries)
    by_code = summaries[:, plan.layout.labels_by_score].reshape(len(summaries), -1, 2)
    table = by_code[:, VALUES] * scale[:, None, None]
    table = table[:, ::-1] if plan.config.score_is_inverted else table
    return table[..., 0], table[..., 1]


def _area_under_curve(plan: Plan, score: NumericField, summaries: Floats) -> tuple[Floats, Floats, Floats]:
    """The AUC, the negatives and the positives. Where scores crowd into few bins, it has no value."""
    both = _labels_by_score(plan, np.vstack([summaries, plan.reference]))
    is_mixed = ~score.holds_one_value[:: -1 if plan.config.score_is_inverted else 1]
    is_outside = np.isin(np.arange(score.value_bins), score.far_codes)
    slack = np.nan_to_num(auc_slack(*both, is_mixed))
    is_sure = slack <= _MOST_AUC_SLACK + 2 * slack[-1]
    is_sure &= auc_slack(*both, is_outside) <= _MOST_AUC_SLACK_OUTSIDE
    return np.where(is_sure, auc(*both), np.nan)[:-1], both[0][:-1].sum(axis=1), both[1][:-1].sum(axis=1)


def _figures(plan: Plan, summaries: Floats, is_public: bool) -> Iterator[Figure]:
    if plan.config.task == "binary" and plan.roles.score and plan.labelling:
        area, negatives, positives = _area_under_curve(plan, plan.roles.score, summaries)
        if is_public:  # with one or two of a label, it is only those events' rank
            area = np.where(np.minimum(negatives, positives) < FEWEST_EVENTS, np.nan, area)
        events, (low, high) = negatives + positives, auc_interval(area, negatives, positives)
        yield Figure(Key("auc"), events, area, (low, high))
        yield Figure(Key("gini"), events, 2 * area - 1, (2 * low - 1, 2 * high - 1))
        gap = ks_statistic(*_labels_by_score(plan, summaries))
        yield Figure(Key("separation"), events, np.where(np.isnan(area), np.nan, gap))
        if plan.labelling.is_probability:
            mean, scored = scored_mean(plan, summaries, Sum.SQUARED_ERROR)
            yield mean_figure("brier", mean, scored_mean(plan, summaries, Sum.FOURTH_POWER)[0], scored)


def _watches(plan: Plan) -> Iterator[Watch]:
    if plan.config.task != "binary" or not (score := plan.roles.score):
        return

    def area(summaries: Floats) -> tuple[Floats, Floats]:
        value, negatives, positives = _area_under_curve(plan, score, summaries)
        return value, np.nan_to_num(ratio(negatives * positives, negatives + positives))

    yield replace(mean_watch(plan, "auc", area, None), sides=FALL)
    if plan.labelling and plan.labelling.is_probability:
        square = scored_mean(plan, plan.reference[None], Sum.FOURTH_POWER)[0]
        brier = partial(scored_mean, plan, which=Sum.SQUARED_ERROR)
        yield replace(mean_watch(plan, "brier", brier, square), sides=RISE)


FAMILY = Family(
    metrics=[
        Metric(
            "auc",
            "AUC",
            "Area under the ROC curve of the score",
            has_interval=True,
            sentence=says("AUC", "{:.3f}".format),
            is_performance=True,
        ),
        Metric("gini", "Gini", "Twice the AUC, less 1", has_interval=True, is_performance=True),
        Metric(
            "separation",
            "Separation (KS)",
            "Largest gap between the cumulative shares of the two labels' scores",
            is_performance=True,
        ),
        Metric(
            "brier",
            "Brier score",
            "Mean squared difference between probability and label",
            has_interval=True,
            sentence=says("Brier score", number),
            is_performance=True,
        ),
    ],
    label_figures=_figures,
    label_watches=_watches,
)
