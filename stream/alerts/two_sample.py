"""Two tables compared once: tests of each field's values and missing values, and one of pairs of fields.

Holm's correction keeps the chance of any false finding at `ALPHA`, however the tests depend on each other.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import scipy

from detectors.arrays import Floats
from stream.events.casts import Categories
from stream.metrics.families.joint import FAMILY as JOINT
from stream.metrics.keys import Key
from stream.metrics.watch import Watch
from stream.plan.fields.base import ABSENT, VALUES
from stream.plan.layout import EVENTS
from stream.plan.plan import Plan

ALPHA = 0.05
Counts = Mapping[str, Mapping[str, int]]
"""For each categorical field, the rows in each category."""


class Outcome(NamedTuple):
    """One test's p-value, before and after Holm's correction."""

    key: Key
    test: str
    p_value: float
    corrected: float = np.nan

    @property
    def differs(self) -> bool:
        """Whether the difference is more than chance, after the correction."""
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
    """Tests the summary against the plan's reference, and leaves out tests that have no p-value."""
    found = list(_tests(plan, summary, before, now))
    moved = {test.key.field for test in found if test.p_value < ALPHA / len(found)}
    found += [_joint_test(watch, plan, summary, moved) for watch in JOINT.watches(plan)]
    found = [test for test in found if np.isfinite(test.p_value)]
    corrected = holm(np.array([test.p_value for test in found]))
    return [test._replace(corrected=float(value)) for test, value in zip(found, corrected, strict=True)]


def _joint_test(watch: Watch, plan: Plan, summary: Floats, moved: set[str]) -> Outcome:
    """Of the pair that moved most, corrected for their number. Those with a field that moved are left out."""
    (means,), (events,) = watch.measure(summary[None])
    beyond_sd = np.abs(watch.reference.deviation(means, watch.reference.mean, events)) - watch.tolerance_sd
    z_scores = (beyond_sd / np.sqrt(1 / events + 1 / plan.reference[EVENTS]))[
        [*map(moved.isdisjoint, watch.explained_by)]
    ]
    p_value = min(2 * len(z_scores) * scipy.special.ndtr(-z_scores.max()), 1) if len(z_scores) else np.nan
    return Outcome(watch.key, "pairs of fields", float(p_value))


def _side_by_side(before: Mapping[str, int], now: Mapping[str, int]) -> Floats:
    """Both tables' rows in each category, however either spells it."""
    known, names = (pa.array(list(counts), pa.string()) for counts in (before, now))
    found = Categories(np.arange(len(now)), names).positions(known, unseen=-1, missing=-2)
    found = np.where(found == -1, len(before) + np.arange(len(now)), found)
    size, rows = len(before) + len(now), np.array(list(now.values()))
    now_rows = np.bincount(found[found >= 0], rows[found >= 0], size)
    return np.array([[*before.values(), *[0] * len(now)], now_rows])


def _tests(plan: Plan, summary: Floats, before: Counts, now: Counts) -> Iterator[Outcome]:
    for field in plan.fields:
        key, both = Key("psi", field.name), plan.counts(np.array([plan.reference, summary]), field.name)
        present, absent = both[:, VALUES].sum(axis=1), both[:, ABSENT].sum(axis=1)
        counts = both[:, VALUES]
        if field.unseen is not None:
            # Not the plan's bins: the one for new categories is empty in the reference by its making,
            # so two halves of one table with many rare categories would seem to differ.
            counts = _side_by_side(before[field.name], now[field.name])
        yield Outcome(key, field.test_name, float(field.tests(*counts)["p_value"]))
        if absent.any():
            from scipy import stats  # it takes a second to import

            p_value = stats.fisher_exact(np.array([absent, present], np.int64)).pvalue
            yield Outcome(Key("missing_rate", field.name), "Fisher", float(p_value))
