"""How well the model does, by the window of the decision."""

from collections.abc import Iterator

import numpy as np

from detectors.arrays import Floats, ratio, shares
from detectors.intervals import Z_95
from detectors.performance import auc, auc_interval, auc_slack, macro_f1
from stream.monitor import rates
from stream.monitor.catalogue import Key
from stream.monitor.figures.base import Figure, rate_figure
from stream.windows.layout import EVENTS, Sum
from stream.windows.plan import Plan

_MOST_AUC_SLACK = 0.01  # within the range, where scores are smooth and the true error is a small part of it
_MOST_AUC_SLACK_OUTSIDE = 0.001  # beyond the range, where the error can be all of it


def rates_of(plan: Plan) -> dict[str, rates.Rate]:
    found: dict[str, rates.Rate] = {"label_rate": rates.label_rate} if rates.has_label_rate(plan) else {}
    if plan.config.has_classes:
        found["accuracy"] = rates.accuracy
        if plan.config.task == "binary":
            found |= {"precision": rates.precision, "recall": rates.recall}
    return found


def labels_by_score(plan: Plan, summaries: Floats) -> tuple[Floats, Floats]:
    """The negatives and the positives in each bin, from least to most likely positive."""
    scale = rates.sample_scale(plan, summaries) * rates.all_decisions_labelled(plan, summaries)
    table = (
        summaries[:, plan.layout.labels_by_score].reshape(len(summaries), -1, 2)[:, :-2]
        * scale[:, None, None]
    )
    table = table[:, ::-1] if plan.config.score_is_inverted else table
    return table[..., 0], table[..., 1]


def area_under_curve(plan: Plan, summaries: Floats) -> tuple[Floats, Floats, Floats]:
    """The AUC, the negatives and the positives. Where scores crowd into few bins, it has no value."""
    bins, both = plan.bins["score"], labels_by_score(plan, np.vstack([summaries, plan.reference]))
    assert bins.type == "numeric"
    is_mixed = ~bins.holds_one_value[:: -1 if plan.config.score_is_inverted else 1]
    is_outside = np.isin(np.arange(bins.value_bins), (0, bins.value_bins - 1))
    slack = np.nan_to_num(auc_slack(*both, is_mixed))
    is_sure = slack <= _MOST_AUC_SLACK + 2 * slack[-1]
    is_sure &= auc_slack(*both, is_outside) <= _MOST_AUC_SLACK_OUTSIDE
    return np.where(is_sure, auc(*both), np.nan)[:-1], both[0][:-1].sum(axis=1), both[1][:-1].sum(axis=1)


def confusion(plan: Plan, summaries: Floats) -> Floats:
    """By window, decision and label."""
    scale = rates.sample_scale(plan, summaries) * rates.all_decisions_labelled(plan, summaries)
    cells = summaries[:, plan.layout.confusion] * scale[:, None]
    return cells.reshape(len(summaries), *[round(cells.shape[1] ** 0.5)] * 2)


def scored_mean(plan: Plan, summaries: Floats, which: Sum) -> tuple[Floats, Floats]:
    """A sum's mean over the labelled rows that have a prediction, and the events that they are worth."""
    scored = rates.label_sum(plan, summaries, Sum.SCORED) * rates.all_decisions_labelled(plan, summaries)
    scored = scored * rates.labels_are_readable(plan, summaries)
    if plan.config.task == "binary":  # a score outside 0 to 1 is no probability, and was left out
        with_score = summaries[:, plan.layout.labels_by_score][:, :-4].sum(axis=1)
        scored = scored * (scored >= (1 - rates.STRAY_SHARE) * with_score)
    mean = ratio(rates.label_sum(plan, summaries, which), scored)
    return np.where(np.isfinite(mean), mean, np.nan), scored * rates.sample_scale(plan, summaries)


def performance_figures(plan: Plan, summaries: Floats) -> Iterator[Figure]:
    eligible = summaries[:, plan.layout.eligible]
    coverage = np.minimum(ratio(rates.label_sum(plan, summaries, Sum.ROWS), eligible), 1)
    yield Figure(Key("label_coverage"), eligible, coverage)
    for metric, rate in rates_of(plan).items():
        hits, events = rate(plan, summaries, "")
        yield rate_figure(Key(metric), hits[:, 0], events[:, 0])
    if plan.config.task == "regression":
        yield from _errors(plan, summaries)
    elif plan.config.task == "multiclass":
        table = confusion(plan, summaries)
        has_new_class = table[:, -1].any(axis=1) | table[:, :, -1].any(axis=1)  # how many cannot be told
        yield Figure(
            Key("macro_f1"), table.sum(axis=(1, 2)), np.where(has_new_class, np.nan, macro_f1(table))
        )
    elif plan.config.fields.score:
        yield from _scores(plan, summaries)
    yield from _split_change(plan, summaries)


def expected_figures(plan: Plan, summaries: Floats) -> Iterator[Figure]:
    """Each score bin's accuracy in the reference, weighted by its share now. It cannot see concept drift."""
    if plan.labelling and plan.config.has_classes:
        axis = plan.labelling.axes[0]
        mix = shares(plan.counts(summaries, axis.field) @ np.eye(axis.size)[axis.bins])
        has_basis = mix @ (plan.reference[plan.layout.measured] > 0) > 0.5
        has_basis &= rates.scores_are_on_scale(plan, summaries)
        estimate = np.where(has_basis, 1 - mix @ _reference_losses(plan), np.nan)
        yield Figure(Key("estimated_accuracy"), summaries[:, EVENTS], estimate)


def _scores(plan: Plan, summaries: Floats) -> Iterator[Figure]:
    area, *totals = area_under_curve(plan, summaries)
    yield Figure(Key("auc"), totals[0] + totals[1], area, auc_interval(area, *totals))
    if plan.labelling and plan.labelling.is_probability:
        mean, events = scored_mean(plan, summaries, Sum.SQUARED_ERROR)
        yield _mean_figure("brier", mean, scored_mean(plan, summaries, Sum.FOURTH_POWER)[0], events)


def _errors(plan: Plan, summaries: Floats) -> Iterator[Figure]:
    square, events = scored_mean(plan, summaries, Sum.SQUARED_ERROR)
    yield _mean_figure("mae", mean_loss(plan, summaries), square, events)
    yield Figure(Key("rmse"), events, np.sqrt(square))
    yield _mean_figure("bias", scored_mean(plan, summaries, Sum.ERROR)[0], square, events)


def _mean_figure(metric: str, mean: Floats, square: Floats, events: Floats) -> Figure:
    with np.errstate(over="ignore"):
        half = Z_95 * np.sqrt(ratio(np.maximum(square - mean**2, 0), events - 1))
    return Figure(Key(metric), events, mean, (mean - half, mean + half))


def _split_change(plan: Plan, summaries: Floats) -> Iterator[Figure]:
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


def mean_loss(plan: Plan, summaries: Floats) -> Floats:
    measured = summaries[:, plan.layout.measured].sum(axis=1) * rates.errors_are_known(plan, summaries)
    return ratio(summaries[:, plan.layout.losses].sum(axis=1), measured)


def _reference_losses(plan: Plan) -> Floats:
    losses, overall = plan.reference[plan.layout.losses], mean_loss(plan, plan.reference[None])
    measured = plan.reference[plan.layout.measured]
    return np.where((measured > 0) & ~np.isnan(overall), ratio(losses, measured), overall)
