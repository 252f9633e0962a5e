"""Combinations of two features' values that the reference seldom has, though each value is common.

A join on the wrong key makes them common at once, while seasons and clusters of events leave them rare.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import combinations

import numpy as np

from detectors.arrays import Floats, Ints, Mask
from detectors.evidence import arcsine
from stream.plan.fields.base import Axis, Stored

_MOST_PAIRS = 12
_SURE_Z = 3  # how far a cell must fall short of chance, so that its rarity is no luck
_LEAST_REACH_SD = 0.3


class RarePair(Stored):
    """Two features, at least one of them categorical."""

    fields: tuple[str, str]
    bins: tuple[list[int], list[int]]
    """Each field's bin, by code."""
    rare: list[list[bool]]
    """By the two bins."""
    by_chance: float
    """The share of events that would be in rare cells, were the two independent."""

    @cached_property
    def _table(self) -> Mask:
        return np.array(self.rare)[np.ix_(*self.bins)]

    def is_rare(self, codes: Mapping[str, Ints]) -> Mask:
        """For each event."""
        first, second = (codes[name] for name in self.fields)
        return np.asarray(self._table.take(first * np.intp(self._table.shape[1]) + second))


def fit_pairs(axes: Sequence[Axis], codes: Mapping[str, Ints]) -> list[RarePair]:
    """The strongest that form a tree, so that however a join parts the columns, it cuts one of them."""
    bins = {axis.field: axis.bins.take(codes[axis.field]) for axis in axes}
    found = [
        _rare_pair(first, second, bins)
        for first, second in combinations(axes, 2)
        if not (any(first.scores) and any(second.scores))
    ]
    # scipy's DisjointSet would do, but importing it slows every command that fits a reference.
    joined, chosen = {name: {name} for name in bins}, []
    for _, pair in sorted(filter(None, found), key=lambda own: -own[0]):
        one, other = (joined[name] for name in pair.fields)
        if one.isdisjoint(other):
            joined |= dict.fromkeys(one | other, one | other)
            chosen.append(pair)
    return chosen[:_MOST_PAIRS]


def _rare_pair(first: Axis, second: Axis, bins: Mapping[str, Ints]) -> tuple[float, RarePair] | None:
    """With the cells that independence would fill most plainly, and by how many standard deviations."""
    cells = bins[first.field] * np.intp(second.size) + bins[second.field]
    seen: Floats = 1.0 * np.bincount(cells, minlength=first.size * second.size).reshape(first.size, -1)
    expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / len(cells)
    is_short = 2 * (np.sqrt(expected) - np.sqrt(seen)) > _SURE_Z
    is_short[-1] = is_short[:, -1] = False  # missing values have an alert of their own
    if not is_short.any():
        return None
    ratios = np.where(is_short, seen / np.maximum(expected, 1), np.inf)
    order = np.argsort(ratios, axis=None, kind="stable")[: is_short.sum()]
    usual, by_chance = (
        np.append(0, np.cumsum(counts.take(order))) / len(cells) for counts in (seen, expected)
    )
    reach_sd = arcsine(by_chance) - arcsine(usual)
    if reach_sd.max() < _LEAST_REACH_SD:
        return None
    rare = np.isin(np.arange(seen.size), order[: reach_sd.argmax()]).reshape(seen.shape)
    return float(reach_sd.max()), RarePair(
        fields=(first.field, second.field),
        bins=(first.bin_of_code, second.bin_of_code),
        rare=rare.tolist(),
        by_chance=by_chance[reach_sd.argmax()],
    )
