"""Concept shift: how far P(label | inputs) has moved, and whether it has moved at all."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from detectors.arrays import Floats, ratio
from detectors.values import as_floats

_RIDGE_PENALTY = 1.0
_MAX_NEWTON_STEPS = 12


class ConceptShift(NamedTuple):
    """Three averages of the change in P(y = 1 | x)."""

    uniform: float
    """The mean of |change| over the range of x."""
    absolute: float
    """The mean of |change| over the population."""
    directional: float
    """The mean change over the population, in which rises and falls cancel."""


def concept_shift(x: ArrayLike, reference: ArrayLike, shifted: ArrayLike, density: ArrayLike) -> ConceptShift:
    """From P(y = 1 | x) before and after, and the reference density, all on the grid `x`.

    >>> concept_shift([0, 1], reference=[0.25, 0.25], shifted=[0.5, 0.5], density=[1, 1])
    ConceptShift(uniform=0.25, absolute=0.25, directional=0.25)
    """
    grid, before, after, weight = map(as_floats, (x, reference, shifted, density))
    if np.ndim(x) != 1 or len(grid) < 2 or not grid.shape == before.shape == after.shape == weight.shape:
        raise ValueError("x, reference, shifted and density must be sequences of one length, at least 2")
    if not (np.diff(grid) > 0).all():
        raise ValueError("x must rise")
    change = after - before
    return ConceptShift(
        uniform=float(np.trapezoid(np.abs(change), grid) / (grid[-1] - grid[0])),
        absolute=float(np.trapezoid(weight * np.abs(change), grid)),
        directional=float(np.trapezoid(weight * change, grid)),
    )


def cross_fitted_shift(changes: Floats, weights: Floats) -> Floats:
    """The weighted mean of |change| over bins, from two independent halves along the second-last axis.

    Each half lends the other its signs, so noise cancels where a plain absolute value would pile it up:
    the result is about 0 under no change, and a lower bound otherwise. Bins with no value are left out.
    """
    first, second = changes[..., 0, :], changes[..., 1, :]
    sizes = (np.sign(first) * second + np.sign(second) * first) / 2
    return ratio(np.nansum(weights * sizes, axis=-1), np.sum(weights * ~np.isnan(sizes), axis=-1))


def change_deviates(
    directions: Floats, controls: Floats, label: Floats, is_current: Floats, weights: Floats
) -> Floats:
    """For each direction, a normal deviate for "the label depends on the period, given the inputs".

    This is a weighted generalised covariance measure (Shah and Peters, 2020). Label and period are each
    regressed on the inputs, and their residuals multiplied: it errs only if both regressions do.
    """
    inputs = np.hstack([directions, controls])
    product = weights * _residuals(inputs, label, weights) * _residuals(inputs, is_current, weights)
    terms = directions * product[:, None]
    return np.nan_to_num(ratio(terms.sum(axis=0), np.sqrt(np.sum(terms**2, axis=0))))


def _residuals(inputs: Floats, target: Floats, weights: Floats) -> Floats:
    """Of a ridge logistic regression, for a target in [0, 1]. The first input is the constant."""
    mean = np.clip(np.average(target, weights=weights), 1e-6, 1 - 1e-6)
    coefficients, penalty = np.zeros(inputs.shape[1]), np.full(inputs.shape[1], _RIDGE_PENALTY)
    coefficients[0], penalty[0] = np.log(mean / (1 - mean)), 1e-6
    for _ in range(_MAX_NEWTON_STEPS):
        fitted = (1 + np.tanh(inputs @ coefficients / 2)) / 2
        scaled = (inputs * np.sqrt(weights * fitted * (1 - fitted))[:, None]).astype(np.float32)
        gradient = inputs.T @ (weights * (target - fitted)) - penalty * coefficients
        step = np.linalg.solve(scaled.T @ scaled + np.diag(penalty), gradient)
        largest = np.quantile(np.abs(inputs @ step), 0.99)
        coefficients += step / max(1, largest / 3)  # a full step can overshoot when labels are rare
        if largest < 0.01:
            break
    return np.asarray(target - (1 + np.tanh(inputs @ coefficients / 2)) / 2)
