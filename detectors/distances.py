"""Two samples compared through their counts in the same bins, which lie along the last axis."""

from functools import lru_cache

import numpy as np
import scipy

from detectors.arrays import Floats, ratio, shares
from detectors.psi import psi_from_counts

_NOISE_QUANTILE = 0.95
_NOISE_DRAWS = 2000
_MIN_EXPECTED_FOR_FORMULA = 20  # events in the thinnest bin; with fewer, PSI's noise is simulated
_MIN_EXPECTED_UNPOOLED = 5


def js_distance(reference: Floats, current: Floats) -> Floats:
    """The Jensen-Shannon distance in bits: 0 for the same shares, 1 for none in common.

    >>> float(js_distance(np.array([5.0, 0]), np.array([0, 2.0])))
    1.0
    """
    first, second = shares(reference), shares(current)
    middle = (first + second) / 2
    nats = (scipy.special.rel_entr(first, middle) + scipy.special.rel_entr(second, middle)).sum(axis=-1) / 2
    return np.asarray(np.sqrt(np.maximum(nats, 0) / np.log(2)))


def ks_statistic(reference: Floats, current: Floats) -> Floats:
    """The largest gap between the cumulative shares at the bins' edges: at most the exact statistic."""
    return np.asarray(np.abs(np.cumsum(shares(reference) - shares(current), axis=-1)).max(axis=-1))


def ks_p_value(statistic: Floats, rows: Floats, events: Floats) -> Floats:
    """Kolmogorov's limit, with Stephens's correction for small samples."""
    root = np.sqrt(ratio(rows * events, rows + events))
    return np.asarray(scipy.special.kolmogorov(statistic * (root + 0.12 + ratio(0.11, root))))


def chi_squared_p_value(reference: Floats, current: Floats) -> Floats:
    """Pearson's test of equal shares. Bins that expect under five events in either sample are pooled."""
    reference, current = np.broadcast_arrays(reference, current)
    rows, events = reference.sum(axis=-1, keepdims=True), current.sum(axis=-1, keepdims=True)
    thin = (reference + current) * np.minimum(rows, events) < _MIN_EXPECTED_UNPOOLED * (rows + events)
    first, second = (
        np.concatenate([np.where(thin, 0, counts), np.sum(counts * thin, axis=-1, keepdims=True)], axis=-1)
        for counts in (reference, current)
    )
    terms = ratio((first * events - second * rows) ** 2, (first + second) * rows * events)
    dof = np.sum(first + second > 0, axis=-1) - 1
    p_value = np.where(dof > 0, scipy.special.chdtrc(np.maximum(dof, 1), np.nansum(terms, axis=-1)), 1)
    has_events = events[..., 0] > 0
    return np.asarray(np.where(has_events, p_value, np.nan))


def psi_noise(reference: Floats, events: Floats, unseen_rows: float = 0) -> Floats:
    """The PSI that chance alone stays under 95% of the time, for windows of so many events.

    `unseen_rows` is how many of the reference's rows would have been new to it, had they come last.
    """
    occupied = reference[reference > 0]
    bins, rows = len(occupied), occupied.sum()
    noise = (ratio(1, events) + 1 / rows) * (
        scipy.special.chdtri(bins - 1, 1 - _NOISE_QUANTILE) if bins > 1 else 0
    )
    # Where bins can come out empty, the 0.0001 that fills them makes the tail far heavier than chi-squared.
    thinnest = np.minimum(events, rows) * occupied.min() / rows
    sparse = ((thinnest < _MIN_EXPECTED_FOR_FORMULA) | (unseen_rows > 0)) & (events > 0)
    if sparse.any():
        position = 2 * np.log2(events[sparse])
        grid = np.unique([np.floor(position), np.ceil(position)])
        levels = [_simulated_noise(tuple(occupied), round(2 ** (at / 2)), unseen_rows) for at in grid]
        noise[sparse] = np.interp(position, grid, levels)
    return np.asarray(noise)


@lru_cache(maxsize=100_000)  # several sizes of window for each field of a large fleet
def _simulated_noise(reference: tuple[float, ...], events: int, unseen_rows: float) -> float:
    random, counts = np.random.default_rng(0), np.array([*reference, 0])
    draws = max(200, min(_NOISE_DRAWS, 10 * _NOISE_DRAWS // len(counts)))
    truths = shares(random.standard_gamma([*reference, unseen_rows], (draws, len(counts))))
    windows = 1.0 * random.multinomial(events, truths)
    return float(np.quantile(psi_from_counts(counts, windows), _NOISE_QUANTILE))
