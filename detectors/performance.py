"""Measures of a model's performance, from counts. What cannot be measured is NaN."""

import numpy as np

from detectors.arrays import Floats, Mask, ratio
from detectors.intervals import Z_95


def auc(negatives: Floats, positives: Floats) -> Floats:
    """The area under the ROC curve, from counts in rising bins of the score. Ties within a bin count half.

    >>> float(auc(np.array([3.0, 1]), np.array([1.0, 3])))
    0.75
    """
    beaten = np.cumsum(negatives, axis=-1) - negatives / 2
    return ratio(np.sum(positives * beaten, axis=-1), positives.sum(axis=-1) * negatives.sum(axis=-1))


def auc_slack(negatives: Floats, positives: Floats, bins: Mask) -> Floats:
    """The most that the unknown order of the scores within those bins could move `auc`.

    >>> float(auc_slack(np.array([3.0, 1]), np.array([1.0, 3]), np.array([True, False])))
    0.09375
    """
    return ratio((negatives * positives) @ bins / 2, positives.sum(axis=-1) * negatives.sum(axis=-1))


def auc_interval(area: Floats, negatives: Floats, positives: Floats) -> tuple[Floats, Floats]:
    """The 95% interval of an AUC, by Hanley and McNeil's variance in Newcombe's symmetric form."""
    others = (negatives + positives) / 2 - 1
    spread = area * (1 - area) * (1 + others * ((1 - area) / (2 - area) + area / (1 + area)))
    half = Z_95 * np.sqrt(np.maximum(ratio(spread, negatives * positives), 0))
    return np.maximum(area - half, 0), np.minimum(area + half, 1)


def macro_f1(confusion: Floats) -> Floats:
    """The mean F1 of the classes that were decided or occurred. The last two axes are decision and label.

    >>> round(float(macro_f1(np.array([[1.0, 1, 0], [0, 1, 0], [0, 0, 0]]))), 4)
    0.6667
    """
    involved = confusion.sum(axis=-1) + confusion.sum(axis=-2)
    scores = ratio(2 * np.diagonal(confusion, axis1=-2, axis2=-1), involved)
    return ratio(np.nansum(scores, axis=-1), np.sum(involved > 0, axis=-1))
