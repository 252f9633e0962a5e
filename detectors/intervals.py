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
