"""Events to summaries. A window's summary depends only on which events it holds."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from detectors.arrays import Floats, Ints
from stream.events.batch import Events
from stream.events.identity import told_apart
from stream.plan.fields.base import ABSENT
from stream.plan.labelling import can_be_labelled
from stream.plan.layout import DECISION_STATES, EVENTS, SKIPPED
from stream.plan.plan import STATE, Plan
from stream.plan.tumbling import Split, Window
from stream.windows.decision_rows import DecisionRows
from stream.windows.outcomes import Labelled, decision_rows, sample_of, summarise_labels
from stream.windows.scored_rows import ScoredRows, scored_rows

_MOST_CELLS = 4_000_000  # 32 MB of summaries at a time


class WindowSummary(NamedTuple):
    """What some events add to one window."""

    window: Window
    summary: Floats
    rows: DecisionRows | None
    """The decisions that await labels or, where labels are in the events, a sample of the labelled ones."""
    scored: ScoredRows | None = None


class Binned(NamedTuple):
    """A batch, as a family's own part of the summary sees it."""

    events: Events
    codes: Mapping[str, Ints]
    split: Split


class SummaryPart(NamedTuple):
    """Sums that one family of metrics needs, from either events or labels, with a row for each window."""

    name: str
    size: int
    of_events: Callable[[Binned], Floats] | None = None
    of_labels: Callable[[Labelled], Floats] | None = None
    """Its name must then start with `OF_LABELS`."""
    cells: Sequence[Hashable] = ()
    """A name for each of its sums, where an edit of the config may change which there are."""


class Summariser:
    """Fills the shared parts of a plan's summaries, and the given ones. Any other part is NaN."""

    def __init__(self, plan: Plan, parts: Iterable[SummaryPart] = ()) -> None:
        self.plan, layout = plan, plan.layout
        self._parts = {part.name: part for part in parts if part.name in layout.parts}
        unknown = layout.parts.keys() - layout.shared - self._parts.keys()
        self._unknown = [layout.parts[name] for name in unknown]

    def by_window(self, events: Events) -> Iterator[WindowSummary]:
        """For each window that the events fall in, a bounded number at a time."""
        if not len(events):
            return
        split = self.plan.tumbling.split(events.times_ms)
        if len(split.windows) > 1 and len(split.windows) * self.plan.layout.size > _MOST_CELLS:
            earlier = split.index < len(split.windows) // 2
            yield from self.by_window(events[earlier])
            yield from self.by_window(events[~earlier])
        else:
            yield from self.by_split(events, split, self.plan.config.labels_come_later)

    def of_skipped(self, times_ms: Ints, counts: Ints) -> Iterator[WindowSummary]:
        """For each window in which `where` skipped so many events at each of those times."""
        if len(times_ms) and (where := self.plan.layout.parts.get(SKIPPED)):
            split = self.plan.tumbling.split(times_ms)
            for window, skipped in zip(split.windows, np.bincount(split.index, counts), strict=True):
                summary = np.zeros(self.plan.layout.size)
                summary[where] = skipped
                yield WindowSummary(window, summary, None)

    def whole(self, events: Events) -> WindowSummary:
        """As one window, whatever their times, and with the labels that they carry."""
        split = Split([Window(0, 0)], slice(None), np.array([0, len(events)]), np.zeros(len(events), np.intp))
        return self.by_split(events, split, is_whole=True)[0]

    def by_split(
        self, events: Events, split: Split, await_labels: bool = False, is_whole: bool = False
    ) -> list[WindowSummary]:
        """For each of the split's windows. With `await_labels`, the labels' parts stay empty."""
        plan, codes, count = self.plan, self.plan.codes(events), len(split.windows)
        summaries = self._of_events(Binned(events, codes, split))
        scored = scored_rows(plan, events, codes, split)
        if not plan.labelling:
            return list(map(WindowSummary, split.windows, summaries, [None] * count, scored, strict=True))
        decisions, rows = decision_rows(plan, events, codes, await_labels)
        if is_whole:  # rows that are alike would all fall in one half, and without times many are
            decisions = replace(decisions, ids=told_apart(decisions.ids))
        index = split.index[rows]
        summaries[:, plan.layout.eligible] = np.bincount(split.index, can_be_labelled(plan.config, events))
        if not await_labels:
            summaries += self._of_labels(decisions, index, count)
        if count > 1:
            decisions = decisions[np.argsort(index, kind="stable")]
        bounds = np.cumsum([0, *np.bincount(index, minlength=count)])
        by_window = (decisions[first:end] for first, end in pairwise(bounds))
        kept = (own if await_labels else sample_of(plan, own) for own in by_window)
        return list(map(WindowSummary, split.windows, summaries, kept, scored, strict=True))

    def with_labels(self, summary: Floats, decisions: DecisionRows) -> tuple[Floats, DecisionRows]:
        """The summary with its labels' parts made anew from all of its decisions, and a sample of those."""
        labelled = decisions[~np.isnan(decisions.labels)]
        (of_labels,) = self._of_labels(labelled, np.zeros(len(labelled), np.intp), 1)
        return np.where(self.plan.layout.of_labels, of_labels, summary), sample_of(self.plan, labelled)

    def _of_events(self, binned: Binned) -> Floats:
        summaries = _summarise_decisions(self.plan, *binned)
        for name, part in self._parts.items():
            if part.of_events:
                summaries[:, self.plan.layout.parts[name]] = part.of_events(binned)
        return self._marked(summaries)

    def _of_labels(self, decisions: DecisionRows, window_of_row: Ints, windows: int) -> Floats:
        summaries, labelled = summarise_labels(self.plan, decisions, window_of_row, windows)
        for name, part in self._parts.items():
            if part.of_labels:
                summaries[:, self.plan.layout.parts[name]] = part.of_labels(labelled)
        return self._marked(summaries)

    def _marked(self, summaries: Floats) -> Floats:
        for where in self._unknown:
            summaries[:, where] = np.nan
        return summaries


def _summarise_decisions(plan: Plan, events: Events, codes: Mapping[str, Ints], split: Split) -> Floats:
    layout = plan.layout
    summaries = np.zeros((len(split.windows), layout.size))
    summaries[:, EVENTS] = np.diff(split.bounds)
    for field in plan.fields:
        counts = split.totals(codes[field.name], field.value_bins + 2)
        summaries[:, layout.counts[field.name]] = counts
        if field.is_ordered:
            values = events.numbers[field.name]
            values = np.where(np.isfinite(values), values, 0) if counts[:, ABSENT].any() else values
            with np.errstate(over="ignore", invalid="ignore"):  # a sum that overflows is reported as no value
                sums = np.add.reduceat(split.in_order(values), split.bounds[:-1])
            summaries[:, layout.sums[field.name]] = sums
    for name, where in layout.decided.items():
        cells = codes[STATE] + (codes[f"({name})"] * np.uint16(DECISION_STATES) if name else 0)
        summaries[:, where] = split.totals(cells, where.stop - where.start)
    return summaries
