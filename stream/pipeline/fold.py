"""Judging is a fold over windows in order. When judged windows change, it runs again from a checkpoint.

A checkpoint is a judge's state before the windows from some time on. They thin out with age, so a change
costs a few times as many windows as it lies back, and a week takes only a handful.
"""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from stream.alerts.incidents import Incident
from stream.config.values import WEEK_MS
from stream.moments import END_OF_TIME_MS
from stream.windows.life import WindowLife
from stream.windows.watermark import QUIET_MS

REACH_MS = WEEK_MS
"""How far before the newest judged window a change still counts. It is also at least two windows."""
CHECKPOINT_EVERY_WINDOWS = 16
_GAP_PER_AGE = 3
_TRICKLE_WAIT_MS = 600_000
_LONGEST_LAG_MS = 3_600_000  # events that are later than this are a backfill
_REST_PER_WINDOW_MS = 100  # a window takes one or two, so constant lateness costs about 2% of the time


@dataclass
class Pass:
    """A run of judging again that is under way. Its newest checkpoint says how far it has come."""

    since_ms: int
    changed_from_ms: int
    incidents: list[Incident]
    windows: int = 0


@dataclass
class Fold:
    """Where one of a model's two judges stands."""

    plan_id: int | None = None
    judged_to_ms: int = -END_OF_TIME_MS
    reach_ms: int = REACH_MS
    oldest_checkpoint_ms: int | None = None
    windows_since_checkpoint: int = 0
    stale_from_ms: int | None = None
    """The start of the oldest window that has changed since it was judged."""
    due_at_ms: int = 0
    rested_at_ms: int = 0
    under_way: Pass | None = None
    lag_ms: int = 0
    """How far behind the newest judged window a part of the traffic has lately been coming."""
    lags_until_ms: int = 0

    def needs(self, life: WindowLife) -> bool:
        """Whether a pass may have to take the window in."""
        oldest_ms = self.oldest_checkpoint_ms
        return life.plan_id == self.plan_id and oldest_ms is not None and life.window.start_ms >= oldest_ms

    def reaches(self, life: WindowLife) -> bool:
        """Whether the window lies among those judged, and can be judged again."""
        return self.needs(life) and 0 < self.judged_to_ms - life.window.start_ms <= self.reach_ms

    def note_change(self, life: WindowLife, now_ms: int, is_large: bool = True) -> bool:
        """Returns whether it will be judged again: soon after a large change, later after a trickle."""
        if not self.reaches(life):
            return False
        start_ms, due_at_ms = (
            life.window.start_ms,
            max(now_ms + (QUIET_MS if is_large else _TRICKLE_WAIT_MS), self.rested_at_ms),
        )
        length_ms, lag_ms = life.window.end_ms - start_ms, self.judged_to_ms - start_ms
        if is_large and lag_ms <= max(_LONGEST_LAG_MS, 3 * length_ms):
            self.lag_ms = max(lag_ms, self.lag_ms * (now_ms < self.lags_until_ms))
            self.lags_until_ms = now_ms + max(_TRICKLE_WAIT_MS, 2 * length_ms)
        if self.stale_from_ms is not None:
            start_ms, due_at_ms = min(start_ms, self.stale_from_ms), min(due_at_ms, self.due_at_ms)
        self.stale_from_ms, self.due_at_ms = start_ms, due_at_ms
        return True

    def settled_to_ms(self, now_ms: int) -> int:
        """While some traffic lags, the newest windows lack it, and cannot show that a change is over."""
        return self.judged_to_ms - self.lag_ms if now_ms < self.lags_until_ms else END_OF_TIME_MS

    @property
    def work_at_ms(self) -> int | None:
        """When it next has windows to judge again; None if it has none."""
        return 0 if self.under_way else None if self.stale_from_ms is None else self.due_at_ms

    def end_pass(self, now_ms: int) -> None:
        """The next must wait in proportion to this one's work."""
        self.rested_at_ms = now_ms + _REST_PER_WINDOW_MS * (self.under_way.windows if self.under_way else 0)
        self.due_at_ms, self.under_way = max(self.due_at_ms, self.rested_at_ms), None

    def worth_keeping(self, starts_ms: Sequence[int]) -> list[int]:
        """Of the checkpoints, oldest first. One stays that is early enough for any window within reach."""
        horizon_ms = self.judged_to_ms - self.reach_ms
        horizon_ms = horizon_ms if self.stale_from_ms is None else min(horizon_ms, self.stale_from_ms)
        first, *rest = starts_ms[max(bisect_right(starts_ms, horizon_ms) - 1, 0) :]
        kept = [first]
        for start_ms, next_ms in pairwise(rest):
            if next_ms - kept[-1] > min(_GAP_PER_AGE * (self.judged_to_ms - next_ms), self.reach_ms):
                kept.append(start_ms)
        return kept + rest[-1:]
