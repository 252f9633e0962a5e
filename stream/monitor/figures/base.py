"""A figure is one metric, with an entry for each window. What cannot be measured is NaN."""

from typing import NamedTuple

from detectors.arrays import Floats, Mask, ratio
from detectors.intervals import wilson
from stream.monitor.catalogue import Key


class Figure(NamedTuple):
    key: Key
    events: Floats
    value: Floats
    interval: tuple[Floats, Floats] | None = None
    exists: Mask | bool = True
    """False in windows where the group has no event: there it has no row and no series."""


def rate_figure(key: Key, hits: Floats, events: Floats, exists: Mask | bool = True) -> Figure:
    return Figure(key, events, ratio(hits, events), wilson(hits, events), exists)
