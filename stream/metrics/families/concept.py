"""Suspecting concept drift from the residuals in labels. Moved inputs can cause those too, under an
imperfect model, so this watch only raises the suspicion: `ConceptCheck` decides.
"""

from collections.abc import Iterator
from itertools import combinations
from math import comb

import numpy as np

from detectors.arrays import Floats, ratio, shares
from detectors.evidence import Baseline
from stream.metrics import rates
from stream.metrics.concept_shift import (
    CONCEPT,
    along_axis,
    concept_figures,
    concept_is_measurable,
    is_unclipped,
    label_change,
)
from stream.metrics.declaration import Family, Metric
from stream.metrics.keys import Key
from stream.metrics.watch import RATE_EFFECT_SD, Change, Watch, rate_effect_sd
from stream.plan.fields.base import Axis, Figures, direction_of
from stream.plan.layout import OF_LABELS, Sum
from stream.plan.plan import Plan
from stream.windows.outcomes import Labelled
from stream.windows.summary import SummaryPart

_SQUEEZE = 16  # keeps a residual times a direction inside [0, 1]
_OVERALL_SHARE = 0.4  # of the budget, for the mean residual: a moved base rate is the commonest change
_INTERACTIONS = f"{OF_LABELS}interactions"
_TARGETS = {"binary": "label rate", "multiclass": "accuracy", "regression": "label"}


def _parts(plan: Plan) -> Iterator[SummaryPart]:
    axes = plan.labelling.paired if plan.labelling else []

    def interactions(rows: Labelled) -> Floats:
        scores = np.array([np.array(axis.scores).take(rows.codes[axis.field]) for axis in axes])
        if rows.windows == 1:
            return np.asarray((scores * rows.weighted_residuals @ scores.T)[np.triu_indices(len(axes), 1)])
        products = (first * second * rows.weighted_residuals for first, second in combinations(scores, 2))
        sums = [np.bincount(rows.window_of_row, product, rows.windows) for product in products]
        return np.column_stack(sums)

    if len(axes) > 1:
        yield SummaryPart(
            _INTERACTIONS,
            comb(len(axes), 2),
            of_labels=interactions,
            cells=list(combinations((axis.field for axis in axes), 2)),
        )


