"""Performance without labels, from the outcome model, and how much of a measured change the inputs explain.

A plan with no outcome model estimates only accuracy, from the reference's accuracy in each bin of the score.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from detectors.arrays import Floats, ratio, shares
from detectors.intervals import Z_95, wilson
from detectors.performance import auc, auc_interval
from stream.metrics import rates
from stream.metrics.declaration import Family, Figure, Metric, says
from stream.metrics.keys import Key
from stream.metrics.means import Unclipped, mean_loss, mean_watch
from stream.metrics.watch import FALL, RISE, Watch, rate_watch
from stream.plan.fields.base import VALUES
from stream.plan.labelling import ERROR_RANGE_SD, Labelling, can_be_labelled
from stream.plan.layout import DECISION_STATES, EVENTS
from stream.plan.plan import STATE, Plan
from stream.windows.summary import Binned, SummaryPart

_PART = "outcomes"
_WEIGHT = 0.25  # of the budget, against a field's: they move only when some input does
_PREDICTS_ONE = slice(3, None)  # decision states


def _tables(plan: Plan, labelling: Labelling) -> dict[str, int]:
    """The part's tables by their sizes. Each has a row of events, and a row of the sums of a value."""
    sizes = {"loss": labelling.leading.size}
    if plan.config.task == "regression":
        sizes["square"] = 1
    elif plan.config.task == "binary":
        sizes["by_state"] = DECISION_STATES
        sizes |= {"by_score": score.value_bins + 2} if (score := plan.roles.score) else {}
    return sizes


def _parts(plan: Plan) -> Iterator[SummaryPart]:
    if (labelling := plan.labelling) and labelling.outcome:
        yield SummaryPart(_PART, 2 * sum(_tables(plan, labelling).values()), partial(_summarise, plan))


def _summarise(plan: Plan, binned: Binned) -> Floats:
    labelling, codes, split, task = plan.labelling, binned.codes, binned.split, plan.config.task
    assert labelling and labelling.outcome
    predicted = labelling.outcome.predict(codes)
    eligible, leading = can_be_labelled(plan.config, binned.events), codes[labelling.leading.field]
    eligible = eligible & (leading < plan.by_name[labelling.leading.field].value_bins)
    if task == "regression":
        measured, loss = eligible, predicted
    else:
        measured = eligible & (codes[STATE] > 0)
        is_right_if_one = codes[STATE] >= _PREDICTS_ONE.start if task == "binary" else True
        loss = np.where(is_right_if_one, 1 - predicted, predicted)
    tables = {
        "loss": (labelling.leading.bins.take(leading), measured, loss),
        "square": (np.zeros_like(leading), measured, loss**2),
        "by_state": (codes[STATE], eligible, predicted),
        "by_score": (leading, eligible, predicted),
    }
    sums: list[Floats] = []
    for name, size in _tables(plan, labelling).items():
        cells, counted, values = tables[name]
        sums += [split.totals(cells, size, counted), split.totals(cells, size, counted * values)]
    return np.hstack(sums)


def _table(plan: Plan, summaries: Floats, name: str) -> list[Floats]:
    assert plan.labelling
    sizes = _tables(plan, plan.labelling)
    parts = np.split(
        plan.part(summaries, _PART, 2 * sum(sizes.values())), 2 * np.cumsum([*sizes.values()]), axis=1
    )
    is_known = rates.scores_are_on_scale(plan, summaries) & rates.decisions_are_readable(plan, summaries)
    events, sums = np.split(parts[list(sizes).index(name)] * is_known[:, None], 2, axis=1)
    return [events, sums.clip(0, None if plan.config.task == "regression" else events)]


