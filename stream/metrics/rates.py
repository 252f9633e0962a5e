"""The rates that are reported and watched, each as hits and events by window and group."""

from collections.abc import Callable

import numpy as np

from detectors.arrays import Floats, Ints, Mask, ratio, shares
from stream.plan.fields.base import VALUES
from stream.plan.groups import Attribute
from stream.plan.layout import EVENTS, EVERYONE, Sum
from stream.plan.plan import Plan

Counts = tuple[Floats, Floats]
Rate = Callable[[Plan, Floats, str], Counts]
LEAST_BASELINE_SHARE = 0.02
_FAVOURABLE = [2, 4]  # decision states
_PREDICTS_ONE = [3, 4]
_TELLING_ABSENCE = 5  # where this many events were expected, none at all is not chance
FEWEST_EVENTS = 5
"""A figure of fewer events would come close to showing one of them."""
STRAY_SHARE = 0.01
"""Unreadable values up to this share are left out of a figure. More are a new coding, and void it."""
_MOST_OFF_SCALE = 0.05  # of the scores; past it, the reference says too little about what a score means


def favourable(plan: Plan, summaries: Floats, attribute: str = EVERYONE) -> Counts:
    """Decisions that are good for the person, of all decisions."""
    decided = plan.decided(summaries, attribute) * ~_are_recoded(plan, summaries)[:, None, None]
    return decided[..., _FAVOURABLE].sum(axis=-1), decided[..., 1:].sum(axis=-1)


def label_rate(plan: Plan, summaries: Floats, attribute: str = EVERYONE) -> Counts:
    """Positive labels, of all labels."""
    table = _labelled(plan, summaries, attribute)
    return table[..., 1].sum(axis=-1), table.sum(axis=(-2, -1))


def precision(plan: Plan, summaries: Floats, attribute: str = EVERYONE) -> Counts:
    """Positive labels, of the labelled decisions that predict one."""
    table = _labelled(plan, summaries, attribute)[:, :, _PREDICTS_ONE]
    table = table * decisions_are_readable(plan, summaries)[:, None, None, None]
    return table[..., 1].sum(axis=-1), table.sum(axis=(-2, -1))


def recall(plan: Plan, summaries: Floats, attribute: str = EVERYONE) -> Counts:
    """Decisions that predict label 1, of those that got it."""
    return _predicted_one(plan, summaries, attribute, label=1)


def false_positives(plan: Plan, summaries: Floats, attribute: str = EVERYONE) -> Counts:
    """Decisions that predict label 1, of those that got label 0."""
    return _predicted_one(plan, summaries, attribute, label=0)


def accuracy(plan: Plan, summaries: Floats, attribute: str = EVERYONE) -> Counts:
    """Right decisions, of the labelled ones. It is always for everyone, whatever the attribute."""
    scale = (sample_scale(plan, summaries) * errors_are_known(plan, summaries))[:, None]
    events = summaries[:, plan.layout.measured].sum(axis=1, keepdims=True)
    wrong = summaries[:, plan.layout.losses].sum(axis=1, keepdims=True)
    return scale * np.maximum(events - wrong, 0), scale * events


def group_share(plan: Plan, attribute: str, group: int, summaries: Floats) -> Counts:
    """One group's events, of all events. It is by window alone."""
    sizes = plan.decided(summaries, attribute).sum(axis=-1)
    return sizes[:, group], sizes.sum(axis=1)


def coverage(plan: Plan, summaries: Floats) -> Counts:
    """Labelled decisions, of those that can get a label. It is by window alone."""
    eligible = summaries[:, plan.layout.eligible]
    return np.minimum(plan.label_sum(summaries, Sum.ROWS), eligible), eligible


def sample_scale(plan: Plan, summaries: Floats) -> Floats:
    """Turns weighted counts into the events that they are worth; 1 unless decisions were sampled."""
    scale = ratio(plan.label_sum(summaries, Sum.ROWS), plan.label_sum(summaries, Sum.SQUARED_WEIGHT))
    return np.where(labels_are_readable(plan, summaries), np.nan_to_num(scale), 0)


