"""Page-Hinkley sums for a value that the reference lacks, and that keeps coming day after day.

A cluster of events also repeats a value, but the next day's cluster has another. So each cell of hashed
values has a sum of its own, and one day can add only a part of the threshold.
"""

import numpy as np

from detectors.arrays import Floats

# These were settled on the scoreboard's tuned streams.
_SAME_SHARE = 0.005
_SOUGHT_SHARE = 0.09
_MOST_A_DAY = 4.0  # ln 64: the odds against one cell's being the fullest by chance
_CHANCE_REPEATS = 2


def evidence_of_day(new: Floats, events: Floats, usual: Floats) -> Floats:
    """For each field and cell, the log odds that a value there holds about a tenth of the events.

    `new` counts new values by cell, and `usual` is their share when all is well.

    >>> new = np.array([[100.0, 0, 0], [50, 50, 50]])
    >>> evidence_of_day(new, np.array([[1000.0], [1000]]), np.zeros((2, 3))).round().tolist()
    [[4.0, -4.0, -4.0], [-4.0, -4.0, -4.0]]
    """
    # Drift brings many new values at once, and a default only one.
    runner_up = np.partition(new, -2, axis=1)[:, -2, None]
    others = np.maximum(mean_of_others(new), (runner_up - _CHANCE_REPEATS) / 2)
    of_others = others / np.maximum(events, 1)
    allowed = _SAME_SHARE + np.maximum(of_others, 2 * usual)
    same = np.minimum(allowed, 0.9)
    changed = same + _SOUGHT_SHARE
    evidence = new * np.log(changed / same) + (events - new) * np.log((1 - changed) / (1 - same))
    return np.asarray(np.clip(evidence, -_MOST_A_DAY, _MOST_A_DAY))


def mean_of_others(new: Floats) -> Floats:
    """What each cell would hold by chance, going by the field's other cells."""
    return np.asarray((new.sum(axis=1, keepdims=True) - new) / (new.shape[1] - 1))
