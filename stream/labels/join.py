"""Matching labels to the decisions that await them.

Both are kept as chunks of columns, since a row for each event could not keep up. A chunk is fresh until a
join has seen it, and only pairs with a fresh side are looked at. So the work follows what has come, and not
what is waiting.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from stream.events.identity import Hashes
from stream.events.tally import Tally
from stream.labels.arrived import LabelIndex, Labels
from stream.moments import END_OF_TIME_MS
from stream.windows.decision_rows import DecisionRows


class LabelGroup(NamedTuple):
    """As many chunks of labels as are joined at once."""

    chunk_ids: list[int]
    is_fresh: bool
    oldest_ms: int


class Pending(Protocol):
    """Decisions that await their labels, by their window's start, and labels that await their decisions."""

    def add_decisions(self, start_ms: int, decisions: DecisionRows, is_fresh: bool = True) -> None:
        """Decisions that are not fresh must be all of the window's, as they were taken."""

    def fresh_windows(self, most: int | None) -> list[int]:
        """The starts of the oldest windows that have fresh decisions."""

    def settle(self, start_ms: int) -> DecisionRows:
        """Makes a window's decisions one chunk that is not fresh, and returns them."""

    def windows_holding(self, ids: Hashes) -> dict[int, Hashes]:
        """Oldest first, each settled window that may hold some of the ids, with at least those."""

    def ids(self, start_ms: int) -> Hashes:
        """Of a window with no fresh decisions; none if it has been closed."""

    def take_decisions(self, start_ms: int) -> DecisionRows | None:
        """Removes a window's decisions, and returns them sorted by id."""

    def drop_decisions(self, start_ms: int) -> None:
        """Removes a window's decisions without reading them."""

    def add_labels(self, chunk: Labels, is_fresh: bool = True, chunk_id: int | None = None) -> None:
        """With the id of a chunk that was taken, it gets that one's place in the order."""

    def label_groups(self) -> Iterable[LabelGroup]:
        """Those that are not fresh, then the fresh ones, each in the order in which they came."""

    def take_labels(self, chunk_ids: Sequence[int]) -> Labels:
        """Removes the chunks, and returns their labels."""

    def unmatched(self) -> int:
        """How many labels a join has seen and left."""


@dataclass
class Matching:
    """One step of the join. `on_change` gets the start and all the decisions of each window that changes."""

    pending: Pending
    tally: Tally
    deadline_ms: Callable[[int], int]
    """From a window's start, the last time at which a label counts for it."""
    expired_before_ms: int
    on_change: Callable[[int, DecisionRows], None]
    windows_left: float
    """How many more it may change."""

    def run(self) -> int:
        """Returns the time before which every window has all the labels that have come for it."""
        fresh = self.pending.fresh_windows(None if self.windows_left == math.inf else int(self.windows_left))
        for start_ms in fresh:
            self.on_change(start_ms, self.pending.settle(start_ms))
        has_more = len(fresh) == self.windows_left
        current_to_ms, groups = (
            -END_OF_TIME_MS if has_more else END_OF_TIME_MS,
            list(self.pending.label_groups()),
        )
        for group in groups:
            if not group.is_fresh:
                if fresh or group.oldest_ms < self.expired_before_ms:
                    self._match(group, fresh, may_expire=not has_more)
            elif current_to_ms < END_OF_TIME_MS:
                return -END_OF_TIME_MS
            else:
                current_to_ms = self._match(group, None, may_expire=True)
        return current_to_ms

    def _match(self, group: LabelGroup, only: Sequence[int] | None, may_expire: bool) -> int:
        """With `only` those windows, or else with all that hold its ids. Returns the first that must wait."""
        labels = self.pending.take_labels(group.chunk_ids)
        holding = self.pending.windows_holding(labels.ids) if only is None else {}
        index, waiting = LabelIndex(labels), []
        for start_ms in holding if only is None else only:
            if only is None and self.windows_left <= 0:
                waiting.append(start_ms)
            elif len(ids := self.pending.ids(start_ms)):
                rows, found = index.take(ids, self.deadline_ms(start_ms))
                if len(rows) and (decisions := self.pending.take_decisions(start_ms)):
                    decisions = decisions.with_labels(rows, found.values, found.times_ms)
                    self.pending.add_decisions(start_ms, decisions, is_fresh=False)
                    self.on_change(start_ms, decisions)
                    self.windows_left -= 1
        unused = index.unused()
        must_wait = np.isin(
            unused.ids, np.concatenate([labels.ids[:0], *(holding[start_ms] for start_ms in waiting)])
        )
        is_expired = (unused.times_ms < self.expired_before_ms) & ~must_wait & may_expire
        self.tally.matched_labels += len(labels) - len(unused)
        self.tally.expired_labels += int(is_expired.sum())
        # Those that wait keep the group's place, ahead of labels that came later.
        first_id = group.chunk_ids[0]
        self.pending.add_labels(unused[must_wait], is_fresh=True, chunk_id=first_id)
        self.pending.add_labels(
            unused[~must_wait & ~is_expired], False, None if must_wait.any() else first_id
        )
        return waiting[0] if must_wait.any() else END_OF_TIME_MS
