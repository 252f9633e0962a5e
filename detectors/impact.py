"""Whether a group's favourable rate is below a limit times another's, from evidence pooled over windows."""

import numpy as np

from detectors.arrays import Floats, Mask

SHORTFALLS = np.array([0.96, 0.87, 0.65, 0.3])
"""The ratios that are tested for, as shares of the limit. Each has a sum of its own."""
_MIN_DISPERSION = 0.15
_PRIOR_MISSES = 3


def shortfall_evidence(hits: Floats, events: Floats, rivals: Mask, limit: float) -> Floats:
    """One window's log likelihood ratio for each shortfall against a ratio of exactly `limit`.

    The result is by shortfall, group and rival. Given two groups' favourable decisions together, it asks
    how many went to the first, which does not depend on how generous the window was. That count is
    binomial where rates are low, and steadier by the share of misses where they are high.
    """
    shortfalls, own = SHORTFALLS[:, None, None], limit * events[:, None]
    share = own / np.maximum(own + events, 1e-9)
    both = hits[:, None] + hits
    evidence = hits[:, None] * np.log(shortfalls) - both * np.log1p(share * (shortfalls - 1))
    rival_rate = np.minimum(both / (own + events + _PRIOR_MISSES), 1)
    dispersion = (1 - limit * rival_rate) * (1 - share) + (1 - rival_rate) * share
    return np.asarray(rivals * evidence / np.maximum(dispersion, _MIN_DISPERSION))


def shortfall_threshold(false_alerts_per_window: float, rivals: Mask) -> Floats:
    """Each group's threshold. The budget is split over every sum, which covers picking the best rival."""
    sums = len(SHORTFALLS) * np.maximum(rivals.sum(axis=1), 1)
    return np.asarray(np.log(sums / false_alerts_per_window))[:, None]
