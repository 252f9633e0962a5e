"""Fitting boosted trees, with scikit-learn."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from detectors.arrays import Floats, Ints
from detectors.trees import LEAVES, UNIT, Link, Trees, mean_of

_MOST_TREES = 48  # each costs about 4 ns an event
_FEWEST_ROWS = 400  # for trees; with fewer, the held-out third could not tell them from noise
_LEAST_GAIN = 0.015  # of the held-out deviance; trees that gain less add as much noise as they remove
_TREES_A_STEP = 12
_LONGEST_STEP = 3
_LEVELLING_STEPS = 3
_PRIOR_WEIGHT = 10  # draws a leaf or a bin with few rows towards 0
_LEAST_WEIGHT = 0.1  # keeps a step short where the mean is nearly certain


def fit_trees(
    inputs: Mapping[str, Floats],
    codes: Mapping[str, Ints],
    target: Floats,
    start: Floats,
    link: Link,
) -> Trees:
    """`inputs` orders each field's codes. `start` is by the first field's code, on the link's scale.

    >>> a, b = np.arange(4000) % 4, np.arange(4000) // 2000
    >>> target, inputs = 1.0 * (a > 1) * b, {"a": np.arange(4.0), "b": np.arange(2.0)}
    >>> trees = fit_trees(inputs, {"a": a, "b": b}, target, np.zeros(4), "logit")
    >>> bool(np.abs(mean_of(trees.predict({"a": a, "b": b}), "logit") - target).max() < 0.01)
    True
    """
    rows = np.column_stack([inputs[name].take(codes[name]) for name in inputs])
    leading = codes[next(iter(inputs))]
    sums, is_held_out = start.take(leading), np.arange(len(target)) % 3 == 0
    if len(target) < _FEWEST_ROWS:
        return trees_of(inputs, start, [])
    offset, tried = _newton_step(rows[~is_held_out], sums[~is_held_out], target[~is_held_out], link)
    before, after = (
        _deviances(own, target, link)[is_held_out].mean()
        for own in (sums, trees_of(inputs, start + offset, tried).predict(codes))
    )
    if after >= before * (1 - _LEAST_GAIN):
        return trees_of(inputs, start, [])
    nodes: list[NDArray[Any]] = []
    while len(nodes) < _MOST_TREES:
        offset, more = _newton_step(rows, sums, target, link)
        start, nodes = start + offset, nodes + more
        sums = trees_of(inputs, start, nodes).predict(codes)
    # A few small trees leave the mean in each of the first field's bins a little off.
    for _ in range(_LEVELLING_STEPS):
        mean = mean_of(sums, link)
        errors, weights = (
            np.bincount(leading, own, len(start)) for own in (target - mean, _variance(mean, link))
        )
        step = errors / (weights + _PRIOR_WEIGHT)
        start, sums = start + step, sums + step.take(leading)
    return trees_of(inputs, start, nodes)


def trees_of(inputs: Mapping[str, Floats], start: Floats, trees: list[NDArray[Any]]) -> Trees:
    """From scikit-learn's arrays of nodes."""
    names, leaves = list(inputs), np.zeros((len(trees), LEAVES))
    reach = {name: np.full((len(inputs[name]), len(trees)), 2**LEAVES - 1, np.uint8) for name in names}
    used = {names[0]}
    for at, nodes in enumerate(trees):
        paths = list(_paths(nodes, 0))
        reach[names[0]][:, at] = 2 ** len(paths) - 1
        for leaf, (value, splits) in enumerate(paths):
            leaves[at, leaf] = value
            for field, threshold, goes_left in splits:
                used.add(name := names[field])
                reach[name][(inputs[name] <= threshold) != goes_left, at] &= ~np.uint8(2**leaf)
    first, by_leaf = (np.rint(UNIT * values).astype(np.int32) for values in (start, leaves))
    return Trees(names[0], first, {name: reach[name] for name in names if name in used}, by_leaf)


def boosted_trees(rows: Floats, target: Floats, weights: Floats | None = None, **settings: float) -> Any:
    """scikit-learn's, fitted by least squares."""
    from sklearn.ensemble import HistGradientBoostingRegressor  # it takes a second to import

    with one_thread():
        return HistGradientBoostingRegressor(early_stopping=False, **settings).fit(rows, target, weights)


def one_thread() -> Any:
    """A context for scikit-learn, whose threads mostly wait for each other on a busy machine."""
    return _thread_pools().limit(limits=1, user_api="openmp")


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _variance(mean: Floats, link: Link) -> Floats:
    return mean * (1 - mean) if link == "logit" else mean


def _deviances(sums: Floats, target: Floats, link: Link) -> Floats:
    if link == "logit":
        return np.asarray(np.logaddexp(0, sums) - target * sums)
    return np.asarray(scipy.special.kl_div(target, np.exp(sums)))


def _newton_step(rows: Floats, sums: Floats, target: Floats, link: Link) -> tuple[float, list[NDArray[Any]]]:
    """A constant and some trees to add. scikit-learn's own losses cannot start from given sums."""
    mean = mean_of(sums, link)
    weights = np.maximum(_variance(mean, link), _LEAST_WEIGHT)
    boosted = boosted_trees(
        rows,
        (target - mean) / weights,
        weights,
        learning_rate=0.2,
        max_iter=_TREES_A_STEP,
        max_leaf_nodes=LEAVES,
        min_samples_leaf=30,
        l2_regularization=_PRIOR_WEIGHT,
    )
    with one_thread():
        step = boosted.predict(rows)
    # The weights hold only near the present sums, so the best length of the step is searched for.
    length = scipy.optimize.minimize_scalar(
        lambda own: _deviances(sums + own * step, target, link).sum(),
        bounds=(0, _LONGEST_STEP),
        options={"xatol": 0.05},
    ).x
    # The fitted trees have no public name. A test holds this reading of them to `predict`.
    nodes = [tree.nodes for (tree,) in boosted._predictors]
    for own in nodes:
        own["value"] *= length
    return length * boosted._baseline_prediction.item(), nodes


def _paths(nodes: NDArray[Any], at: int) -> Iterator[tuple[float, list[tuple[int, float, bool]]]]:
    """Each leaf's value, and the splits on the way to it."""
    node = nodes[at]
    if node["is_leaf"]:
        yield node["value"], []
        return
    for side in ("left", "right"):
        for value, splits in _paths(nodes, node[side]):
            yield value, [(node["feature_idx"], node["num_threshold"], side == "left"), *splits]
