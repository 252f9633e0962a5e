"""Numbers, times and bins in words that a person on call can read."""

from collections.abc import Sequence

import numpy as np

from stream.windows.binning import OWN_BIN_CATEGORIES, Bins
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


def span(edges: Sequence[float], first: int, last: int) -> str:
    """The values in bins `first` to `last` of those that the edges make.

    >>> span([10, 20], 0, 0), span([10, 20], 1, 1), span([10, 20], 1, 2)
    ('under 10', 'from 10 to 20', '10 or more')
    """
    # A value with a bin of its own is followed by an edge a hair above it.
    hair = [at > 0 and edge == np.nextafter(edges[at - 1], np.inf) for at, edge in enumerate(edges)]
    plain = [edge for edge, is_hair in zip(edges, hair, strict=True) if not is_hair]
    digits = next((n for n in range(3, 16) if len({number(edge, n) for edge in plain}) == len(plain)), 16)
    text = [number(edges[at - hair[at]], digits) for at in range(len(edges))]
    if first == 0:
        return f"{text[last]} or less" if hair[last] else f"under {text[last]}"
    if last == len(edges):
        return f"over {text[first - 1]}" if hair[first - 1] else f"{text[first - 1]} or more"
    return (
        f"exactly {text[last]}"
        if text[first - 1] == text[last]
        else f"from {text[first - 1]} to {text[last]}"
    )


def bin_labels(bins: Bins) -> list[str]:
    """A name for each of a field's PSI bins."""
    if bins.type == "numeric":
        return [*(span(bins.psi_edges, at, at) for at in range(len(bins.psi_edges) + 1)), "(missing)"]
    rare = ["(rare)"] if len(bins.categories) > OWN_BIN_CATEGORIES else []
    return [*map(category, bins.categories[:OWN_BIN_CATEGORIES]), *rare, "(unseen)", "(missing)"]
