"""Suspecting concept drift from the surprises in labels. Moved inputs can cause those too, under an
imperfect model, so this watch only raises the suspicion: `ConceptCheck` decides.
"""

from itertools import combinations

import numpy as np

from detectors.arrays import Floats, ratio
from detectors.evidence import Baseline
from stream.monitor import rates
from stream.monitor.catalogue import Key
from stream.monitor.figures.concept import along_axis, concept_is_measurable, label_change, label_units
from stream.monitor.watches.base import RATE_EFFECT_SD, Change, Watch, direction_of, rate_effect_sd
from stream.windows.labelling import Axis, Labelling
from stream.windows.layout import Sum
from stream.windows.plan import Plan

CONCEPT = Key("concept_shift_absolute")
_SQUEEZE = 16  # keeps a surprise times a direction inside [0, 1]
_OVERALL_SHARE = 0.4


def concept_watch(plan: Plan, labelling: Labelling) -> Watch:
    """Its channels are the mean surprise, and the surprise along each axis and each pair of them."""
    reference, axes = plan.reference[None], labelling.axes
    rows = rates.label_sum(plan, reference, Sum.ROWS)[0]
    tables = [[each[0].sum(axis=0) for each in along_axis(plan, reference, at)] for at in range(len(axes))]
    usual = [np.nan_to_num(ratio(surprises, counts)) for counts, surprises in tables]
    directions = [_directions(plan, axis) for axis in axes]
    directions[0] = np.vstack([np.ones(axes[0].size), directions[0]])
    usual_interactions = plan.reference[plan.layout.interactions] / max(rows, 1)

    def measure(summaries: Floats) -> tuple[Floats, Floats]:
        labelled, parts = rates.label_sum(plan, summaries, Sum.ROWS)[:, None], []
        for at, direction in enumerate(directions):
            counts, surprises = (each.sum(axis=1) for each in along_axis(plan, summaries, at))
            parts.append((surprises - counts * usual[at]) @ direction.T)
        parts.append(summaries[:, plan.layout.interactions] - labelled * usual_interactions)
        means = 0.5 + ratio(np.hstack(parts), labelled) / _SQUEEZE
        scale = rates.sample_scale(plan, summaries) * concept_is_measurable(plan, summaries)
        return means, np.broadcast_to(labelled * scale[:, None], means.shape)

    pairs = [f"{axes[a].field} and {axes[b].field} together" for a, b in combinations(labelling.paired, 2)]
    names = [*(axis.field for axis, each in zip(axes, directions, strict=True) for _ in each), *pairs]

    def describe(_: Floats, expected: Floats, observed: Floats) -> Change:
        moved = (observed - expected) * _SQUEEZE
        overall = moved[0] * label_units(plan)
        along = names[1 + int(np.argmax(np.abs(moved[1:])))] if len(names) > 1 else ""
        size = label_change(plan, overall)
        subject = {"binary": "label rate", "multiclass": "accuracy", "regression": "label"}[plan.config.task]
        where = f", and most along {along}" if along and np.abs(moved[1:]).max() > abs(moved[0]) / 4 else ""
        return Change(direction_of(0, overall), f"{subject} for the same inputs: {size} on average{where}")

    count = len(names)
    variance = (rates.label_sum(plan, reference, Sum.SQUARED_SURPRISE)[0] + 0.01) / (rows + 1)
    effective = rows * rates.sample_scale(plan, reference)[0] + 1
    baseline = Baseline(
        np.full(count, 0.5), np.full(count, 4 * variance / _SQUEEZE**2), np.full(count, 1 / effective)
    )
    target = (rates.label_sum(plan, reference, Sum.TARGET) + 0.5) / (rows + 1)
    effect_sd = np.append(rate_effect_sd(target), np.full(count - 1, RATE_EFFECT_SD))
    budget_shares = np.append(_OVERALL_SHARE, np.full(count - 1, (1 - _OVERALL_SHARE) / max(count - 1, 1)))
    return Watch(CONCEPT, "concept", baseline, effect_sd, budget_shares, measure, describe)


def _directions(plan: Plan, axis: Axis) -> Floats:
    """Weights by bin, of mean 0 and variance 1 in the reference: a slope and a bend, or each category."""
    by_code = plan.counts(plan.reference, axis.field)
    shares = np.bincount(axis.bins, by_code, axis.size) / by_code.sum()
    if any(axis.scores):
        scores = np.nan_to_num(
            ratio(np.bincount(axis.bins, by_code * axis.scores, axis.size), shares * by_code.sum())
        )
        raw = np.array([scores, scores**2])
    else:
        raw = np.eye(axis.size)[shares >= 0.02]
    centred = raw - (raw @ shares)[:, None]
    sd = np.sqrt(centred**2 @ shares)
    return np.asarray(centred[sd > 0.1] / sd[sd > 0.1, None])
