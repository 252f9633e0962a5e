"""When a window's labels are mature, and when its decisions can go.

Bad outcomes come sooner than good ones, so a young window would look like concept drift. A window is
judged on its labels when all have come, or when the labels' own time has passed its end plus the wait.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from stream.config.model import ModelConfig
from stream.config.values import WEEK_MS
from stream.moments import END_OF_TIME_MS
from stream.plan.tumbling import Window
from stream.windows.life import WindowLife
from stream.windows.watermark import Partition, caught_up_at_ms

_BACKFILL_QUIET_MS = 600_000  # longer than the pause between the batches of one load


def deadline_ms(config: ModelConfig, window: Window) -> int:
    """The last time at which a label counts. Record times and row windows say nothing of how late one is."""
    has_time_column = any(column.role == "time" for column in config.label_columns)
    has_times = has_time_column and config.window_size.unit != "rows"
    return window.end_ms + config.wait_ms if has_times else END_OF_TIME_MS


@dataclass(frozen=True)
class Maturity:
    """The state of a model's labels at one moment."""

    config: ModelConfig
    partitions: Sequence[Partition]
    """Those of the labels' topic."""
    watermark_ms: int
    """The decisions' own."""
    has_matched: bool
    now_ms: int
    is_final: bool
    """Whether both topics have been read to their ends, and nothing more is expected."""

    @property
    def ripe_to_ms(self) -> int:
        """Until a label has matched, the ids may be wrong, and no label cannot be taken to mean anything."""
        label_time_ms = min(
            self.now_ms, max((partition.newest_ms or 0 for partition in self.partitions), default=0)
        )
        return label_time_ms - self.config.wait_ms if self.has_matched else -END_OF_TIME_MS

    def is_ripe(self, life: WindowLife) -> bool:
        """Whether the labels' own time has passed the window's end plus the wait."""
        return life.window.end_ms <= self.ripe_to_ms

    def is_mature(self, life: WindowLife) -> bool:
        """A batch of labels can pass the wait at once, so it must all be read, and then be quiet.

        Old decisions that were only just read may get their labels in several batches.
        """
        quiet_ms = self.config.grace_ms
        if life.filling.grew_at_ms > life.window.end_ms + self.config.wait_ms:
            quiet_ms = max(quiet_ms, min(self.config.wait_ms, _BACKFILL_QUIET_MS))
        is_quiet = caught_up_at_ms(self.partitions) >= (life.ripe_at_ms or self.now_ms) + quiet_ms
        return not life.unlabelled or (self.is_ripe(life) and (self.is_final or is_quiet))

    def has_waited(self, life: WindowLife) -> bool:
        """Decisions are kept for the wait by the wall clock too, so that a backfill's labels find them."""
        waited_at_ms = life.filling.grew_at_ms + self.config.wait_ms
        return self.is_ripe(life) and caught_up_at_ms(self.partitions) >= waited_at_ms

    def is_abandoned(self, life: WindowLife) -> bool:
        """Labels have stopped for good, so the window's decisions go without being judged."""
        patience_ms = self.config.wait_ms + max(self.config.wait_ms, WEEK_MS)
        is_past = self.watermark_ms > life.window.end_ms + patience_ms
        return (
            is_past
            and not self.is_ripe(life)
            and caught_up_at_ms(self.partitions) > life.filling.grew_at_ms + patience_ms
        )
