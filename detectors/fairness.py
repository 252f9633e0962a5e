"""Gaps between groups."""

from typing import Any

import numpy as np

from detectors.arrays import ratio
from detectors.values import as_floats


def rolling_fairness_gap(df: Any, protected_col: str, label_col: str, n_windows: int = 5) -> list[float]:
    """|mean label where protected is 0 - mean label where it is 1|, in each of `n_windows` runs of rows.

    `df` is a table of pandas, Arrow or Polars. Window sizes differ by one row at most. A window that
    lacks either group gives NaN.

    >>> import pandas as pd
    >>> frame = pd.DataFrame({"young": [0, 1, 0, 1], "repaid": [1, 1, 1, 0]})
    >>> rolling_fairness_gap(frame, "young", "repaid", n_windows=2)
    [0.0, 1.0]
    """
    if not 1 <= n_windows <= len(df):
        raise ValueError(f"n_windows must be between 1 and the {len(df)} rows")
    pairs = np.column_stack([as_floats(df[name]) for name in (protected_col, label_col)])
    if not np.isin(pairs[~np.isnan(pairs[:, 0]), 0], (0, 1)).all():
        raise ValueError(f"{protected_col} must hold only 0 and 1")
    gaps = []
    for window in np.array_split(pairs, n_windows):
        protected, label = window[~np.isnan(window[:, 1])].T
        means = [ratio(label[protected == group].sum(), np.sum(protected == group)) for group in (0, 1)]
        gaps.append(float(abs(means[0] - means[1])))
    return gaps
