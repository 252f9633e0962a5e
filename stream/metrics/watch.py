"""A watch is one metric that can alert. It is seen through a few channels, each a mean in [0, 1]."""

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from detectors.arrays import Floats, Mask, ratio
from detectors.evidence import Baseline, arcsine
from stream.metrics.keys import Key, Kind
from stream.metrics.rates import FEWEST_EVENTS
from stream.plan.fields.base import PRIOR_COUNT, Direction, Figures, direction_of

Measure = Callable[[Floats], tuple[Floats, Floats]]
"""From a stack of summaries to each channel's mean and events, one row a window."""
RISE = (True, False)
FALL = (False, True)
RATE_EFFECT_SD = 0.1  # five points, on a rate of a half
FAULT_WEIGHT = 0.0125  # faults are abrupt, so a higher threshold costs them next to nothing
BROKEN_SHARE = 0.02
UNKNOWN_LEVEL = 4.0
"""The error of a baseline that is only a guess."""
SMALL_CATEGORY = 0.005
"""Categories with less of the events come and go in any real stream. Growing to this is no change."""


class Change(NamedTuple):
    """What an incident holds of a move."""

    direction: Direction
    figures: Figures


@dataclass(frozen=True)
class Watch:
    """Arrays have an entry for each channel."""

    key: Key
    kind: Kind
    reference: Baseline
    effect_sd: Floats
    budget_shares: Floats
    measure: Measure
    describe: Callable[[Floats, Floats, Floats], Change]
    """From the windows since a change began, to its figures: it is given their sum as a stack of one, and
    the channels' expected and observed means. Figures come from the sum, so they are true of the rows.
    """
    tolerance_sd: Floats | float = 0
    sides: tuple[bool, bool] = (True, True)
    weight: float = 1
    """Its part of the model's budget, against the other watches'."""
    is_fault: Mask | bool = False
    """Whether a channel shows what clusters of events and seasons do not cause."""
    is_novel: Mask | bool = False
    """Whether it counts what the reference lacks, which no cycle within the reference could explain."""
    level_from: Literal["reference", "windows", "stream"] = "reference"
    """Where its usual level is learnt: the reference as a whole, past windows, or only the stream's."""
    breaks_above: float = np.inf
    """The share of events past which its alert means that they cannot be trusted."""
    explained_by: Sequence[tuple[str, ...]] = ()
    """For each channel, the fields whose own alerts would account for it."""
    outlasts_causes: bool = False
    """Whether its alert, once open, stays when one of those fields gets an alert."""
    is_rough: bool = False
    """As in `Channels`."""
    counts_others: bool = False
    """As in `Channels`."""
    only_suspects: bool = False
    """Whether a test on rows has the last word."""


def either(first: Watch, second: Watch) -> Watch:
    """One alert on the channels of both, which share its budget. The one that moved more describes it."""
    cut, both = len(first.effect_sd), (first, second)

    def joined(part: Callable[[Watch], ArrayLike]) -> NDArray[Any]:
        return np.concatenate([np.full(len(watch.effect_sd), part(watch)) for watch in both])

    def measure(summaries: Floats) -> tuple[Floats, Floats]:
        means, events = zip(*(watch.measure(summaries) for watch in both), strict=True)
        return np.hstack(means), np.hstack(events)

    def describe(period: Floats, expected: Floats, observed: Floats) -> Change:
        moves_sd = np.nan_to_num(
            np.abs(arcsine(observed) - arcsine(expected)) / np.sqrt(reference.dispersion)
        )
        watch, own = (first, slice(cut)) if moves_sd.argmax() < cut else (second, slice(cut, None))
        return watch.describe(period, expected[own], observed[own])

    reference = Baseline(
        *map(np.concatenate, zip(*(astuple(watch.reference) for watch in both), strict=True))
    )
    return replace(
        first,
        reference=reference,
        measure=measure,
        describe=describe,
        explained_by=[*first.explained_by, *second.explained_by],
        budget_shares=joined(lambda watch: watch.budget_shares / 2),
        effect_sd=joined(lambda watch: watch.effect_sd),
        tolerance_sd=joined(lambda watch: watch.tolerance_sd),
        is_fault=joined(lambda watch: watch.is_fault),
    )


def moved(before: float, now: float, expected: float) -> Figures:
    """The reference's figure, the period's, and what was expected of the period."""
    figures = {"before": before, "now": now, "expected": expected}
    return {name: None if np.isnan(value) else float(value) for name, value in figures.items()}


def rate_watch(key: Key, kind: Kind, count: Measure, reference: Floats, usual: Floats | None = None) -> Watch:
    """A single rate. `count` gives the hits and the events of each summary.

    `usual` is the summary to expect, where that is not the reference's own.
    """
    hits, events = count((reference if usual is None else usual)[None])
    rate = (hits + PRIOR_COUNT) / (events + 2 * PRIOR_COUNT)

    def measure(summaries: Floats) -> tuple[Floats, Floats]:
        hits, events = count(summaries)
        return ratio(hits, events)[:, None], events[:, None]

    def describe(period: Floats, expected: Floats, observed: Floats) -> Change:
        before, now = quotable(*count(np.vstack([reference, period])))
        return Change(direction_of(expected[0], observed[0]), moved(before, now, expected[0]))

    baseline = Baseline(rate, np.ones(1), 1 / (events + 2 * PRIOR_COUNT))
    return Watch(key, kind, baseline, rate_effect_sd(rate), np.ones(1), measure, describe)


def quotable(hits: Floats, events: Floats) -> Floats:
    """The rates, but for those of so few events that they would show a person."""
    return ratio(hits, events * (events >= FEWEST_EVENTS))


def rate_effect_sd(rate: Floats) -> Floats:
    """0.1 sd, or a quarter of the rate if that is less: at 0.1 sd, a rate of 0.2% could double unseen."""
    return np.asarray(np.minimum(RATE_EFFECT_SD, np.minimum(rate, 1 - rate) / 4 / np.sqrt(rate * (1 - rate))))


def fault_watch(
    key: Key, count: Measure, reference: Floats, usual: Floats | None = None, about: Figures | None = None
) -> Watch:
    """A rate of faults, which is mostly 0 and would otherwise alert on a handful of events in a million.

    `about` is what its sentence needs besides the rates.
    """
    plain = rate_watch(key, "quality", count, reference, usual)

    def describe(period: Floats, expected: Floats, observed: Floats) -> Change:
        direction, figures = plain.describe(period, expected, observed)
        return Change(direction, figures | (about or {}))

    effect_sd = np.array([RATE_EFFECT_SD])
    return replace(
        plain,
        effect_sd=effect_sd,
        describe=describe,
        sides=RISE,
        weight=FAULT_WEIGHT,
        is_fault=True,
        is_novel=True,
        breaks_above=BROKEN_SHARE,
    )


def tolerating_small_categories(watch: Watch) -> Watch:
    """Its shares may grow to `SMALL_CATEGORY` unremarked."""
    return replace(watch, tolerance_sd=np.maximum(arcsine(SMALL_CATEGORY) - arcsine(watch.reference.mean), 0))
