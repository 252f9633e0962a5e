"""How far each of several inputs that have moved has moved an output.

Inputs that go together before a change cannot be told apart by those rows. So trees are fitted to rows from
before and after it, and then one input at a time is given its new mix in the rows from before.
"""

from collections.abc import Mapping

import numpy as np

from detectors.arrays import Floats, Ints
from detectors.boosting import boosted_trees, one_thread

_GOLDEN = (5**0.5 - 1) / 2  # its multiples are evenly spread, whichever rows are picked


class Attribution:
    """`inputs` orders each input's codes. The first `before` rows are from before the change.

    >>> a = np.arange(2000) % 4
    >>> b = np.where(np.arange(2000) < 1500, a, 3)
    >>> found = Attribution(dict.fromkeys("ab", np.arange(4.0)), {"a": a, "b": b}, 2.0 * b, before=1500)
    >>> [round(found.impact(name, np.full(4, 0.25), np.eye(4)[3], is_ordered=True)) for name in "ab"]
    [0, 3]
    """

    def __init__(
        self, inputs: Mapping[str, Floats], codes: Mapping[str, Ints], outputs: Floats, before: int
    ) -> None:
        rows = np.column_stack([inputs[name].take(codes[name]) for name in inputs])
        self._trees = boosted_trees(
            rows, outputs, max_iter=48, max_leaf_nodes=16, learning_rate=0.25, min_samples_leaf=10
        )
        self._inputs, self._codes, self._rows = inputs, codes, rows[:before]
        self._mean = self._mean_output(self._rows)

    def impact(self, name: str, before: Floats, now: Floats, is_ordered: bool) -> float:
        """Of that input's move between those shares by code."""
        rows = self._rows.copy()
        codes = moved_codes(self._codes[name][: len(rows)], before, now, is_ordered)
        rows[:, list(self._inputs).index(name)] = self._inputs[name].take(codes)
        return self._mean_output(rows) - self._mean

    def _mean_output(self, rows: Floats) -> float:
        with one_thread():
            return float(self._trees.predict(rows).mean())


def moved_codes(codes: Ints, before: Floats, now: Floats, is_ordered: bool) -> Ints:
    """The least move that gives the new shares: numbers keep their ranks, and categories stay if they can.

    >>> moved_codes(np.array([0, 1]), np.array([0.5, 0.5, 0]), np.array([0, 0.5, 0.5]), True).tolist()
    [1, 2]
    >>> moved_codes(np.array([0, 1]), np.array([0.5, 0.5, 0]), np.array([0, 0.5, 0.5]), False).tolist()
    [2, 1]
    """
    luck = (np.arange(1, len(codes) + 1) * _GOLDEN) % 1
    if is_ordered:
        return np.searchsorted(np.cumsum(now)[:-1], np.cumsum(before)[codes] - before[codes] * luck)
    gained, stays = np.cumsum(np.maximum(now - before, 0)), (now / np.maximum(before, 1e-12))[codes]
    elsewhere = np.searchsorted(gained[:-1], gained[-1] * (luck - stays) / np.maximum(1 - stays, 1e-12))
    return np.where(luck < stays, codes, elsewhere)