def _watches(plan: Plan) -> Iterator[Watch]:
    """Its channels are the mean residual, and the residual along each axis and each pair of them."""
    assert plan.labelling
    reference, axes = plan.reference[None], plan.labelling.axes
    pairs = [[first.field, second.field] for first, second in combinations(plan.labelling.paired, 2)]
    rows = plan.label_sum(reference, Sum.ROWS)[0]
    tables = [[sums[0].sum(axis=0) for sums in along_axis(plan, reference, axis)] for axis in axes]
    usual = [np.nan_to_num(ratio(residuals, counts)) for counts, residuals in tables]
    directions = [_directions(plan, axis) for axis in axes]
    directions[0] = np.vstack([np.ones(axes[0].size), directions[0]])
    usual_interactions = plan.part(plan.reference, _INTERACTIONS, len(pairs)) / max(rows, 1)

    def measure(summaries: Floats) -> tuple[Floats, Floats]:
        labelled, parts = plan.label_sum(summaries, Sum.ROWS)[:, None], []
        for at, direction in enumerate(directions):
            counts, residuals = (sums.sum(axis=1) for sums in along_axis(plan, summaries, axes[at]))
            parts.append((residuals - counts * usual[at]) @ direction.T)
        parts.append(plan.part(summaries, _INTERACTIONS, len(pairs)) - labelled * usual_interactions)
        means = 0.5 + ratio(np.hstack(parts), labelled) / _SQUEEZE
        scale = rates.sample_scale(plan, summaries) * concept_is_measurable(plan, summaries)
        return means, np.broadcast_to(labelled * scale[:, None], means.shape)

    names = [*([axis.field] for axis, own in zip(axes, directions, strict=True) for _ in own), *pairs]

    def describe(period: Floats, expected: Floats, observed: Floats) -> Change:
        overall, *others = (observed - expected) * _SQUEEZE
        # Where an input has moved, a shift that is the same everywhere would seem to lie along it.
        mixes = [shares(along_axis(plan, period, axis)[0].sum(axis=1))[0] for axis in axes]
        slopes = {
            axis.field: (own @ mix)[int(axis is axes[0]) :][:1].sum()
            for axis, own, mix in zip(axes, directions, mixes, strict=True)
        }
        means = [
            *np.concatenate([own @ mix for own, mix in zip(directions, mixes, strict=True)]),
            *(slopes[a] * slopes[b] for a, b in pairs),
        ]
        sizes = np.abs(np.array(others) - overall * np.nan_to_num(means[1:]))
        along = names[1 + int(sizes.argmax())] if sizes.max(initial=0) > abs(overall) / 4 else []
        figures = {"task": plan.config.task, "change": float(overall * plan.label_units), "along": along}
        figures["is_clipped"] = not is_unclipped(plan, period).item()
        return Change(direction_of(0, overall), figures)

    count = len(names)
    variance = (plan.label_sum(reference, Sum.SQUARED_RESIDUAL)[0] + 0.01) / (rows + 1)
    effective = rows * rates.sample_scale(plan, reference)[0] + 1
    dispersion = 4 * variance / _SQUEEZE**2
    baseline = Baseline(np.full(count, 0.5), np.full(count, dispersion), np.full(count, 1 / effective))
    target = (plan.label_sum(reference, Sum.TARGET) + 0.5) / (rows + 1)
    effect_sd = np.append(rate_effect_sd(target), np.full(count - 1, RATE_EFFECT_SD))
    budget_shares = np.append(_OVERALL_SHARE, np.full(count - 1, (1 - _OVERALL_SHARE) / max(count - 1, 1)))
    yield Watch(
        CONCEPT,
        "concept",
        baseline,
        effect_sd,
        budget_shares,
        measure,
        describe,
        is_rough=True,
        only_suspects=True,
    )


def _directions(plan: Plan, axis: Axis) -> Floats:
    """Weights by bin, of mean 0 and variance 1 in the reference: a slope and a bend, or each category."""
    by_code = plan.counts(plan.reference, axis.field)
    mix = np.bincount(axis.bins, by_code, axis.size) / by_code.sum()
    if any(axis.scores):
        sums = np.bincount(axis.bins, by_code * axis.scores, axis.size)
        scores = np.nan_to_num(ratio(sums, mix * by_code.sum()))
        raw = np.array([scores, scores**2])
    else:
        raw = np.eye(axis.size)[mix >= 0.02]
    centred = raw - (raw @ mix)[:, None]
    sd = np.sqrt(centred**2 @ mix)
    return np.asarray(centred[sd > 0.1] / sd[sd > 0.1, None])


def _sentence(_: Key, figures: Figures) -> str:
    along, size = figures["along"], label_change(figures["task"], figures["change"])
    size += " or beyond" * figures["is_clipped"]
    where = f", and most along {' and '.join(along)}{' together' * (len(along) > 1)}" if along else ""
    return f"{_TARGETS[figures['task']]} for the same inputs: {size} on average{where}"


FAMILY = Family(
    metrics=[
        Metric(
            "concept_shift_directional",
            "Directional concept shift",
            "Mean change in the label for the same score",
        ),
        Metric(
            "concept_shift_absolute",
            "Concept shift",
            "Mean size of the change in the label for the same inputs; a lower bound, and near 0 if none",
            sentence=_sentence,
        ),
        Metric(
            "concept_shift_uniform",
            "Uniform concept shift",
            "Mean size of the change in the label over a feature's range",
        ),
    ],
    label_figures=concept_figures,
    label_watches=_watches,
    parts=_parts,
)
