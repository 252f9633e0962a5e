"""Labels that came on their own, and finding those of some decisions among them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from detectors.arrays import Floats, Ints, Mask
from stream.config.model import ModelConfig
from stream.events.batch import Events
from stream.events.identity import NO_ID, Hashes
from stream.plan.labelling import MISCODED, Labelling, read_labels


@dataclass(frozen=True)
class Labels:
    """Labels that have yet to meet their decisions, in the order in which they came."""

    ids: Hashes
    values: Floats
    times_ms: Ints

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: Mask | Ints) -> Labels:
        return Labels(self.ids[rows], self.values[rows], self.times_ms[rows])

    @classmethod
    def stack(cls, parts: Sequence[Labels]) -> Labels:
        """One after another."""
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))


def labels_in(model: ModelConfig, events: Events, fitted: Labelling | None) -> tuple[Labels, Mask]:
    """The labels in rows that came later, and which of the rows held a sound one.

    A miscoded label is refused, but still joined: its window must know that it lacks it.
    """
    assert events.ids is not None
    field = model.label_field
    values = read_labels(model, field, events, fitted) if field else np.ones(len(events))
    is_given = (events.ids != NO_ID) & ~np.isnan(values)
    return Labels(events.ids, values, events.times_ms)[is_given], is_given & (values != MISCODED)


class LabelIndex:
    """Hands out each label once. An id's go oldest first, so a late one never hides one that was in time."""

    def __init__(self, labels: Labels) -> None:
        order = np.argsort(labels.ids)
        if np.any(np.diff(labels.ids[order]) == 0):
            order = np.lexsort((labels.times_ms, labels.ids))
        self._labels = labels[order]
        ids = self._labels.ids
        self._first = np.maximum.accumulate(np.arange(len(ids)) * (np.diff(ids, prepend=ids[:1]) != 0))
        """For each label, where those of its id start."""
        self._used_to = np.arange(len(ids))
        """Where an id's labels start, the end of those that are used."""
        self._times_ms = np.sort(labels.times_ms)
        self._keys = self._key(self._first, self._times_ms.searchsorted(self._labels.times_ms))

    def take(self, ids: Hashes, deadline_ms: int) -> tuple[Ints, Labels]:
        """The rows of those ids that have a label by then, and the newest such label of each."""
        first = np.minimum(self._labels.ids.searchsorted(ids), len(self._labels) - 1)
        rows = np.flatnonzero(self._labels.ids[first] == ids)
        deadline_rank = self._times_ms.searchsorted(deadline_ms, "right")
        end = self._keys.searchsorted(self._key(first[rows], deadline_rank))
        has_unused = end > self._used_to[first[rows]]
        rows, end = rows[has_unused], end[has_unused]
        self._used_to[first[rows]] = end
        return rows, self._labels[end - 1]

    def unused(self) -> Labels:
        """Those that no decision has taken."""
        return self._labels[np.arange(len(self._labels)) >= self._used_to[self._first]]

    def _key(self, first: Ints, time_rank: Ints | np.intp) -> Ints:
        """One number that sorts as id and time do."""
        return np.asarray(first * (len(self._labels) + 1) + time_rank)