def estimated_rates(plan: Plan, summaries: Floats) -> dict[str, tuple[Floats, Floats]]:
    """The hits and events of each rate that can be estimated."""
    if not (plan.labelling and plan.labelling.outcome) or plan.config.task == "regression":
        return {}
    found, (sees_all,) = {}, rates.all_decisions_labelled(plan, plan.reference[None])
    if plan.config.has_classes:
        events, wrong = (sums.sum(axis=1) * sees_all for sums in _table(plan, summaries, "loss"))
        found["accuracy"] = events - wrong, events
    if plan.config.task == "binary":
        events, positive = _table(plan, summaries, "by_state")
        found["label_rate"], hits = (
            (positive.sum(axis=1), events.sum(axis=1)),
            positive[:, _PREDICTS_ONE].sum(axis=1),
        )
        if plan.config.has_classes:
            found["precision"] = hits, events[:, _PREDICTS_ONE].sum(axis=1)
            found["recall"] = hits * sees_all, positive[:, 1:].sum(axis=1) * sees_all
    return found


def _auc(plan: Plan, summaries: Floats) -> tuple[Floats, Floats, Floats]:
    """The estimate, and the negatives and positives that it expects."""
    order = -1 if plan.config.score_is_inverted else 1
    has_both_labels = plan.labelled(plan.reference[None]).sum(axis=(0, 1, 2)).all()
    sees_all = has_both_labels & rates.all_decisions_labelled(plan, plan.reference[None])[0]
    events, positives = (
        sums[:, VALUES][:, ::order] * sees_all for sums in _table(plan, summaries, "by_score")
    )
    return auc(events - positives, positives), (events - positives).sum(axis=1), positives.sum(axis=1)


def _errors(plan: Plan, summaries: Floats) -> tuple[Floats, Floats, Floats]:
    """The mean size and the mean square, in units of `error_sd`, and the events."""
    assert plan.labelling and plan.labelling.outcome
    (events, sizes), (_, squares) = (
        [own.sum(axis=1) for own in _table(plan, summaries, name)] for name in ("loss", "square")
    )
    return ratio(sizes, events), plan.labelling.outcome.square_factor * ratio(squares, events), events


def _figures(plan: Plan, summaries: Floats, _: bool) -> Iterator[Figure]:
    """An interval says where the measured figure will lie. It allows for the reference's size too."""
    if not (labelling := plan.labelling):
        return
    if not (outcome := labelling.outcome):
        yield from _from_the_score_alone(plan, labelling, summaries)
        return
    worth = 1 / (1 + summaries[:, EVENTS] / outcome.rows)
    for metric, (hits, events) in estimated_rates(plan, summaries).items():
        if metric != "label_rate":
            interval = wilson(np.minimum(hits, events) * worth, events * worth)
            yield Figure(Key(f"estimated_{metric}"), events, ratio(hits, events), interval)
    if "by_score" in _tables(plan, labelling):
        area, negatives, positives = _auc(plan, summaries)
        interval = auc_interval(area, negatives * worth, positives * worth)
        yield Figure(Key("estimated_auc"), negatives + positives, area, interval)
    if plan.config.task == "regression":
        size, square, events = _errors(plan, summaries)
        for metric, value, variance in (
            ("estimated_mae", size, square - size**2),
            ("estimated_rmse", np.sqrt(square), square * (outcome.kurtosis - 1) / 4),
        ):
            half = Z_95 * np.sqrt(ratio(np.maximum(variance, 0), events * worth))
            value, low, high = labelling.error_sd * np.array(
                [value, np.maximum(value - half, 0), value + half]
            )
            yield Figure(Key(metric), events, value, (low, high))


def _from_the_score_alone(plan: Plan, labelling: Labelling, summaries: Floats) -> Iterator[Figure]:
    if plan.config.has_classes:
        axis = labelling.leading
        mix = shares(plan.counts(summaries, axis.field) @ np.eye(axis.size)[axis.bins])
        has_basis = mix @ (plan.reference[plan.layout.measured] > 0) > 0.5
        has_basis &= rates.scores_are_on_scale(plan, summaries)
        estimate = np.where(has_basis, 1 - mix @ _reference_losses(plan), np.nan)
        yield Figure(Key("estimated_accuracy"), summaries[:, EVENTS], estimate)


