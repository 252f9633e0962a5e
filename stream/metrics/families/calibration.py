"""Whether a binary model's scores mean what they say, by decile or by the user's own grades."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from detectors.arrays import Floats, Ints, ratio, shares
from stream.metrics import rates
from stream.metrics.declaration import Family, Figure, Metric
from stream.metrics.keys import Key
from stream.metrics.means import scored_mean
from stream.plan.fields.base import VALUES
from stream.plan.fields.numeric import NumericField
from stream.plan.layout import OF_LABELS, Sum
from stream.plan.plan import Plan
from stream.windows.outcomes import Labelled
from stream.windows.summary import SummaryPart

_RESIDUALS = f"{OF_LABELS}residuals_by_score"


class Bands(NamedTuple):
    """By window and band, from the lowest scores to the highest."""

    events: Floats
    labelled: Floats
    positives: Floats
    predicted: Floats
    """The positives that the scores promised. NaN if they are not probabilities."""


def banded_score(plan: Plan) -> NumericField | None:
    """The score, if it is a binary model's and there are labels."""
    return plan.roles.score if plan.config.task == "binary" and plan.labelling else None


def decile_starts(plan: Plan, score: NumericField) -> Ints:
    """The first code of each tenth of the reference's scores. Tied scores stay together."""
    mix = shares(plan.counts(plan.reference, score.name)[VALUES])
    filled = np.flatnonzero(mix)
    _, firsts = np.unique(np.floor(10 * (np.cumsum(mix) - mix / 2))[filled], return_index=True)
    return np.append(0, filled[firsts[1:]])


def bands(plan: Plan, score: NumericField, summaries: Floats, starts: Ints) -> Bands:
    """`starts` has the first code of each band."""
    scale = rates.sample_scale(plan, summaries)[:, None]
    by_label = summaries[:, plan.layout.labels_by_score].reshape(len(summaries), -1, 2)
    residuals = plan.part(summaries, _RESIDUALS, score.value_bins + 2)
    events, labelled, positives, residuals = (
        np.add.reduceat(own[:, VALUES], starts, axis=1)
        for own in (plan.counts(summaries, score.name), by_label.sum(axis=-1), by_label[..., 1], residuals)
    )
    scored = plan.label_sum(summaries, Sum.SCORED)[:, None]
    are_chances = scored >= (1 - rates.STRAY_SHARE) * labelled.sum(axis=1, keepdims=True)
    predicted = np.where(are_chances, positives - residuals, np.nan)
    return Bands(events, scale * labelled, scale * positives, scale * predicted)


def _probability(plan: Plan) -> NumericField | None:
    return banded_score(plan) if plan.labelling and plan.labelling.is_probability else None


def _parts(plan: Plan) -> Iterator[SummaryPart]:
    if score := _probability(plan):
        name, size = score.name, score.value_bins + 2

        def residuals(rows: Labelled) -> Floats:
            cells = rows.window_of_row * size + rows.codes[name]
            return 1.0 * np.bincount(cells, rows.weighted_residuals, rows.windows * size).reshape(-1, size)

        yield SummaryPart(_RESIDUALS, size, of_labels=residuals)


def _figures(plan: Plan, summaries: Floats, _: bool) -> Iterator[Figure]:
    if score := _probability(plan):
        found = bands(plan, score, summaries, decile_starts(plan, score))
        events = scored_mean(plan, summaries, Sum.ROWS)[1]
        error = ratio(np.abs(found.positives - found.predicted).sum(axis=1), found.labelled.sum(axis=1))
        yield Figure(Key("calibration_error"), events, np.where(events > 0, error, np.nan))


FAMILY = Family(
    metrics=[
        Metric(
            "calibration_error",
            "Calibration error",
            "Mean gap between the predicted and the actual label rate, over the score's deciles",
            "share",
            is_performance=True,
        )
    ],
    label_figures=_figures,
    parts=_parts,
)
