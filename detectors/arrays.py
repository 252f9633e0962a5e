"""Array types, and division that leaves what cannot be measured without a value."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Floats = NDArray[np.floating[Any]]
type Ints = NDArray[np.integer[Any]]
type Mask = NDArray[np.bool_]


def ratio(part: ArrayLike, whole: ArrayLike) -> Floats:
    """part / whole, and NaN where the whole is not positive.

    >>> ratio([1, 0], [4, 0]).tolist()
    [0.25, nan]
    """
    is_positive = np.asarray(whole) > 0
    divisor = np.where(is_positive, whole, np.nan)
    quotient: Floats = np.divide(part, divisor)
    return np.asarray(quotient)


def shares(counts: Floats) -> Floats:
    """Each count's share of the total along the last axis."""
    return ratio(counts, counts.sum(axis=-1, keepdims=True))
