"""The account of every record that was read."""

from collections import Counter
from collections.abc import Mapping, Sized
from dataclasses import dataclass, field

from stream.events.batch import SKIPS


@dataclass
class Tally:
    """What became of the records that were read. Late events are among `events`."""

    events: int = 0
    late: int = 0
    judged_again: int = 0
    """Of the late ones, those that came while their windows could be judged again."""
    discarded: int = 0
    """Strays in windows of the future, which a new plan needed."""
    labels: int = 0
    """Those that came on their own, matched or not."""
    matched_labels: int = 0
    expired_labels: int = 0
    lost: int = 0
    """Offsets that Kafka deleted before they were read."""
    lost_at_ms: int | None = None
    unsegmented: Counter[str] = field(default_factory=Counter)
    """By field of `segments`, the events whose value has no model of its own."""
    refused: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)

    def count_dropped(self, dropped: Mapping[str, Sized]) -> None:
        """Counts each reason's records as skipped or as refused."""
        for reason, rows in dropped.items():
            if len(rows):
                (self.skipped if reason in SKIPS else self.refused)[reason] += len(rows)
