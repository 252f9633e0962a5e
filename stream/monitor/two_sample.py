"""Two tables compared once: a test for each field's values and one for its missing values.

Holm's correction keeps the chance of any false finding at `ALPHA`, however the tests depend on each other.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from detectors.arrays import Floats
from detectors.distances import chi_squared_p_value, ks_p_value, ks_statistic
from stream.events.casts import Categories
from stream.monitor.catalogue import Key
from stream.windows.plan import Plan

ALPHA = 0.05
Counts = Mapping[str, Mapping[str, int]]
"""For each categorical field, the rows in each category."""


class Outcome(NamedTuple):
    key: Key
    test: str
    p_value: float
    corrected: float = np.nan

    @property
    def differs(self) -> bool:
        return self.corrected <= ALPHA


def holm(p_values: Floats) -> Floats:
    """The kth smallest of n is multiplied by n - k + 1, and none may be less than the one before it.

    >>> holm(np.array([0.04, 0.01, 0.03])).round(2).tolist()
    [0.06, 0.03, 0.06]
    """
    order, corrected = np.argsort(p_values), np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(p_values), 0, -1))
    return np.minimum(corrected, 1)


def two_sample_tests(plan: Plan, summary: Floats, before: Counts, now: Counts) -> list[Outcome]:
    found = [each for each in _tests(plan, summary, before, now) if np.isfinite(each.p_value)]
    corrected = holm(np.array([each.p_value for each in found]))
    return [each._replace(corrected=float(value)) for each, value in zip(found, corrected, strict=True)]


def _side_by_side(before: Mapping[str, int], now: Mapping[str, int]) -> Floats:
    """Both tables' rows in each category, however either spells it."""
    known, names = (pa.array(list(each), pa.string()) for each in (before, now))
    found = Categories(np.arange(len(now)), names).positions(known, unseen=-1, missing=-2)
    found = np.where(found == -1, len(before) + np.arange(len(now)), found)
    size, rows = len(before) + len(now), np.array(list(now.values()))
    return np.array(
        [[*before.values(), *[0] * len(now)], np.bincount(found[found >= 0], rows[found >= 0], size)]
    )


def _tests(plan: Plan, summary: Floats, before: Counts, now: Counts) -> Iterator[Outcome]:
    for bins in plan.fields:
        key, both = Key("psi", bins.name), plan.counts(np.array([plan.reference, summary]), bins.name)
        present, absent = both[:, :-2].sum(axis=1), both[:, -2:].sum(axis=1)
        if bins.type == "numeric":
            statistic = ks_statistic(both[0, :-2], both[1, :-2])
            yield Outcome(key, "Kolmogorov-Smirnov", float(ks_p_value(statistic, present[0], present[1])))
        else:
            # Not the plan's bins: the one for new categories is empty in the reference by its making,
            # so two halves of one table with many rare categories would seem to differ.
            counts = _side_by_side(before[bins.name], now[bins.name])
            yield Outcome(key, "chi-squared", float(chi_squared_p_value(*counts)))
        if absent.any():
            from scipy import stats  # it takes a second to import

            p_value = stats.fisher_exact(np.array([absent, present], np.int64)).pvalue
            yield Outcome(Key("missing_rate", bins.name), "Fisher", float(p_value))
