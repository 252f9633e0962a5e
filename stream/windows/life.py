"""A window's life, as one state machine.

                               ┌───────labels changed────────┐
                               ▼                             │
    FILLING ──judged──► AWAITING_LABELS ──labels judged──► MATURE ──wait over──► CLOSED
                               └─────────────────────────────┴────no labels────────┘

When its labels change, a mature window awaits them again. Late events add to its figures at every stage, and
`pipeline.fold` has it judged again. Its decisions are kept for late labels until it is closed, and only
a closed window is ever deleted.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, StrEnum, auto

from stream.plan.tumbling import Window
from stream.windows.watermark import QUIET_MS, Partition, caught_up_at_ms, reached_at_ms

# Without this, one device with a stuck clock would hold its window, and all later ones, open for ever.
_GROWTH_THAT_COUNTS = 1.01


class Stage(StrEnum):
    """The values are stored."""

    FILLING = "filling"
    AWAITING_LABELS = "awaiting_labels"
    MATURE = "mature"
    CLOSED = "closed"


class Step(Enum):
    """What can happen to a window."""

    JUDGED = auto()
    LABELS_JUDGED = auto()
    LABELS_CHANGED = auto()
    NO_LABELS = auto()
    """The model has none, or they have stopped for good."""
    WAIT_OVER = auto()


_NEXT = {
    (Stage.FILLING, Step.JUDGED): Stage.AWAITING_LABELS,
    (Stage.AWAITING_LABELS, Step.LABELS_JUDGED): Stage.MATURE,
    (Stage.AWAITING_LABELS, Step.NO_LABELS): Stage.CLOSED,
    (Stage.MATURE, Step.LABELS_CHANGED): Stage.AWAITING_LABELS,
    (Stage.MATURE, Step.NO_LABELS): Stage.CLOSED,
    (Stage.MATURE, Step.WAIT_OVER): Stage.CLOSED,
}
JUDGED = (Stage.AWAITING_LABELS, Stage.MATURE, Stage.CLOSED)
OPEN_TO_LABELS = (Stage.FILLING, Stage.AWAITING_LABELS, Stage.MATURE)


@dataclass
class Filling:
    """When a window last grew by enough to count, and to how many events."""

    events: int
    grew_at_ms: int
    out_of_order: bool

    def after(self, events: int, out_of_order: bool, now_ms: int) -> Filling:
        """With that many events in all."""
        if events >= self.events * _GROWTH_THAT_COUNTS:
            return Filling(events, now_ms, self.out_of_order or out_of_order)
        return Filling(self.events, self.grew_at_ms, self.out_of_order or out_of_order)


@dataclass
class WindowLife:
    """How far one window has come."""

    window: Window
    plan_id: int
    filling: Filling
    stage: Stage = Stage.FILLING
    unlabelled: int = 0
    ripe_at_ms: int | None = None
    """When labels last came for it after its wait was over."""

    def take(self, step: Step) -> None:
        """Raises KeyError for a step that its stage does not allow."""
        self.stage = _NEXT[self.stage, step]


@dataclass(frozen=True)
class Horizon:
    """How far a topic has been read, which decides when a window has all of its events."""

    reached_ms: int | None
    """The watermark or, when all has been read and nothing more is expected, the wall clock."""
    grace_ms: int
    partitions: Sequence[Partition] | None = None
    """None when nothing more is expected."""
    now_ms: int = 0

    def has_passed(self, window: Window) -> bool:
        """Whether the window's end lies at least the grace behind."""
        return self.reached_ms is not None and self.reached_ms >= window.end_ms + self.grace_ms

    def is_complete(self, window: Window, filling: Filling) -> bool:
        """Whether it has been passed, and has also stopped filling."""
        if not self.has_passed(window) or self.partitions is None:
            return self.has_passed(window)
        if filling.out_of_order:  # an unsorted batch moves the watermark at once, so it must all be read
            return caught_up_at_ms(self.partitions) >= filling.grew_at_ms + self.grace_ms
        # An idle mark outlives its owner for a while, so only one made since the window filled will do.
        closes_ms = window.end_ms + self.grace_ms
        behind = [
            partition
            for partition in self.partitions
            if partition.newest_ms is None or partition.newest_ms < closes_ms
        ]
        return (caught_up_at_ms(behind) if behind else self.now_ms) >= self._quiet_at_ms(filling)

    def due_at_ms(self, window: Window, filling: Filling) -> int:
        """When a write can next bring the window nearer to closing.

        That is first at its end, since its quiet is counted from the write that adds its last events.
        """
        if (ends_at_ms := reached_at_ms(self.partitions or (), window.end_ms)) > self.now_ms:
            return ends_at_ms
        return max(ends_at_ms + self.grace_ms, self._quiet_at_ms(filling))

    def _quiet_at_ms(self, filling: Filling) -> int:
        return filling.grew_at_ms + min(self.grace_ms, QUIET_MS)
