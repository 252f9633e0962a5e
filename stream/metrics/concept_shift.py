"""How far the label has moved for the same inputs: in its own units, or as a share for a class."""

from collections.abc import Iterator, Sequence

import numpy as np

from detectors.arrays import Floats, Mask, ratio
from detectors.concept import cross_fitted_shift
from stream.metrics import rates
from stream.metrics.declaration import Figure
from stream.metrics.keys import Key
from stream.plan.fields.base import Axis
from stream.plan.layout import Sum
from stream.plan.plan import Plan
from stream.wording import number, points

CONCEPT = Key("concept_shift_absolute")
_MOST_CLIPPED = 0.05  # of a shift, or of the errors' spread if that is more


def concept_is_measurable(plan: Plan, summaries: Floats) -> Mask:
    """False where labels, scores or classes cannot be read as the reference's were."""
    readable = rates.labels_are_readable(plan, summaries) & rates.scores_are_on_scale(plan, summaries)
    return readable & (rates.decisions_are_readable(plan, summaries) | (plan.config.task != "multiclass"))


def is_unclipped(plan: Plan, summaries: Floats) -> Mask:
    """False where a regression's errors are so large that the clipped ones understate their mean."""
    if not plan.labelling or plan.config.task != "regression":
        return np.ones(len(summaries), bool)
    rows = plan.label_sum(summaries, Sum.ROWS)
    whole = -ratio(plan.label_sum(summaries, Sum.ERROR), rows)
    clipped = (ratio(plan.label_sum(summaries, Sum.TARGET), rows) - 0.5) * plan.label_units
    scale = np.maximum(np.abs(clipped), plan.labelling.error_sd)
    return np.asarray(np.abs(whole - clipped) <= _MOST_CLIPPED * scale)


def along_axis(plan: Plan, summaries: Floats, axis: Axis) -> tuple[Floats, Floats]:
    """Labelled rows and their summed residuals, by window, half and bin."""
    parts = plan.layout.axes[axis.field]
    rows, residuals = (summaries[:, part].reshape(len(summaries), 2, -1) for part in parts)
    return rows, residuals


def change_by_bin(plan: Plan, summaries: Floats, axis: Axis) -> Floats:
    """By window and bin, in the label's units."""
    now, before = (along_axis(plan, stack, axis) for stack in (summaries, plan.reference[None]))
    change = ratio(now[1].sum(1), now[0].sum(1)) - ratio(before[1].sum(1), before[0].sum(1))
    return np.where(is_unclipped(plan, summaries), plan.label_units, np.nan)[:, None] * change


def label_change(task: str, amount: float) -> str:
    """In words, with its sign."""
    if task == "regression":
        return f"{'+' if amount > 0 else ''}{number(amount)}"
    return f"{points(amount)} points"


def directional_shift(plan: Plan, summaries: Floats) -> Floats:
    """The mean change along the leading axis, weighted as in the reference."""
    assert plan.labelling
    change = change_by_bin(plan, summaries, plan.labelling.leading)
    weights = along_axis(plan, plan.reference[None], plan.labelling.leading)[0].sum(axis=1)
    change[~concept_is_measurable(plan, summaries)] = np.nan
    return ratio(np.nansum(weights * change, axis=1), np.sum(weights * ~np.isnan(change), axis=1))


def concept_figures(plan: Plan, summaries: Floats, _: bool = False) -> Iterator[Figure]:
    """The directional and the absolute shift, and the uniform one along each numeric feature."""
    assert plan.labelling
    events = plan.label_sum(summaries, Sum.ROWS) * rates.sample_scale(plan, summaries)
    is_measurable = (concept_is_measurable(plan, summaries) & is_unclipped(plan, summaries))[:, None, None]
    halves, weights = [], []
    for axis in plan.labelling.axes:
        rows, residuals = along_axis(plan, summaries, axis)
        rows_before, residuals_before = along_axis(plan, plan.reference[None], axis)
        change = ratio(residuals, rows * is_measurable) - ratio(residuals_before, rows_before)
        halves.append(plan.label_units * change)
        weights.append(rows_before.sum(axis=1))
    yield Figure(Key("concept_shift_directional"), events, directional_shift(plan, summaries))
    yield Figure(CONCEPT, events, _absolute(halves, weights))
    for axis, changes in zip(plan.labelling.axes, halves, strict=True):
        if axis.widths:
            shift = cross_fitted_shift(changes, np.array(axis.widths))
            yield Figure(Key("concept_shift_uniform", axis.field), events, shift)


def _absolute(halves: Sequence[Floats], weights: Sequence[Floats]) -> Floats:
    """Each half picks the axis and the signs on which the other is measured, so picking adds no bias."""
    picked, measured = [], []
    for changes, weight in zip(halves, weights, strict=True):
        both = weight[:, None] * ~np.isnan(changes).any(axis=1, keepdims=True)
        own = np.nan_to_num(changes)
        # Noise alone gives an axis with more bins a larger size, so that one must win by a margin.
        size = ratio(np.sum(both * np.abs(own), axis=-1), both.sum(axis=-1))
        picked.append(np.nan_to_num(size / np.maximum(np.sum(both > 0, axis=-1), 1) ** 0.25, nan=-1))
        signs = np.sign(own)
        crossed = (both * signs * own[:, ::-1]).sum(axis=-1)
        measured.append(ratio(crossed, both.sum(axis=-1)))
    best = np.argmax(picked, axis=0)[None]
    return np.asarray(np.take_along_axis(np.array(measured), best, 0)[0].mean(axis=1))
