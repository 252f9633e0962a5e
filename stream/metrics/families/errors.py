"""A regression's errors. They are reported whole, but watched clipped: one wild label raises nothing."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from detectors.arrays import Floats, ratio
from stream.metrics.declaration import Family, Figure, Metric
from stream.metrics.keys import Key
from stream.metrics.means import Unclipped, mean_figure, mean_loss, mean_watch, scored_mean
from stream.metrics.watch import RISE, Watch
from stream.plan.layout import Sum
from stream.plan.plan import Plan


def _figures(plan: Plan, summaries: Floats, _: bool) -> Iterator[Figure]:
    if plan.config.task == "regression":
        square, events = scored_mean(plan, summaries, Sum.SQUARED_ERROR)
        yield mean_figure("mae", mean_loss(plan, summaries), square, events)
        yield Figure(Key("rmse"), events, np.sqrt(square))
        yield mean_figure("bias", scored_mean(plan, summaries, Sum.ERROR)[0], square, events)


def _watches(plan: Plan) -> Iterator[Watch]:
    if plan.config.task != "regression":
        return
    units, size = plan.label_units, partial(scored_mean, plan, which=Sum.CLIPPED_ERROR)

    def target(summaries: Floats) -> tuple[Floats, Floats]:
        mean = ratio(plan.label_sum(summaries, Sum.TARGET), plan.label_sum(summaries, Sum.ROWS))
        return 1 - mean, size(summaries)[1]

    square = scored_mean(plan, plan.reference[None], Sum.SQUARED_RESIDUAL)[0]
    mae = Unclipped(partial(mean_loss, plan), lambda value: value * units / 2)
    yield replace(mean_watch(plan, "mae", size, 4 * square, mae), sides=RISE)
    bias = Unclipped(lambda stack: scored_mean(plan, stack, Sum.ERROR)[0], lambda mean: (mean - 0.5) * units)
    target_square = square + np.nan_to_num(target(plan.reference[None])[0]) - 0.25
    yield mean_watch(plan, "bias", target, target_square, bias)


FAMILY = Family(
    metrics=[
        Metric(
            "mae",
            "Mean absolute error",
            "Mean distance from prediction to label",
            has_interval=True,
            is_performance=True,
        ),
        Metric("rmse", "RMSE", "Root of the mean squared error", is_performance=True),
        Metric("bias", "Bias", "Mean of prediction minus label", has_interval=True, is_performance=True),
    ],
    label_figures=_figures,
    label_watches=_watches,
)
