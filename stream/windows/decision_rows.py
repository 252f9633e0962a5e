"""What is kept of single decisions until their labels have come: a hashed id, the score and bin codes.

The rows depend only on which decisions and labels were given, never on their order. Past the limit, those
with the smallest hashes stay, which is a fair sample that merges as a sum does.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from detectors.arrays import Floats, Ints, Mask
from stream.events.identity import Hashes, mix

MAX_PENDING = 250_000
"""Decisions kept for one window."""
LIKELY_DENSITY = 20
"""How much more densely likely positives are kept, so that rare ones survive."""
NEVER = np.iinfo(np.int64).min


@dataclass(frozen=True)
class DecisionRows:
    """One window's decisions, as columns."""

    ids: Hashes
    codes: Ints
    """By row of `Plan.kept_codes`, then decision."""
    predictions: Floats
    is_likely: Mask
    labels: Floats
    label_times_ms: Ints
    cutoff: float = 1.0
    """Decisions were kept if their priority is under this."""
    copies: Ints | None = None
    """In a sample, how many rows were just like each. None if each stands for itself."""

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: Mask | Ints | slice) -> DecisionRows:
        columns = {name: own[..., rows] for name, own in vars(self).items() if np.ndim(own)}
        return DecisionRows(**columns, cutoff=self.cutoff)

    @property
    def counts(self) -> Ints:
        """`copies`, or else ones."""
        return np.ones(len(self), np.int64) if self.copies is None else self.copies

    def with_copies_counted(self) -> DecisionRows:
        """With one row for all that are alike, as events with no id and a coarse time often are.

        If any id repeats, they are left in the order of their hashes.
        """
        if np.diff(np.sort(self.ids)).all():
            return self
        hashes = self.ids
        for column in (*self.codes, self.predictions.view(np.uint64), self.labels.view(np.uint64)):
            hashes = mix(hashes, column.astype(np.uint64))
        _, first, place = np.unique(hashes, return_index=True, return_inverse=True)
        return replace(self[first], copies=np.bincount(place, self.counts).astype(np.int64))

    @property
    def priorities(self) -> Floats:
        """Each decision's place in the sample, from its hash. The lowest are kept."""
        return np.asarray(self.ids / 2.0**64 / np.where(self.is_likely, LIKELY_DENSITY, 1))

    @property
    def weights(self) -> Floats:
        """How many decisions each stands for."""
        return np.asarray(1 / np.minimum(self.cutoff * np.where(self.is_likely, LIKELY_DENSITY, 1), 1))

    @classmethod
    def gather(cls, earlier: DecisionRows | None, newer: DecisionRows) -> DecisionRows:
        """Sorted by id. Of a repeated id, the first stays."""
        whole = cls.stack([earlier, newer]) if earlier else newer
        order = np.argsort(whole.ids, kind="stable")
        ids = whole.ids[order]
        whole = whole[order[np.diff(ids, prepend=~ids[:1]) != 0]]
        cutoff = whole.cutoff
        if len(whole) > MAX_PENDING:
            cutoff = min(cutoff, float(np.partition(whole.priorities, MAX_PENDING)[MAX_PENDING]))
        return replace(whole[whole.priorities < cutoff], cutoff=cutoff) if cutoff < 1 else whole

    @classmethod
    def stack(cls, parts: Sequence[DecisionRows]) -> DecisionRows:
        """One after another, with the lowest of their cutoffs. Repeated ids stay."""
        has_copies = any(part.copies is not None for part in parts)
        return cls(
            np.concatenate([part.ids for part in parts]),
            np.concatenate([part.codes for part in parts], axis=1),
            np.concatenate([part.predictions for part in parts]),
            np.concatenate([part.is_likely for part in parts]),
            np.concatenate([part.labels for part in parts]),
            np.concatenate([part.label_times_ms for part in parts]),
            min(part.cutoff for part in parts),
            np.concatenate([part.counts for part in parts]) if has_copies else None,
        )

    def with_labels(self, rows: Ints, labels: Floats, times_ms: Ints) -> DecisionRows:
        """The newest label wins, and of two as new the one that came last."""
        newer = times_ms >= self.label_times_ms[rows]
        updated = replace(self, labels=self.labels.copy(), label_times_ms=self.label_times_ms.copy())
        updated.labels[rows[newer]], updated.label_times_ms[rows[newer]] = labels[newer], times_ms[newer]
        return updated

    def with_absent(self, label: float) -> DecisionRows:
        """A copy in which decisions with no label have that one."""
        return replace(self, labels=np.where(np.isnan(self.labels), label, self.labels))
