"""When the service next writes. Each model makes a write, which costs nearly as much with few records.

So records wait longer where writes are slow, and with no record it writes only to show that it is alive.
Neither holds up a window: a write is always made at the moment when one can first close.
"""

from stream.windows.watermark import IDLE_MARK_LASTS_MS

TICK_MS = 500
_IDLE_MS = IDLE_MARK_LASTS_MS * 2 // 3
_REST_PER_WORK = 10


class Pace:
    def __init__(self, now_ms: int) -> None:
        self.wrote(now_ms, now_ms, None)

    def wrote(self, started_ms: int, ended_ms: int, closes_at_ms: int | None) -> None:
        """`closes_at_ms` is the soonest that any open window can close."""
        self._wrote_at_ms, self._closes_at_ms = ended_ms, closes_at_ms
        self._rest_ms = min(max(TICK_MS, _REST_PER_WORK * (ended_ms - started_ms)), _IDLE_MS // 2)

    def wait_ms(self, now_ms: int, has_news: bool) -> int:
        """Until the next write; 0 if it is due."""
        if now_ms < self._wrote_at_ms:  # the clock was set back
            return 0
        due_at_ms = self._wrote_at_ms + (self._rest_ms if has_news else _IDLE_MS)
        if (closes_at_ms := self._closes_at_ms) is not None:
            # Within a tick or two it should have closed. If not, it waits for something else.
            is_overdue = self._wrote_at_ms > closes_at_ms + 2 * TICK_MS
            again_at_ms = self._wrote_at_ms + (self._rest_ms if is_overdue else TICK_MS // 2)
            due_at_ms = min(due_at_ms, closes_at_ms if closes_at_ms > self._wrote_at_ms else again_at_ms)
        return max(0, due_at_ms - now_ms)
