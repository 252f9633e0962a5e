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
    return np.asarray(np.divide(part, np.where(np.asarray(whole) > 0, whole, np.nan)))


def shares(counts: Floats) -> Floats:
    """Each count's share of the total along the last axis."""
    return ratio(counts, counts.sum(axis=-1, keepdims=True))
