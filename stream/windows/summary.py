"""Events to summaries. A window's summary depends only on which events it holds."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from detectors.arrays import Floats, Ints
from stream.events.batch import Events
from stream.windows.cohort import Cohort
from stream.windows.labelling import can_be_labelled
from stream.windows.layout import DECISION_STATES, EVENTS
from stream.windows.outcomes import cohort_of, sample_of, summarise_labels
from stream.windows.plan import STATE, Plan
from stream.windows.tumbling import Split, Window

_MOST_CELLS = 4_000_000


class Part(NamedTuple):
    """What some events add to one window."""

    window: Window
    summary: Floats
    rows: Cohort | None
    """The decisions that await labels or, where labels are in the events, a sample of the labelled ones."""


def summarise_windows(plan: Plan, events: Events) -> Iterator[Part]:
    """For each window that the events fall in, a bounded number at a time."""
    if not len(events):
        return
    split = plan.tumbling.split(events.times_ms)
    if len(split.windows) > 1 and len(split.windows) * plan.layout.size > _MOST_CELLS:
        earlier = split.index < len(split.windows) // 2
        yield from summarise_windows(plan, events[earlier])
        yield from summarise_windows(plan, events[~earlier])
    else:
        yield from summarise(plan, events, split, plan.config.labels_come_later)


def summarise(plan: Plan, events: Events, split: Split, await_labels: bool = False) -> list[Part]:
    codes = plan.codes(events)
    summaries = _summarise_decisions(plan, events, codes, split)
    if not plan.labelling:
        return [Part(window, summary, None) for window, summary in zip(split.windows, summaries, strict=True)]
    cohort, rows = cohort_of(plan, events, codes, await_labels)
    index = split.index[rows]
    summaries[:, plan.layout.eligible] = np.bincount(split.index, can_be_labelled(plan.config, events))
    if not await_labels:
        summaries += summarise_labels(plan, cohort, index, len(split.windows))
    if len(split.windows) > 1:
        cohort = cohort[np.argsort(index, kind="stable")]
    bounds = np.cumsum([0, *np.bincount(index, minlength=len(split.windows))])
    cohorts = (cohort[bounds[at] : bounds[at + 1]] for at in range(len(split.windows)))
    return [
        Part(window, summary, own if await_labels else sample_of(plan, own))
        for window, summary, own in zip(split.windows, summaries, cohorts, strict=True)
    ]


def add_parts(plan: Plan, earlier: Part | None, newer: Part, await_labels: bool = False) -> Part:
    rows = earlier and earlier.rows
    if newer.rows and await_labels:
        rows = Cohort.gather(rows, newer.rows)
    elif newer.rows:
        rows = sample_of(plan, Cohort.stack([rows, newer.rows])) if rows else newer.rows
    with np.errstate(over="ignore", invalid="ignore"):
        return Part(newer.window, newer.summary + (earlier.summary if earlier else 0), rows)


def as_one_window(rows: int) -> Split:
    return Split([Window(0, 0)], slice(None), np.array([0, rows]), np.zeros(rows, np.intp))


def _summarise_decisions(plan: Plan, events: Events, codes: Mapping[str, Ints], split: Split) -> Floats:
    layout = plan.layout
    summaries = np.zeros((len(split.windows), layout.size))
    summaries[:, EVENTS] = np.diff(split.bounds)

    def count(where: slice, cells: Ints) -> Floats:
        size = where.stop - where.start
        cells = split.index * size + cells if len(summaries) > 1 else cells
        summaries[:, where] = np.bincount(cells, minlength=len(summaries) * size).reshape(-1, size)
        return summaries[:, where]

    for bins in plan.fields:
        counts = count(layout.counts[bins.name], codes[bins.name])
        if bins.type == "numeric":
            values = events.numbers[bins.name]
            values = np.where(np.isfinite(values), values, 0) if counts[:, -2:].any() else values
            with np.errstate(over="ignore", invalid="ignore"):  # a sum that overflows is reported as no value
                summaries[:, layout.sums[bins.name]] = np.add.reduceat(values[split.order], split.bounds[:-1])
    for name, where in layout.decided.items():
        count(where, codes[STATE] + (codes[f"({name})"] * np.uint16(DECISION_STATES) if name else 0))
    if plan.ranks:
        summaries[:, layout.products] = _rank_products(plan, codes, split)
    return summaries


def _rank_products(plan: Plan, codes: Mapping[str, Ints], split: Split) -> Floats:
    ranks = np.empty((len(plan.ranks), len(split.index)))
    for row, (name, by_code) in zip(ranks, plan.ranks.items(), strict=True):
        by_code.take(codes[name][split.order], out=row, mode="clip")
    return np.array([(part @ part.T)[plan.pairs] for part in np.split(ranks, split.bounds[1:-1], axis=1)])
