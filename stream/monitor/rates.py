"""The rates that are reported and watched, each as hits and events by window and group."""

from collections.abc import Callable

import numpy as np

from detectors.arrays import Floats, Mask, ratio
from stream.windows.groups import Attribute
from stream.windows.layout import EVERYONE, Sum
from stream.windows.plan import Plan

Counts = tuple[Floats, Floats]
Rate = Callable[[Plan, Floats, str], Counts]
LEAST_BASELINE_SHARE = 0.02
_FAVOURABLE, _PREDICTS_ONE = [2, 4], [3, 4]  # decision states
_TELLING_ABSENCE = 5


def favourable(plan: Plan, summaries: Floats, attribute: str = EVERYONE) -> Counts:
    decided = plan.decided(summaries, attribute)
    return decided[..., _FAVOURABLE].sum(axis=-1), decided[..., 1:].sum(axis=-1)


def label_rate(plan: Plan, summaries: Floats, attribute: str = EVERYONE) -> Counts:
    table = _labelled(plan, summaries, attribute)
    return table[..., 1].sum(axis=-1), table.sum(axis=(-2, -1))


def precision(plan: Plan, summaries: Floats, attribute: str = EVERYONE) -> Counts:
    table = _labelled(plan, summaries, attribute)[:, :, _PREDICTS_ONE]
    return table[..., 1].sum(axis=-1), table.sum(axis=(-2, -1))


def recall(plan: Plan, summaries: Floats, attribute: str = EVERYONE) -> Counts:
    return _predicted_one(plan, summaries, attribute, label=1)


def false_positives(plan: Plan, summaries: Floats, attribute: str = EVERYONE) -> Counts:
    return _predicted_one(plan, summaries, attribute, label=0)


def accuracy(plan: Plan, summaries: Floats, attribute: str = EVERYONE) -> Counts:
    scale = (sample_scale(plan, summaries) * all_decisions_labelled(plan, summaries))[:, None]
    events, wrong = (
        summaries[:, part].sum(axis=1, keepdims=True) for part in (plan.layout.measured, plan.layout.losses)
    )
    return scale * np.maximum(events - wrong, 0), scale * events


def label_sum(plan: Plan, summaries: Floats, which: Sum) -> Floats:
    return summaries[:, plan.layout.label_sums][:, which]


def sample_scale(plan: Plan, summaries: Floats) -> Floats:
    """Turns weighted counts into the events that they are worth; 1 unless decisions were sampled."""
    return np.nan_to_num(
        ratio(label_sum(plan, summaries, Sum.ROWS), label_sum(plan, summaries, Sum.SQUARED_WEIGHT))
    )


def all_decisions_labelled(plan: Plan, summaries: Floats) -> Mask:
    """False where one kind of decision gets no labels, as when only approved loans can default."""
    if not plan.config.has_classes:
        return np.ones(len(summaries), bool)
    if plan.config.labels and "decision" in plan.config.labels.where:
        return np.zeros(len(summaries), bool)
    decided, labelled = plan.decided(summaries)[:, 0, 1:], plan.labelled(summaries)[:, 0, 1:].sum(axis=-1)
    expected = decided * np.nan_to_num(ratio(labelled, decided)).max(axis=1, keepdims=True)
    return np.asarray(~np.any((labelled == 0) & (expected >= _TELLING_ABSENCE), axis=1))


def can_be_baseline(attribute: Attribute, events: Floats) -> Mask:
    is_named = np.arange(len(attribute.groups)) < len(attribute.named)
    return np.asarray(
        is_named & (events > 0) & (events >= LEAST_BASELINE_SHARE * events.sum(axis=-1, keepdims=True))
    )


def best_treated(attribute: Attribute, hits: Floats, events: Floats) -> Floats:
    return np.asarray(
        np.argmax(np.where(can_be_baseline(attribute, events), ratio(hits, events), -1), axis=-1)
    )


def baseline_of(plan: Plan, attribute: Attribute) -> int:
    """What gaps are measured against: the group that the config names, or the reference's best treated."""
    if attribute.baseline is not None:
        return attribute.baseline
    return int(best_treated(attribute, *favourable(plan, plan.reference[None], attribute.name))[0])


def gaps_of(plan: Plan) -> dict[str, Rate]:
    """Each gap that the plan can measure, and the rate that it is a gap in."""
    gaps: dict[str, Rate] = {"parity_gap": favourable}
    if has_label_rate(plan):
        gaps["label_rate_gap"] = label_rate
    if plan.labelling and plan.config.task == "binary":
        gaps |= {"tpr_gap": recall, "fpr_gap": false_positives}
    return gaps


def has_label_rate(plan: Plan) -> bool:
    task = plan.config.task
    return bool(
        plan.labelling and (task == "binary" or (task == "multiclass" and plan.config.positive_labels))
    )


def _labelled(plan: Plan, summaries: Floats, attribute: str) -> Floats:
    return plan.labelled(summaries, attribute) * sample_scale(plan, summaries)[:, None, None, None]


def _predicted_one(plan: Plan, summaries: Floats, attribute: str, label: int) -> Counts:
    table = (
        _labelled(plan, summaries, attribute)[..., label]
        * all_decisions_labelled(plan, summaries)[:, None, None]
    )
    return table[..., _PREDICTS_ONE].sum(axis=-1), table[..., 1:].sum(axis=-1)
