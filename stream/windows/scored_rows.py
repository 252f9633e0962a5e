"""A few of a window's events, as their output and their features' bin codes, for telling features apart.

Those with the smallest hashes of their content are kept, each with a count, so samples merge in any order.
"""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from detectors.arrays import Floats, Ints
from stream.config.values import HOUR_MS
from stream.events.batch import Events
from stream.events.identity import Hashes, among_lowest, mix
from stream.plan.plan import Plan
from stream.plan.tumbling import Split

ScoredRows = NDArray[np.uint8]
"""In each row: four bytes of output, four of its count, a code for each of `Surrogate.codes`, and padding."""
_MOST_ROWS = 500
_MOST_IF_SHORT = 200  # a week of samples is kept, and windows of under an hour are many
_FIRST_CODE = 8


def scored_rows(
    plan: Plan, events: Events, codes: Mapping[str, Ints], split: Split
) -> list[ScoredRows | None]:
    """For each window. A plan with fewer than two features to tell apart has none."""
    if not plan.surrogate or len(names := plan.surrogate.codes) < 2:
        return [None] * len(split.windows)
    rows = np.zeros((len(events), -(-(_FIRST_CODE + len(names)) // 8) * 8), np.uint8)
    rows.view("<f4")[:, 0] = split.in_order(plan.outputs(events, codes))
    rows.view("<u4")[:, 1] = 1
    for at, name in enumerate(names, _FIRST_CODE):
        rows[:, at] = split.in_order(codes[name])
    return [merged(plan, None, rows[first:end]) for first, end in pairwise(split.bounds.tolist())]


def merged(plan: Plan, earlier: ScoredRows | None, newer: ScoredRows) -> ScoredRows:
    """Within the limit for one window."""
    rows = newer if earlier is None else np.concatenate([earlier, newer])
    return rows if len(rows) <= _most(plan) else _lowest(rows, _most(plan))


def columns_of(plan: Plan, rows: ScoredRows) -> tuple[dict[str, Ints], Floats]:
    """The codes and output of the rows that have one, in their proportions and in an order of their own."""
    assert plan.surrogate
    rows = _lowest(rows, _most(plan))
    counts = rows.view("<u4")[:, 1]
    rows = rows.repeat(np.ceil(counts * min(_most(plan) / counts.sum(), 1)).astype(int), axis=0)
    outputs = rows.view("<f4")[:, 0].astype(float)
    known = np.isfinite(outputs)
    codes = {name: rows[known, at] for at, name in enumerate(plan.surrogate.codes, _FIRST_CODE)}
    return dict(codes), outputs[known]


def _most(plan: Plan) -> int:
    return _MOST_IF_SHORT if plan.tumbling.size.nominal_ms < HOUR_MS else _MOST_ROWS


def _lowest(rows: ScoredRows, most: int) -> ScoredRows:
    hashes: Hashes = np.zeros(len(rows), np.uint64)
    for word in (rows.view("<u4")[:, 0].astype(np.uint64), *rows.view("<u8").T[1:]):
        hashes = mix(hashes, word)
    few = among_lowest(hashes, most)
    _, first, place = np.unique(hashes[few], return_index=True, return_inverse=True)
    kept = rows[few[first]]
    kept.view("<u4")[:, 1] = np.bincount(place, rows.view("<u4")[few, 1])
    return kept
