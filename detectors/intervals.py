"""95% intervals for rates and for what is made of them."""

import numpy as np

from detectors.arrays import Floats, ratio

Z_95 = 1.959964


def wilson(hits: Floats, events: Floats) -> tuple[Floats, Floats]:
    """Wilson's score interval for hits / events; NaN with no events.

    >>> [round(float(end), 4) for end in wilson(np.array(8.0), np.array(10.0))]
    [0.4902, 0.9433]
    """
    rate = ratio(hits, events)
    centre = (hits + Z_95**2 / 2) / (events + Z_95**2)
    half = Z_95 * np.sqrt(events * rate * (1 - rate) + Z_95**2 / 4) / (events + Z_95**2)
    return np.clip(centre - half, 0, rate), np.clip(centre + half, rate, 1)


def newcombe(hits: Floats, events: Floats, other_hits: Floats, other_events: Floats) -> tuple[Floats, Floats]:
    """Newcombe's interval for the first rate minus the other.

    >>> [round(float(end), 4) for end in newcombe(*np.array([56.0, 70, 48, 80]))]
    [0.0524, 0.3339]
    """
    (rate, low, high), (other, other_low, other_high) = _rates(hits, events), _rates(other_hits, other_events)
    gap = rate - other
    return gap - np.hypot(rate - low, other_high - other), gap + np.hypot(high - rate, other - other_low)


def rate_ratio(
    hits: Floats, events: Floats, other_hits: Floats, other_events: Floats
) -> tuple[Floats, Floats]:
    """The interval for the first rate over the other, by Donner and Zou's MOVER."""
    (rate, low, high), (other, other_low, other_high) = _rates(hits, events), _rates(other_hits, other_events)
    product = rate * other
    # Each end is a root of a quadratic. The lower one is written in the form that cannot divide by zero.
    near, far = low * (2 * rate - low), other_low * (2 * other - other_low)
    below = np.sqrt(np.maximum(product**2 - near * other_high * (2 * other - other_high), 0))
    above = np.sqrt(np.maximum(product**2 - far * high * (2 * rate - high), 0))
    lower = np.where((hits == 0) & (events > 0) & (other > 0), 0, ratio(near, product + below))
    return lower, ratio(product + above, far)


def _rates(hits: Floats, events: Floats) -> tuple[Floats, Floats, Floats]:
    return ratio(hits, events), *wilson(hits, events)
