"""Events to summaries. A window's summary depends only on which events it holds."""

from collections.abc import Iterator, Mapping

import numpy as np

from detectors.arrays import Floats, Ints
from stream.events.batch import Events
from stream.windows.plan import EVENTS, Plan
from stream.windows.tumbling import Split, Window

_MOST_CELLS = 4_000_000


def summarise_windows(plan: Plan, events: Events) -> Iterator[tuple[Window, Floats]]:
    """Each window that the events fall in, with its summary, a bounded number at a time."""
    if not len(events):
        return
    split = plan.tumbling.split(events.times_ms)
    if len(split.windows) > 1 and len(split.windows) * plan.layout.size > _MOST_CELLS:
        earlier = split.index < len(split.windows) // 2
        yield from summarise_windows(plan, events[earlier])
        yield from summarise_windows(plan, events[~earlier])
    else:
        yield from zip(split.windows, summarise(plan, events, split), strict=True)


def summarise(plan: Plan, events: Events, split: Split) -> Floats:
    """One summary for each window of the split."""
    layout = plan.layout
    summaries = np.zeros((len(split.windows), layout.size))
    summaries[:, EVENTS] = np.diff(split.bounds)
    codes = {bins.name: bins.codes(events) for bins in plan.fields}
    for bins in plan.fields:
        counts = count_by_window(split, codes[bins.name], bins.value_bins + 2)
        summaries[:, layout.counts[bins.name]] = counts
        if bins.type == "numeric":
            values = events.numbers[bins.name]
            if counts[:, bins.value_bins :].any():
                values = np.where(np.isfinite(values), values, 0)
            summaries[:, layout.sums[bins.name]] = sum_by_window(split, values)
    if plan.ranks:
        summaries[:, layout.products] = _rank_products(plan, codes, split)
    return summaries


def _rank_products(plan: Plan, codes: Mapping[str, Ints], split: Split) -> Floats:
    ranks = np.empty((len(plan.ranks), len(split.index)))
    for row, (name, by_code) in zip(ranks, plan.ranks.items(), strict=True):
        by_code.take(codes[name][split.order], out=row, mode="clip")
    return np.array([(part @ part.T)[plan.pairs] for part in np.split(ranks, split.bounds[1:-1], axis=1)])


def as_one_window(rows: int) -> Split:
    return Split([Window(0, 0)], slice(None), np.array([0, rows]), np.zeros(rows, np.intp))


def count_by_window(split: Split, codes: Ints, size: int) -> Ints:
    if len(split.windows) > 1:
        codes = split.index * size + codes
    return np.bincount(codes, minlength=len(split.windows) * size).reshape(-1, size)


def sum_by_window(split: Split, values: Floats) -> Floats:
    with np.errstate(over="ignore", invalid="ignore"):  # a sum that overflows is reported as no value
        return np.add.reduceat(values[split.order], split.bounds[:-1])
