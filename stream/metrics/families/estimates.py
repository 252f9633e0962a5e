"""What the mix of scores alone says of performance, and how much of a change it explains."""

from collections.abc import Iterator

import numpy as np

from detectors.arrays import Floats, ratio, shares
from stream.metrics import rates
from stream.metrics.declaration import Family, Figure, Metric
from stream.metrics.keys import Key
from stream.metrics.means import mean_loss
from stream.plan.layout import EVENTS
from stream.plan.plan import Plan


def _estimate(plan: Plan, summaries: Floats, _: bool) -> Iterator[Figure]:
    """Each score bin's accuracy in the reference, weighted by its share now. It cannot see concept drift."""
    if plan.labelling and plan.config.has_classes:
        axis = plan.labelling.leading
        mix = shares(plan.counts(summaries, axis.field) @ np.eye(axis.size)[axis.bins])
        has_basis = mix @ (plan.reference[plan.layout.measured] > 0) > 0.5
        has_basis &= rates.scores_are_on_scale(plan, summaries)
        estimate = np.where(has_basis, 1 - mix @ _reference_losses(plan), np.nan)
        yield Figure(Key("estimated_accuracy"), summaries[:, EVENTS], estimate)


def split_change(plan: Plan, summaries: Floats, _: bool = False) -> Iterator[Figure]:
    """The change from the reference that the new mix of scores explains, and the rest."""
    if plan.config.task == "binary" and not plan.config.has_classes:
        return
    measured = summaries[:, plan.layout.measured]
    expected, loss = shares(measured) @ _reference_losses(plan), mean_loss(plan, summaries)
    expected[~rates.scores_are_on_scale(plan, summaries)] = np.nan
    name, sign = ("mae", 1) if plan.config.task == "regression" else ("accuracy", -1)
    from_inputs = np.where(np.isnan(loss), np.nan, expected - mean_loss(plan, plan.reference[None]))
    yield Figure(Key(f"{name}_change_from_inputs"), measured.sum(axis=1), sign * from_inputs)
    yield Figure(Key(f"{name}_change_from_concept"), measured.sum(axis=1), sign * (loss - expected))


def _reference_losses(plan: Plan) -> Floats:
    losses, overall = plan.reference[plan.layout.losses], mean_loss(plan, plan.reference[None])
    measured = plan.reference[plan.layout.measured]
    return np.where((measured > 0) & ~np.isnan(overall), ratio(losses, measured), overall)


FAMILY = Family(
    metrics=[
        Metric(
            "estimated_accuracy",
            "Estimated accuracy",
            "Accuracy if the concept holds; needs no labels",
            "share",
            is_performance=True,
        ),
        Metric(
            "accuracy_change_from_inputs",
            "From inputs",
            "Change in accuracy that the mix of scores explains",
            "share",
        ),
        Metric(
            "accuracy_change_from_concept", "From the concept", "The rest of the change in accuracy", "share"
        ),
        Metric(
            "mae_change_from_inputs",
            "From inputs",
            "Change in mean absolute error that the mix of scores explains",
        ),
        Metric(
            "mae_change_from_concept", "From the concept", "The rest of the change in mean absolute error"
        ),
    ],
    figures=_estimate,
    label_figures=split_change,
)
