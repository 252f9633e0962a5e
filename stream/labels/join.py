"""Matching labels to the decisions that await them.

Both are kept as chunks of columns, since a row for each event could not keep up. A chunk is fresh until a
join has seen it, and only pairs with a fresh side are looked at.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

from stream.events.identity import Hashes
from stream.events.tally import Tally
from stream.labels.arrived import LabelIndex, Labels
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

    def windows(self) -> dict[int, bool]:
        """The start of each window that has decisions here, oldest first, and whether any are fresh."""

    def ids(self, start_ms: int) -> Hashes:
        """Of a window with no fresh decisions."""

    def take_decisions(self, start_ms: int) -> DecisionRows | None:
        """Removes a window's decisions, and returns them sorted by id."""

    def drop_decisions(self, start_ms: int) -> None:
        """Removes a window's decisions without reading them."""

    def add_labels(self, chunk: Labels, is_fresh: bool = True, chunk_id: int | None = None) -> None:
        """With the id of a chunk that was taken, it gets that one's place in the order."""

    def label_groups(self) -> Iterable[LabelGroup]:
        """In the order in which they came."""

    def take_labels(self, chunk_ids: Sequence[int]) -> Labels:
        """Removes the chunks, and returns their labels."""

    def unmatched(self) -> int:
        """How many labels a join has seen and left."""


def match(
    pending: Pending, deadline_ms: Callable[[int], int], expired_before_ms: int, tally: Tally
) -> Iterator[tuple[int, DecisionRows]]:
    """One pass. Yields the start and all the decisions of each window that got new decisions or labels.

    `deadline_ms` gives, from a window's start, the last time at which a label counts for it.
    """

    def keep(start_ms: int, decisions: DecisionRows) -> tuple[int, DecisionRows]:
        pending.add_decisions(start_ms, decisions, is_fresh=False)
        return start_ms, decisions

    every = pending.windows()
    fresh = [start_ms for start_ms, is_fresh in every.items() if is_fresh]
    for start_ms in fresh:
        if decisions := pending.take_decisions(start_ms):
            yield keep(start_ms, decisions)
    for group in list(pending.label_groups()):
        if not (fresh or group.is_fresh or group.oldest_ms < expired_before_ms):
            continue
        labels = pending.take_labels(group.chunk_ids)
        index = LabelIndex(labels)
        for start_ms in every if group.is_fresh else fresh:
            rows, found = index.take(pending.ids(start_ms), deadline_ms(start_ms))
            if len(rows) and (decisions := pending.take_decisions(start_ms)):
                yield keep(start_ms, decisions.with_labels(rows, found.values, found.times_ms))
        unused = index.unused()
        is_expired = unused.times_ms < expired_before_ms
        tally.matched_labels += len(labels) - len(unused)
        tally.expired_labels += int(is_expired.sum())
        pending.add_labels(unused[~is_expired], is_fresh=False, chunk_id=group.chunk_ids[0])
