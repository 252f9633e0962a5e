"""Watching whether the model does worse. Only the label rate and the bias alert in both directions."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from detectors.arrays import Floats, ratio
from detectors.evidence import Baseline
from stream.monitor import rates
from stream.monitor.catalogue import Key
from stream.monitor.figures.concept import label_units
from stream.monitor.figures.performance import area_under_curve, confusion, mean_loss, rates_of, scored_mean
from stream.monitor.watches.base import (
    FALL,
    PRIOR_COUNT,
    RATE_EFFECT_SD,
    RISE,
    Change,
    Watch,
    direction_of,
    distance,
    quotable,
    rate_effect_sd,
    rate_watch,
)
from stream.monitor.wording import category, moved, number, percent
from stream.windows.labelling import Labelling
from stream.windows.layout import Sum
from stream.windows.plan import Plan

Mean = Callable[[Floats], tuple[Floats, Floats]]
_AUC_DISPERSION = 0.6  # Hanley and McNeil's variance stays under this share of a rate's
_HEAVY_TAILS = 1.5


class Unclipped(NamedTuple):
    """For an error, which is watched clipped and scaled but reported as it is."""

    figure: Callable[[Floats], Floats]
    in_units: Callable[[float], float]


def performance_watches(plan: Plan, labelling: Labelling) -> Iterator[Watch]:
    for metric, rate in rates_of(plan).items():
        watch = _rate_watch(plan, metric, rate)
        yield watch if metric == "label_rate" else replace(watch, sides=FALL)
    if plan.config.task == "multiclass":
        yield _recalls_watch(plan, labelling)
    elif plan.config.task == "regression":
        yield from _error_watches(plan)
    elif plan.config.fields.score:
        yield from _score_watches(plan, labelling)


def _rate_watch(plan: Plan, metric: str, rate: rates.Rate) -> Watch:
    def count(summaries: Floats) -> tuple[Floats, Floats]:
        # The label rate of approved loans says nothing against that of all applicants.
        alike = rates.all_decisions_labelled(plan, summaries) == rates.all_decisions_labelled(
            plan, plan.reference[None]
        )
        hits, events = (each[:, 0] * (alike | (metric == "precision")) for each in rate(plan, summaries, ""))
        return hits, events

    return rate_watch(Key(metric), "performance", metric.replace("_", " "), count, plan.reference)


def _score_watches(plan: Plan, labelling: Labelling) -> Iterator[Watch]:
    def area(summaries: Floats) -> tuple[Floats, Floats]:
        value, negatives, positives = area_under_curve(plan, summaries)
        return value, np.nan_to_num(ratio(negatives * positives, negatives + positives))

    yield replace(_mean_watch(plan, "auc", "AUC", area, None, lambda value: f"{value:.3f}"), sides=FALL)
    if labelling.is_probability:
        square = scored_mean(plan, plan.reference[None], Sum.FOURTH_POWER)[0]
        brier = _mean_watch(
            plan,
            "brier",
            "Brier score",
            lambda each: scored_mean(plan, each, Sum.SQUARED_ERROR),
            square,
            number,
        )
        yield replace(brier, sides=RISE)


def _error_watches(plan: Plan) -> Iterator[Watch]:
    units = label_units(plan)
    square = scored_mean(plan, plan.reference[None], Sum.SQUARED_SURPRISE)[0]

    def size(summaries: Floats) -> tuple[Floats, Floats]:
        return scored_mean(plan, summaries, Sum.CLIPPED_ERROR)

    def target(summaries: Floats) -> tuple[Floats, Floats]:
        mean = ratio(rates.label_sum(plan, summaries, Sum.TARGET), rates.label_sum(plan, summaries, Sum.ROWS))
        return 1 - mean, size(summaries)[1]

    mae = _mean_watch(
        plan,
        "mae",
        "mean absolute error",
        size,
        4 * square,
        number,
        Unclipped(partial(mean_loss, plan), lambda value: value * units / 2),
    )
    yield replace(mae, sides=RISE)
    target_square = square + np.nan_to_num(target(plan.reference[None])[0]) - 0.25
    yield _mean_watch(
        plan,
        "bias",
        "bias",
        target,
        target_square,
        number,
        Unclipped(lambda each: scored_mean(plan, each, Sum.ERROR)[0], lambda value: (value - 0.5) * units),
    )


def _mean_watch(
    plan: Plan,
    metric: str,
    subject: str,
    mean_of: Mean,
    square: Floats | None,
    spell: Callable[[float], str],
    unclipped: Unclipped | None = None,
) -> Watch:
    """A mean of values in [0, 1], whose mean square in the reference is given."""
    mean, events = (np.nan_to_num(each) for each in mean_of(plan.reference[None]))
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
        figure, in_units = unclipped or Unclipped(lambda each: mean_of(each)[0], float)
        before, now = figure(np.vstack([plan.reference, period]))
        now = now if rates.label_sum(plan, period, Sum.ROWS)[0] >= rates.FEWEST_EVENTS else np.nan
        figures = moved(before, now, in_units(expected[0]), spell)
        return Change(direction_of(expected[0], observed[0]), f"{subject}: {figures}")

    baseline, effect_sd = Baseline(usual, dispersion, 1 / rows), np.array([RATE_EFFECT_SD])
    return Watch(Key(metric), "performance", baseline, effect_sd, np.ones(1), measure, describe)


def _recalls_watch(plan: Plan, labelling: Labelling) -> Watch:
    """A small window lacks some classes, which biases its macro F1. Each class's recall has no such bias."""

    def count(summaries: Floats) -> tuple[Floats, Floats]:
        table = confusion(plan, summaries)[:, :, :-1]
        return np.diagonal(table, axis1=1, axis2=2), table.sum(axis=1)

    def measure(summaries: Floats) -> tuple[Floats, Floats]:
        hits, events = count(summaries)
        return ratio(hits, events), events

    def describe(period: Floats, expected: Floats, observed: Floats) -> Change:
        at = int(np.nanargmin(distance(expected, observed)))
        before, now = quotable(*count(np.vstack([plan.reference, period])))[:, at]
        figures = moved(before, now, expected[at], percent)
        return Change("down", f"recall of {category(labelling.classes[at])}: {figures}")

    hits, events = (each[0] for each in count(plan.reference[None]))
    rows, same = events + 2 * PRIOR_COUNT, np.ones(len(events))
    baseline = Baseline((hits + PRIOR_COUNT) / rows, same, 1 / rows)
    effect_sd = rate_effect_sd(baseline.mean)
    return Watch(
        Key("macro_f1"), "performance", baseline, effect_sd, same / len(same), measure, describe, sides=FALL
    )
