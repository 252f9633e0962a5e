"""Where a model stands now. A monitor that has stopped hearing from a model never calls it ok."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from detectors.arrays import Floats
from stream.alerts.alert_set import AlertSet
from stream.alerts.changes import Change
from stream.alerts.findings import JudgedWindows
from stream.alerts.incidents import Incident
from stream.alerts.standing import Standing
from stream.config.model import ModelConfig
from stream.config.values import DAY_MS
from stream.events.tally import Tally
from stream.metrics.rates import FEWEST_EVENTS
from stream.plan.layout import EVENTS
from stream.windows.watermark import Partition, caught_up_at_ms

Status = Literal["ok", "alerting", "learning", "catching_up", "stale", "failed"]
STATUSES: dict[Status, str] = {
    "ok": "Windows are being judged and no alert is open",
    "alerting": "At least one alert is open",
    "learning": "The reference is being gathered, or no window has been judged yet",
    "catching_up": "Old events are being read, so alerts speak of the past",
    "stale": "No window was judged in the expected time, Kafka is not read, or events are dated ahead",
    "failed": "This model cannot run, and is tried again by itself",
}
_BEHIND_MS = 30_000
_SILENT_MS = 90_000
_ARRIVING_MS = 10_000
# A nightly batch of yesterday's events is news; anything older is a backfill.
_OLD_MS = 2 * DAY_MS


def labels_are_overdue(config: ModelConfig, labelled_to_ms: int, judged_to_ms: int) -> bool:
    """Whether labels lag the judged windows by more than the wait and a margin."""
    return judged_to_ms - labelled_to_ms > config.wait_ms + max(config.expect_every_ms, config.wait_ms // 4)


@dataclass(frozen=True)
class Unplanned:
    """A model that has no reference yet."""

    config: ModelConfig
    standing: Standing
    added_at_ms: int

    @property
    def tally(self) -> Tally:
        """Its warm-up's."""
        return self.standing.warmup.tally if self.standing.warmup else Tally()

    def status(self, now_ms: int) -> Status:
        """A warm-up that gets no event goes stale as a running model does."""
        if self.standing.failure:
            return "failed"
        grew_at_ms = self.standing.warmup.grew_at_ms if self.standing.warmup else self.added_at_ms or now_ms
        return "stale" if now_ms - grew_at_ms > self.config.expect_every_ms else "learning"


@dataclass(frozen=True)
class Snapshot:
    """A running model as one read of the store found it."""

    config: ModelConfig
    alert_set: AlertSet
    """The newest plan's."""
    newest: JudgedWindows | None
    """The newest judged window."""
    mature: JudgedWindows | None
    """The newest window that has been judged on its labels."""
    labels_due_from_ms: int | None
    """The end of the newest mature window with a label, or else of the first window."""
    unmatched_labels: int
    waiting_calls: int
    """Requests and responses whose partner has yet to come."""
    label_partitions: Sequence[Partition]
    open_window: tuple[AlertSet, Floats] | None
    incidents: Sequence[Incident]
    """Those that are open."""
    changes: Sequence[Change]
    """Those that are open, the most pressing first."""
    unpublished: int
    alerts: Counter[str]
    tally: Tally
    partitions: Sequence[Partition]
    judged_at_ms: int
    """When a window was last judged, or else when the model was added."""
    read_at_ms: int
    """When the topic last answered."""
    has_closed_windows: bool
    """Whether the watermark has passed windows that are yet to be judged."""
    standing: Standing
    events_ahead: int
    """In the fullest window that has not begun yet."""

    @property
    def is_ahead(self) -> bool:
        """Whether much of the traffic is dated in the future, so that its verdicts must wait."""
        usual = self.newest.summaries[-1, EVENTS] if self.newest else 0
        return bool(self.events_ahead >= max(FEWEST_EVENTS, usual / 2))

    @property
    def judged_to_ms(self) -> int:
        """The end of the newest judged window; 0 if there is none."""
        return self.newest.windows[-1].end_ms if self.newest else 0

    @property
    def lag(self) -> int | None:
        """The offsets yet to be read on both topics; None if no partition's are known."""
        partitions = (*self.partitions, *self.label_partitions)
        ends = [(partition.end_offset, partition.next_offset) for partition in partitions]
        known = [max(end - at, 0) for end, at in ends if end is not None and at is not None]
        return sum(known) if known else None

    @property
    def labels_are_overdue(self) -> bool:
        """Whether judged windows have run well ahead of the newest one with mature, or any, labels."""
        if not self.newest or self.labels_due_from_ms is None:
            return False
        return labels_are_overdue(self.config, self.labels_due_from_ms, self.newest.windows[-1].end_ms)

    def status(self, now_ms: int) -> Status:
        """The first state that applies. Doubt about the monitor comes before any word on the model."""
        if self.standing.failure:
            return "failed"
        if self.is_cut_off(now_ms) or self.is_ahead:
            return "stale"
        if self._is_catching_up(now_ms):
            return "catching_up"
        if now_ms - self.judged_at_ms > self.config.expect_every_ms:
            return "stale"
        if self.incidents:
            return "alerting"
        return "ok" if self.newest else "learning"

    def is_cut_off(self, now_ms: int) -> bool:
        """Whether no replica has heard from the topic for a while."""
        return now_ms - self.read_at_ms > _SILENT_MS

    def _is_catching_up(self, now_ms: int) -> bool:
        event_at_ms = max((partition.event_at_ms or 0 for partition in self.partitions), default=0)
        arriving = now_ms - event_at_ms < _ARRIVING_MS
        if arriving and self.lag and now_ms - caught_up_at_ms(self.partitions) > _BEHIND_MS:
            return True
        if not self.newest or now_ms - self.judged_at_ms > self.config.expect_every_ms:
            return False
        is_old = now_ms - self.newest.windows[-1].end_ms > self.config.expect_every_ms + _OLD_MS
        return is_old and (arriving or self.has_closed_windows)
