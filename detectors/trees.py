"""Boosted trees over bin codes. They are fitted by scikit-learn, and kept and evaluated as plain arrays.

A tree has at most eight leaves, so one byte says which of them a code can reach. The AND of a row's bytes
leaves one bit, which is its leaf. All trees are evaluated at once, with one lookup for each field.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from detectors.arrays import Floats, Ints

LEAVES = 8
UNIT = 4096
"""Values are whole numbers of one over this, so that their sums are exact in any order."""
_MOST_TREES = 48  # each costs about 4 ns an event
_FEWEST_ROWS = 400  # for trees; with fewer, the held-out fifth could not tell them from noise
_LEAST_GAIN = 0.005  # of the held-out squared error; trees that gain less are mostly noise
_BLOCK_ROWS = 2048  # keeps the work in the processor's cache


@dataclass(frozen=True)
class Trees:
    """A sum of trees, over a start that depends on one field."""

    leading: str
    start: Ints
    """By the leading field's code."""
    reach: Mapping[str, NDArray[np.uint8]]
    """For each field that a tree splits on, by code and tree."""
    leaves: Ints
    """By tree and leaf."""

    @classmethod
    def fit(
        cls, inputs: Mapping[str, Floats], codes: Mapping[str, Ints], target: Floats, start: Floats
    ) -> Trees:
        """`inputs` orders each field's codes, and `start` is by the first field's code.

        >>> a, b = np.arange(4000) % 4, np.arange(4000) // 2000
        >>> target, inputs = 1.0 * (a > 1) * b, {"a": np.arange(4.0), "b": np.arange(2.0)}
        >>> trees = Trees.fit(inputs, {"a": a, "b": b}, target, np.zeros(4))
        >>> bool(np.abs(trees.predict({"a": a, "b": b}) - target).max() < 0.01)
        True
        """
        # Only fitting needs these, and they take a second to import.
        from sklearn.ensemble import HistGradientBoostingRegressor
        from threadpoolctl import threadpool_limits

        names, rows = list(inputs), np.column_stack([inputs[name].take(codes[name]) for name in inputs])
        nodes = []
        if len(target) >= _FEWEST_ROWS:
            boosted = HistGradientBoostingRegressor(
                learning_rate=0.3,
                max_iter=_MOST_TREES,
                max_leaf_nodes=LEAVES,
                min_samples_leaf=30,
                l2_regularization=30,
                early_stopping=True,
                validation_fraction=0.2,
                n_iter_no_change=5,
                random_state=0,
            )
            with threadpool_limits(1, "openmp"):  # on a busy machine, its threads mostly wait for each other
                boosted.fit(rows, target - start.take(codes[names[0]]))
            # The fitted trees have no public name. A test holds this reading of them to `predict`.
            scores = boosted.validation_score_
            if scores.max() > scores[0] * (1 - _LEAST_GAIN):
                nodes = [tree.nodes for (tree,) in boosted._predictors[: scores.argmax()]]
                start = start + boosted._baseline_prediction.item()
        trees = cls.of_nodes(inputs, start, nodes)
        if not nodes:
            return trees
        # Stopping early leaves every effect a little short, which would bias a window that is rich in one.
        first = start.take(codes[names[0]])
        slope, offset = np.polyfit(trees.predict(codes) - first, target - first, 1)
        return cls.of_nodes(inputs, start + offset, nodes, slope)

    @classmethod
    def of_nodes(
        cls, inputs: Mapping[str, Floats], start: Floats, trees: list[NDArray[Any]], scale: float = 1
    ) -> Trees:
        """From scikit-learn's arrays of nodes."""
        names, leaves = list(inputs), np.zeros((len(trees), LEAVES))
        reach = {name: np.full((len(inputs[name]), len(trees)), 2**LEAVES - 1, np.uint8) for name in names}
        used = {names[0]}
        for at, nodes in enumerate(trees):
            paths = list(_paths(nodes, 0))
            reach[names[0]][:, at] = 2 ** len(paths) - 1
            for leaf, (value, splits) in enumerate(paths):
                leaves[at, leaf] = scale * value
                for field, threshold, goes_left in splits:
                    used.add(name := names[field])
                    reach[name][(inputs[name] <= threshold) != goes_left, at] &= ~np.uint8(2**leaf)
        first, by_leaf = (np.rint(UNIT * values).astype(np.int32) for values in (start, leaves))
        return cls(names[0], first, {name: reach[name] for name in names if name in used}, by_leaf)

    @cached_property
    def _by_bit(self) -> Ints:
        table = np.zeros((len(self.leaves), 2**LEAVES), np.int32)
        table[:, 2 ** np.arange(LEAVES)] = self.leaves
        return table

    def predict(self, codes: Mapping[str, Ints]) -> Floats:
        """For each row."""
        total = self.start.take(codes[self.leading])
        for first in range(0, len(total) if len(self.leaves) else 0, _BLOCK_ROWS):
            block = slice(first, first + _BLOCK_ROWS)
            reached, *others = (table.take(codes[name][block], axis=0) for name, table in self.reach.items())
            for other in others:
                reached &= other
            cells = reached + np.arange(0, self._by_bit.size, 2**LEAVES)
            total[block] += np.einsum("ij->i", self._by_bit.take(cells, mode="wrap"))
        return np.asarray(total / UNIT)


def _paths(nodes: NDArray[Any], at: int) -> Iterator[tuple[float, list[tuple[int, float, bool]]]]:
    """Each leaf's value, and the splits on the way to it."""
    node = nodes[at]
    if node["is_leaf"]:
        yield node["value"], []
        return
    for side in ("left", "right"):
        for value, splits in _paths(nodes, node[side]):
            yield value, [(node["feature_idx"], node["num_threshold"], side == "left"), *splits]
