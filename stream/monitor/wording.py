"""Numbers, times and bins in words that a person on call can read."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from stream.windows.binning import OWN_BIN_CATEGORIES, Bins, is_just_above
from stream.windows.groups import Attribute
from stream.windows.tumbling import moment

_LONGEST_LABEL = 60


def percent(share: float) -> str:
    """
    >>> [percent(share) for share in (0.241, 0.0214, 0.0023, 0.00001, 0.997)]
    ['24%', '2.1%', '0.23%', '0%', '99.7%']
    """
    nearest_end = min(abs(share), abs(1 - share))
    digits = 0 if nearest_end >= 0.095 or nearest_end < 0.00005 else 1 if nearest_end >= 0.01 else 2
    return f"{round(100 * share, digits) + 0:g}%"


def points(gap: float) -> str:
    """
    >>> points(-0.1234)
    '-12.3'
    """
    digits = 1 if abs(gap) >= 0.01 else 2
    return f"{round(100 * gap, digits) + 0:+.{digits}f}"


def number(value: float, digits: int = 3) -> str:
    """
    >>> [number(value) for value in (31042.7, 0.012345, 36.0)]
    ['31,000', '0.0123', '36']
    """
    rounded = float(f"{value:.{digits}g}")
    return f"{rounded:,.15g}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def when(time_ms: int) -> str:
    return f"{moment(time_ms):%Y-%m-%d %H:%M:%S}".removesuffix(":00") + " UTC"


def category(label: str) -> str:
    """A category as one short line, whatever the events put in it."""
    label = "".join(letter if letter.isprintable() else " " for letter in label)
    return label if len(label) <= _LONGEST_LABEL else f"{label[: _LONGEST_LABEL - 1]}…"


def versus(attribute: Attribute, group: int, baseline: int) -> str:
    return (
        f"{attribute.name} {category(attribute.groups[group])} against {category(attribute.groups[baseline])}"
    )


def moved(before: float, now: float, expected: float, spell: Callable[[float], str], unit: str = "") -> str:
    """The reference's figure, and the period's. What was expected is added where it shows the change better.

    >>> moved(0.1, 0.3, 0.12, percent), moved(0.1, 0.11, 0.4, percent, " of events")
    ('10% → 30%', '10% → 11% of events (40% was expected)')
    """
    if np.isnan([before, now]).any():
        return "changed, in a period that allows no figure"
    is_understated = (now - before) * np.sign(now - expected) < abs(now - expected) / 2
    return f"{spell(before)} → {spell(now)}{unit}" + f" ({spell(expected)} was expected)" * bool(
        is_understated
    )


class Bound(NamedTuple):
    value: float
    is_included: bool


def bounds(edges: Sequence[float], first: int, last: int) -> tuple[Bound | None, Bound | None]:
    """Of the values in bins `first` to `last` of those that the edges make."""
    above = is_just_above(edges).tolist()
    return (
        Bound(edges[first - 1 - above[first - 1]], not above[first - 1]) if first else None,
        Bound(edges[last - above[last]], above[last]) if last < len(edges) else None,
    )


def in_full(value: float) -> str:
    return f"{float(value) + 0:,}".removesuffix(".0")


def between(low: Bound | None, high: Bound | None, spell: Callable[[float], str] = in_full) -> str:
    """
    >>> between(Bound(10, True), Bound(5228.1, False)), between(Bound(0, False), None)
    ('from 10 to under 5,228.1', 'over 0')
    """
    if low and high and low.value == high.value:
        return f"exactly {spell(low.value)}"
    if low and high:
        start = f"{'from' if low.is_included else 'over'} {spell(low.value)}"
        return f"{start} to {'' if high.is_included else 'under '}{spell(high.value)}"
    if low:
        return f"{spell(low.value)} or more" if low.is_included else f"over {spell(low.value)}"
    if high:
        return f"{spell(high.value)} or less" if high.is_included else f"under {spell(high.value)}"
    return "any value"


def short_spelling(edges: Sequence[float]) -> Callable[[float], str]:
    """For labels: a long edge gets the fewest digits that tell it from the others, and is marked as rough.

    >>> list(map(short_spelling([5228.1, 31042.7333]), [5228.1, 31042.7333]))
    ['5,228.1', '≈31,000']
    """
    plain = np.compress(~is_just_above(edges), edges)
    digits = next((n for n in range(3, 16) if len({number(edge, n) for edge in plain}) == len(plain)), 16)
    return lambda edge: in_full(edge) if float(f"{edge:.6g}") == edge else f"≈{number(edge, digits)}"


def span(edges: Sequence[float], first: int, last: int) -> str:
    """A label for bins `first` to `last` of those that the edges make."""
    return between(*bounds(edges, first, last), short_spelling(edges))


def bin_labels(bins: Bins) -> list[str]:
    """A name for each of a field's PSI bins."""
    if bins.type == "numeric":
        edges, spell = bins.psi_edges, short_spelling(bins.psi_edges)
        return [*(between(*bounds(edges, at, at), spell) for at in range(len(edges) + 1)), "(missing)"]
    rare = ["(rare)"] if len(bins.categories) > OWN_BIN_CATEGORIES else []
    return [*map(category, bins.categories[:OWN_BIN_CATEGORIES]), *rare, "(unseen)", "(missing)"]
