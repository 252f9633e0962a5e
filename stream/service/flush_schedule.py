"""When the service next writes. Each model makes a write, which costs nearly as much with few records.

So records wait longer where writes are slow, and with no record it writes only to show that it is alive.
Neither holds up a window: a write is always made when one ends, and when it can first close.
"""

from collections.abc import Iterable

from stream.windows.watermark import IDLE_MARK_LASTS_MS

TICK_MS = 500
_IDLE_MS = IDLE_MARK_LASTS_MS * 2 // 3
_REST_PER_WORK = 10


class FlushSchedule:
    """Made as a write ends. `closings_ms` has when each model's oldest open window next needs one."""

    def __init__(self, started_ms: int, ended_ms: int, closings_ms: Iterable[int] = ()) -> None:
        self._ended_ms = ended_ms
        rest_ms = max(TICK_MS, _REST_PER_WORK * (ended_ms - started_ms))
        self._rested_at_ms = ended_ms + min(rest_ms, _IDLE_MS // 2)
        # Some partition is nearly always a moment behind, and a slow write that comes too soon is made twice.
        margin_ms = min(ended_ms - started_ms, TICK_MS)
        # A window that has not closed within two ticks of its time waits for something else.
        tries_ms = [
            max(at_ms + margin_ms, ended_ms + TICK_MS // 2)
            if at_ms > started_ms - 2 * TICK_MS
            else self._rested_at_ms
            for at_ms in closings_ms
        ]
        self._due_at_ms = min([ended_ms + _IDLE_MS, *tries_ms])

    def wait_ms(self, now_ms: int, has_news: bool) -> int:
        """Until the next write; 0 if it is due."""
        if has_news:  # the first records of a burst wait a tick for those of the other partitions
            self._due_at_ms = min(self._due_at_ms, max(self._rested_at_ms, now_ms + TICK_MS))
        is_set_back = now_ms < self._ended_ms
        return 0 if is_set_back else max(0, self._due_at_ms - now_ms)
