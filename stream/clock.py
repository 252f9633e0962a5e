"""The wall clock, which the engine takes as an argument so that tests can play it."""

import time
from collections.abc import Callable

Clock = Callable[[], int]


def wall_clock_ms() -> int:
    """The present time, in milliseconds since the epoch."""
    return time.time_ns() // 1_000_000
