"""The outcome model: what the reference's labels were, for given features and score.

It predicts the label; for several classes, whether the decision is right; for a quantity, the error's size.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import scipy

from detectors.arrays import Floats, Ints
from detectors.boosting import fit_trees
from detectors.trees import LEAVES, Link, Trees, mean_of
from stream.plan.fields.base import ABSENT, Field, Stored

_MOST_ROWS = 60_000
_PRIOR_ROWS = 20  # by which a rare category's mean is drawn to the overall one
_KNOTS = np.arange(-4, 5)  # in log odds
_BEND_PENALTY = 30
_STEPS = 2**20
_ODD = np.uint64(0x9E3779B97F4A7C15)


class OutcomeModel(Stored):
    """`Trees`, as data. A regression's errors are in units of `Labelling.error_sd`."""

    leading: str
    start: list[int]
    reach: dict[str, bytes]
    leaves: list[int]
    link: Link
    rows: int
    square_factor: float = 1
    """A squared error over the square of its predicted size, on average."""
    kurtosis: float = 3
    """Of the errors, for the interval of their root mean square."""

    @classmethod
    def fit(
        cls, fields: Sequence[Field], codes: Mapping[str, Ints], target: Floats, start: Floats, link: Link
    ) -> OutcomeModel:
        """To the rows whose target is known. `start` is a first guess, by the first field's code and on the
        link's scale.
        """
        rows = fair_sample([codes[field.name] for field in fields], target, _MOST_ROWS)
        codes, target = {field.name: codes[field.name][rows] for field in fields}, target[rows]
        inputs = {field.name: code_order(field, codes[field.name], target) for field in fields}
        trees, square = fit_trees(inputs, codes, target, start, link), np.mean(target**2) + 1e-12
        return cls(
            leading=trees.leading,
            start=trees.start.tolist(),
            reach={name: table.tobytes() for name, table in trees.reach.items()},
            leaves=trees.leaves.ravel().tolist(),
            link=link,
            rows=len(rows),
            square_factor=square / (np.mean(mean_of(trees.predict(codes), link) ** 2) + 1e-12),
            kurtosis=np.mean(target**4) / square**2,
        )

    @cached_property
    def trees(self) -> Trees:
        leaves = np.array(self.leaves, np.int32).reshape(-1, LEAVES)
        tables = self.reach.items() if self.leaves else ()
        reach = {name: np.frombuffer(table, np.uint8).reshape(-1, len(leaves)) for name, table in tables}
        return Trees(self.leading, np.array(self.start, np.int32), reach, leaves)

    def predict(self, codes: Mapping[str, Ints]) -> Floats:
        """For each row. They are rounded, so that their sums are exact in any order."""
        return np.asarray(np.rint(mean_of(self.trees.predict(codes), self.link) * _STEPS) / _STEPS)


def calibrated(inputs: Floats, codes: Ints, target: Floats) -> Floats:
    """For each code, log odds on a curve in its input, fitted to the rows whose target of 0 or 1 is known."""
    known = np.isfinite(target)
    rows, hits = (np.bincount(codes[known], weights, len(inputs)) for weights in (None, target[known]))

    # A line, and a bend at each knot. Bends are held back more, so few rows give a line.
    basis = np.column_stack([np.ones(len(inputs)), inputs, *(np.abs(inputs - knot) for knot in _KNOTS)])
    penalty = np.array([0.01, 0.01, *[_BEND_PENALTY] * len(_KNOTS)])

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits = basis @ weights
        value = rows @ np.logaddexp(0, logits) - hits @ logits + penalty @ weights**2 / 2
        return value, (rows * scipy.special.expit(logits) - hits) @ basis + penalty * weights

    return np.asarray(basis @ scipy.optimize.minimize(loss, np.zeros(len(penalty)), jac=True).x)


def fair_sample(codes: Sequence[Ints], target: Floats, most: int) -> Ints:
    """Positions of rows with a target. The sample and its order do not depend on the rows' order."""
    known = np.flatnonzero(np.isfinite(target))
    hashes = target[known].astype(np.float32).view(np.uint32).astype(np.uint64)
    for column in codes:
        hashes = (hashes ^ (hashes >> np.uint64(29))) * _ODD + column[known].astype(np.uint64)
    evenly = np.linspace(0, len(known) - 1, min(len(known), most)).astype(np.intp)
    return known[np.lexsort((target[known], hashes * _ODD))[evenly]]


def code_order(field: Field, codes: Ints, target: Floats) -> Floats:
    """Numbers keep their own, and categories go by their mean. What the rows lack lies in the middle."""
    rows = np.bincount(codes, minlength=field.value_bins + 2)
    if not field.is_ordered:
        return np.asarray(np.bincount(codes, target - target.mean(), len(rows)) / (rows + _PRIOR_ROWS))
    order = np.arange(len(rows), dtype=float)
    order[ABSENT] = field.value_bins if rows[ABSENT].any() else np.median(codes)
    return order
