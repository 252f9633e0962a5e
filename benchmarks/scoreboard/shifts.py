"""The changes that detectors are timed on. This module is shared with the peers' environment."""

import numpy as np
from scipy import special

FEATURES = 11
"""A model has this many standard normal features, which give 23 metrics that can alert. The first changes."""
BUDGET = 0.001
ONE_VALUE = 0.5

SHIFTS = {
    "mean +0.2 sd": lambda random, size: random.standard_normal(size) + 0.2,
    "sd x 1.3": lambda random, size: random.standard_normal(size) * 1.3,
    "10% become one value": lambda random, size: np.where(
        random.random(size) < 0.1, ONE_VALUE, random.standard_normal(size)
    ),
}
CELLS = [(50, 2000), (200, 2000), (200, 20_000)]
"""Events a window, and rows in the reference."""


def log_likelihood_ratio(shift: str, values: np.ndarray) -> np.ndarray:
    """What an oracle makes of each value. It sees the one value only to within a decile, as all others do:
    told of the exact value, it would need a single event.
    """
    if shift == "mean +0.2 sd":
        return 0.2 * values - 0.02
    if shift == "sd x 1.3":
        return values**2 * (1 - 1.3**-2) / 2 - np.log(1.3)
    in_decile = np.floor(10 * special.ndtr(values)) == np.floor(10 * special.ndtr(ONE_VALUE))
    return np.log(np.where(in_decile, 1.9, 0.9))
