"""Numbers, times and names in words that a person on call can read."""

from collections.abc import Sequence

from stream.moments import moment

_LONGEST_LABEL = 60


def percent(share: float) -> str:
    """A share as a percentage, with more digits near 0% and 100%.

    >>> [percent(share) for share in (0.241, 0.0214, 0.0023, 0.00001, 0.997)]
    ['24%', '2.1%', '0.23%', '0%', '99.7%']
    """
    nearest_end = min(abs(share), abs(1 - share))
    digits = 0 if nearest_end >= 0.095 or nearest_end < 0.00005 else 1 if nearest_end >= 0.01 else 2
    return f"{round(100 * share, digits) + 0:g}%"


def points(gap: float) -> str:
    """A difference of two shares in percentage points, with its sign.

    >>> points(-0.1234)
    '-12.3'
    """
    digits = 1 if abs(gap) >= 0.01 else 2
    return f"{round(100 * gap, digits) + 0:+.{digits}f}"


def number(value: float, digits: int = 3) -> str:
    """A value to so many significant digits, with thousands separators.

    >>> [number(value) for value in (31042.7, 0.012345, 36.0)]
    ['31,000', '0.0123', '36']
    """
    rounded = float(f"{value:.{digits}g}")
    return f"{rounded:,.15g}"


def counted(count: int, noun: str) -> str:
    """A count and its noun, in the plural unless it is one."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listing(names: Sequence[str], most: int) -> str:
    """The first few, and how many more there are."""
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)


def when(time_ms: int) -> str:
    """A time in UTC, with seconds only if it has any."""
    return f"{moment(time_ms):%Y-%m-%d %H:%M:%S}".removesuffix(":00") + " UTC"


def one_line(name: str) -> str:
    """With a space for each character that would not print."""
    return "".join(letter if letter.isprintable() else " " for letter in name)


def category(label: str) -> str:
    """A category as one short line, whatever the events put in it."""
    label = one_line(label)
    return label if len(label) <= _LONGEST_LABEL else f"{label[: _LONGEST_LABEL - 1]}…"
