"""For a binary model: which label is 1, which decisions predict it, and which way the score points."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from detectors.arrays import Floats
from detectors.performance import auc, auc_interval
from stream.events.casts import FALSE, TRUE, among
from stream.onboarding.inference.profile import Profile

_POSITIVE_WORDS = {"yes", "y", "positive", "default", "defaulted", "fraud", "bad", "churn", "churned", "spam"}


@dataclass
class Polarity:
    """Which values are positive. An empty list means that the default, 1 or true, is right."""

    labels: list[str]
    decisions: list[str]
    is_inverted: bool
    labelled_decisions: list[str]
    """Where only some decisions ever get a label."""


def inverted_auc(scores: Floats, labels: Floats) -> float | None:
    """The AUC, if higher scores go with label 0 beyond what chance explains."""
    known = np.isfinite(scores) & np.isfinite(labels)
    _, ranks = np.unique(scores[known], return_inverse=True)
    negatives, positives = (np.bincount(ranks, labels[known] == label).astype(float) for label in (0, 1))
    if not negatives.sum() or not positives.sum():
        return None
    area = auc(negatives, positives)
    high = auc_interval(area, negatives.sum(), positives.sum())[1]
    return float(area) if high < 0.5 and min(negatives.sum(), positives.sum()) >= 10 else None


def find_polarity(fields: Mapping[str, Profile]) -> Polarity:
    """Guesses the positive labels from their names or rarity, and the rest from how they go with those."""
    label, score, decision = fields["label"], fields.get("score"), fields.get("decision")
    positive = _positive_labels(label)
    labels = np.where(label.present, among(label.categories, positive or TRUE), np.nan)
    is_inverted = bool(score and inverted_auc(score.numbers, labels) is not None)
    if not decision:
        return Polarity(positive, [], is_inverted, [])
    rows = {name: among(decision.categories, [name]) for name in decision.counts}
    labelled = [name for name in rows if label.present[rows[name]].any()]
    is_selective = sum(decision.counts[name] for name in rows if name not in labelled) >= 30
    if positive and set(positive) <= set(rows):
        predicting = positive
    else:
        guide = (-score.numbers if is_inverted else score.numbers) if score else labels
        known = {name: guide[mask & np.isfinite(guide)] for name, mask in rows.items()}
        means = {name: values.mean() for name, values in known.items() if len(values)}
        unlabelled = [name for name in rows if name not in means]  # refused, for fear of label 1
        predicting = unlabelled or [max(means, key=lambda name: means[name])]
    is_plain = set(rows) <= {*TRUE, *FALSE} and (len(rows) == 1 or set(predicting) <= set(TRUE))
    return Polarity(positive, [] if is_plain else predicting, is_inverted, labelled if is_selective else [])


def _positive_labels(label: Profile) -> list[str]:
    if set(label.counts) <= {*TRUE, *FALSE}:
        return []
    if set(label.counts) == {"-1", "1"}:
        return ["1"]
    rarest_first = list(label.counts)[::-1]
    return [next((name for name in rarest_first if name.casefold() in _POSITIVE_WORDS), rarest_first[0])]