def labels_are_readable(plan: Plan, summaries: Floats) -> Mask:
    """False where binary labels are not coded as expected, so that those left are no fair sample."""
    if plan.config.task != "binary":
        return np.ones(len(summaries), bool)
    both = np.vstack([summaries, plan.reference])
    miscoded, by_label = both[:, plan.layout.miscoded.start], plan.labelled(both).sum(axis=(1, 2))
    share = ratio(miscoded, miscoded + by_label.sum(axis=1))
    # The reference may use such a number for "not known yet". With no labels of its own, it cannot say.
    is_recoded = (by_label.min(axis=1) == 0) | (share > STRAY_SHARE + 2 * share[-1])
    return np.asarray(~(is_recoded & (miscoded > 0))[:-1])


def decisions_are_readable(plan: Plan, summaries: Floats) -> Mask:
    """False where decisions that the reference lacks leave it unknown whether they were right."""
    decision = plan.roles.decision
    if decision and plan.unreadable_decision is not None:
        unreadable = plan.counts(summaries, decision.name)[:, plan.unreadable_decision]
        return np.asarray(unreadable <= STRAY_SHARE * summaries[:, EVENTS])
    if decision and plan.labelling and plan.config.task == "multiclass":
        size = len(plan.labelling.classes) + 1
        of_new_decisions = summaries[:, plan.layout.confusion][:, -size:]
        return np.asarray(~of_new_decisions[:, len(decision.categories) :].any(axis=1))
    return ~_are_recoded(plan, summaries)


def _are_recoded(plan: Plan, summaries: Floats) -> Mask:
    """New decisions beside the known ones are just more kinds. In place of one, they are a new coding."""
    decision = plan.roles.decision
    if not decision or not (counts := plan.counts(summaries, decision.name))[:, decision.unseen].any():
        return np.zeros(len(summaries), bool)
    expected = shares(plan.counts(plan.reference, decision.name)) * summaries[:, EVENTS, None]
    has_gone = ((counts == 0) & (expected >= _TELLING_ABSENCE))[:, : decision.unseen].any(axis=1)
    return np.asarray(has_gone & (counts[:, decision.unseen] > STRAY_SHARE * summaries[:, EVENTS]))


def errors_are_known(plan: Plan, summaries: Floats) -> Mask:
    """False where wrong decisions cannot be counted: a coding is new, or some kind gets no labels."""
    readable = labels_are_readable(plan, summaries) & decisions_are_readable(plan, summaries)
    return readable & all_decisions_labelled(plan, summaries)


def scores_are_on_scale(plan: Plan, summaries: Floats) -> Mask:
    """False where a classifier's scores lie far outside the reference's, as percentages do."""
    if not (score := plan.roles.score) or plan.config.task == "regression":
        return np.ones(len(summaries), bool)
    counts = plan.counts(summaries, score.name)[:, VALUES]
    return np.asarray(counts[:, score.far_codes].sum(axis=1) <= _MOST_OFF_SCALE * counts.sum(axis=1))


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
    """The named groups that hold enough of the events to be compared against."""
    is_named = np.arange(len(attribute.groups)) < len(attribute.named)
    is_common = events >= LEAST_BASELINE_SHARE * events.sum(axis=-1, keepdims=True)
    return np.asarray(is_named & (events > 0) & is_common)


def best_treated(attribute: Attribute, hits: Floats, events: Floats) -> Ints:
    """The possible baseline with the highest rate. One with enough events to be shown comes first."""
    merit = ratio(hits, events) + (events >= FEWEST_EVENTS) * 2
    return np.asarray(np.argmax(np.where(can_be_baseline(attribute, events), merit, -1), axis=-1))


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
    """Whether some labels count as positive, which several classes need the config to say."""
    task, positive = plan.config.task, plan.config.positive_labels
    return bool(plan.labelling and (task == "binary" or (task == "multiclass" and positive)))


def _labelled(plan: Plan, summaries: Floats, attribute: str) -> Floats:
    return plan.labelled(summaries, attribute) * sample_scale(plan, summaries)[:, None, None, None]


def _predicted_one(plan: Plan, summaries: Floats, attribute: str, label: int) -> Counts:
    is_known = errors_are_known(plan, summaries)[:, None, None]
    table = _labelled(plan, summaries, attribute)[..., label] * is_known
    return table[..., _PREDICTS_ONE].sum(axis=-1), table[..., 1:].sum(axis=-1)