def _watches(plan: Plan) -> Iterator[Watch]:
    if not (labelling := plan.labelling) or not labelling.outcome:
        return

    def rate(metric: str, summaries: Floats) -> tuple[Floats, Floats]:
        return estimated_rates(plan, summaries)[metric]

    def area(summaries: Floats) -> tuple[Floats, Floats]:
        value, negatives, positives = _auc(plan, summaries)
        return value, np.nan_to_num(ratio(negatives * positives, negatives + positives))

    def size(summaries: Floats) -> tuple[Floats, Floats]:
        mean, _, events = _errors(plan, summaries)
        return mean / ERROR_RANGE_SD, events

    watches = [
        rate_watch(Key(f"estimated_{metric}"), "performance", partial(rate, metric), plan.reference)
        for metric in estimated_rates(plan, plan.reference[None])
        if metric != "label_rate"
    ]
    if "by_score" in _tables(plan, labelling):
        watches.append(mean_watch(plan, "estimated_auc", area, None))
    yield from (replace(watch, sides=FALL, weight=_WEIGHT) for watch in watches)
    if plan.config.task == "regression":
        units, square = ERROR_RANGE_SD * labelling.error_sd, _errors(plan, plan.reference[None])[1]
        in_units = Unclipped(lambda stack: size(stack)[0] * units, lambda mean: mean * units)
        watch = mean_watch(plan, "estimated_mae", size, square / ERROR_RANGE_SD**2, in_units)
        yield replace(watch, sides=RISE, weight=_WEIGHT)


def split_change(plan: Plan, summaries: Floats, _: bool = False) -> Iterator[Figure]:
    """The change from the reference that the new mix of inputs explains, and the rest."""
    if plan.config.task == "binary" and not plan.config.has_classes:
        return
    both = np.vstack([summaries, plan.reference])
    measured, losses, expected = both[:, plan.layout.measured], mean_loss(plan, both), _reference_losses(plan)
    if plan.labelling and plan.labelling.outcome:
        events, sums = _table(plan, both, "loss")
        units = plan.labelling.error_sd if plan.config.task == "regression" else 1
        expected = np.where(events > 0, units * ratio(sums, events), expected)
    # By the labelled decisions' own mix of scores, since labels may come for some more than for others.
    expected = np.where(
        rates.scores_are_on_scale(plan, both), np.sum(shares(measured) * expected, axis=1), np.nan
    )
    change, events = losses[:-1] - losses[-1], measured[:-1].sum(axis=1)
    from_inputs = np.where(np.isnan(change), np.nan, expected[:-1] - expected[-1])
    name, sign = ("mae", 1) if plan.config.task == "regression" else ("accuracy", -1)
    yield Figure(Key(f"{name}_change_from_inputs"), events, sign * from_inputs)
    yield Figure(Key(f"{name}_change_from_concept"), events, sign * (change - from_inputs))


def _reference_losses(plan: Plan) -> Floats:
    losses, overall = plan.reference[plan.layout.losses], mean_loss(plan, plan.reference[None])
    measured = plan.reference[plan.layout.measured]
    return np.where((measured > 0) & ~np.isnan(overall), ratio(losses, measured), overall)


def _estimate(name: str, title: str, is_share: bool = True) -> Metric:
    return Metric(
        f"estimated_{name}",
        f"Estimated {title}",
        f"The {title} that the inputs lead to if the concept holds; needs no labels",
        "share" if is_share else "number",
        has_interval=True,
        sentence=says("estimated AUC", "{:.3f}".format) if name == "auc" else None,
        is_performance=True,
    )


FAMILY = Family(
    metrics=[
        *(_estimate(name, name) for name in ("accuracy", "precision", "recall")),
        _estimate("auc", "AUC", is_share=False),
        _estimate("mae", "mean absolute error", is_share=False),
        _estimate("rmse", "RMSE", is_share=False),
        Metric(
            "accuracy_change_from_inputs",
            "From inputs",
            "Change in accuracy that the mix of inputs explains",
            "share",
        ),
        Metric(
            "accuracy_change_from_concept", "From the concept", "The rest of the change in accuracy", "share"
        ),
        Metric(
            "mae_change_from_inputs",
            "From inputs",
            "Change in mean absolute error that the mix of inputs explains",
        ),
        Metric(
            "mae_change_from_concept", "From the concept", "The rest of the change in mean absolute error"
        ),
    ],
    figures=_figures,
    label_figures=split_change,
    watches=_watches,
    parts=_parts,
)
