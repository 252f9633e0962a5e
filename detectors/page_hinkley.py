"""The textbook Page-Hinkley test (Page, "Continuous inspection schemes", 1954)."""

import math
from collections.abc import Iterable, Sized
from typing import Literal, get_args

from detectors.values import as_floats

Direction = Literal["up", "down", "both"]


class PageHinkley:
    """Sums value - running mean - delta, and fires while that sum is `threshold` above its minimum."""

    def __init__(self, delta: float = 0.005, threshold: float = 5.0, direction: Direction = "up") -> None:
        if direction not in get_args(Direction):
            raise ValueError(f'direction must be "up", "down" or "both", not {direction!r}')
        self.delta = delta
        self.threshold = threshold
        self.count = 0
        self.mean = 0.0
        self._watches_rise, self._watches_fall = direction != "down", direction != "up"
        self._rise = self._fall = 0.0

    @property
    def statistic(self) -> float:
        """How far the sum stands above its minimum so far."""
        return max(self._rise, self._fall)

    def update(self, value: float | None) -> bool:
        """Take one value and say whether the test fires. Missing and infinite values are skipped."""
        # Plain numbers take the short way; numpy's scalars would be slower in all that follows.
        value = float(value if isinstance(value, float | int) else as_floats([value])[0])
        if math.isfinite(value):
            self.count += 1
            self.mean += (value - self.mean) / self.count
            if self._watches_rise:
                self._rise = max(0.0, self._rise + (value - self.mean) - self.delta)
            if self._watches_fall:
                self._fall = max(0.0, self._fall - (value - self.mean) - self.delta)
        return bool(self._rise > self.threshold or self._fall > self.threshold)


def page_hinkley_test(
    values: Iterable[float | None], delta: float = 0.005, threshold: float = 5.0, direction: Direction = "up"
) -> int | None:
    """The first index at which `PageHinkley` fires, or None.

    >>> page_hinkley_test([0, 0, 0, 4, 4, 4])  # the sum reaches 2.995, then 5.39
    4
    >>> page_hinkley_test([4, 4, 4, 0, 0, 0]) is None
    True
    """
    test = PageHinkley(delta, threshold, direction)
    values = as_floats(values).tolist() if isinstance(values, Sized) else values
    return next((index for index, value in enumerate(values) if test.update(value)), None)
