"""What a family of metrics declares. Everything else about it follows from that."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from detectors.arrays import Floats, Mask, ratio
from detectors.intervals import wilson
from stream.metrics.keys import Key
from stream.metrics.watch import Watch
from stream.plan.fields.base import Figures
from stream.plan.plan import Plan
from stream.windows.summary import SummaryPart
from stream.wording import percent

Sentence = Callable[[Key, Figures], str]
"""An incident in plain words, from the figures that it holds."""


@dataclass(frozen=True)
class Metric:
    """A column of results, and a Prometheus gauge."""

    name: str
    title: str
    help: str
    unit: Literal["share", "number"] = "number"
    has_interval: bool = False
    sentence: Sentence | None = None
    """By default the title, and how the figure moved."""
    is_of_counts: bool = False
    """It shows nobody's values or outcome, so it is exported however few the events."""
    is_performance: bool = False
    """It is drawn among the model's performance."""


class Figure(NamedTuple):
    """One metric, with an entry for each window. What cannot be measured is NaN."""

    key: Key
    events: Floats
    value: Floats
    interval: tuple[Floats, Floats] | None = None
    exists: Mask | bool = True
    """False in windows where the group has no event: there it has no row and no series."""


def _nothing(*_: object) -> tuple[()]:
    return ()


@dataclass(frozen=True)
class Family:
    """Figures are of a stack of summaries. The flag says that they are for the page or Prometheus."""

    metrics: Sequence[Metric]
    figures: Callable[[Plan, Floats, bool], Iterable[Figure]] = _nothing
    """Those that are known as soon as a window closes."""
    label_figures: Callable[[Plan, Floats, bool], Iterable[Figure]] = _nothing
    watches: Callable[[Plan], Iterable[Watch]] = _nothing
    """Each has the key of one of the figures."""
    label_watches: Callable[[Plan], Iterable[Watch]] = _nothing
    parts: Callable[[Plan], Iterable[SummaryPart]] = _nothing


def rate_figure(key: Key, hits: Floats, events: Floats, exists: Mask | bool = True) -> Figure:
    """With Wilson's interval."""
    return Figure(key, events, ratio(hits, events), wilson(hits, events), exists)


def says(subject: str, spell: Callable[[float], str] = percent) -> Sentence:
    """The subject may hold {field} and {group}."""
    return lambda key, figures: f"{subject.format(**key._asdict())}: {movement(figures, spell)}"


def movement(figures: Figures, spell: Callable[[float], str], unit: str = "") -> str:
    """The reference's figure, and the period's. What was expected is added where it shows the change better.

    >>> movement({"before": 0.1, "now": 0.11, "expected": 0.4}, percent, " of events")
    '10% → 11% of events (40% was expected)'
    """
    before, now, expected = figures["before"], figures["now"], figures["expected"]
    if before is None or now is None:
        return "changed, in a period that allows no figure"
    text = f"{spell(before)} → {spell(now)}{unit}"
    if expected is not None and (now - before) * np.sign(now - expected) < abs(now - expected) / 2:
        return f"{text} ({spell(expected)} was expected)"
    return text
