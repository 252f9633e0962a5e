"""Ranges of numbers in words that are true of every value in them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from detectors.arrays import Mask
from stream.wording import number


def is_just_above(edges: Sequence[float]) -> Mask:
    """For each edge, whether it only closes the bin of the value that is the edge before it."""
    with np.errstate(over="ignore"):
        return np.append(False, edges[1:] == np.nextafter(edges[:-1], np.inf))


class Bound(NamedTuple):
    """One end of a range of numbers."""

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
    """Spells a number with all its digits, thousands separated, and no trailing `.0`."""
    return f"{float(value) + 0:,}".removesuffix(".0")


def between(low: Bound | None, high: Bound | None, spell: Callable[[float], str] = in_full) -> str:
    """A range in words. None leaves that side unbounded.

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
