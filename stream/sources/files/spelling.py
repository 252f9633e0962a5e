"""Dates and numbers as spreadsheets spell them.

Unlike one message, a file can settle its own spelling: one 25-04-2026 shows that all its dates are day
first. Where the first batch does not settle it, reading stops rather than guess.
"""

from collections.abc import Collection, Iterable
from itertools import product

import pyarrow as pa
import pyarrow.compute as pc

from stream.errors import InputError
from stream.events.sql import compute, literal

_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p", " %H:%M:%S%z", "T%H:%M:%S")
_NAMED_MONTHS = ("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y")
_ORDERS = {
    "day first": [f"%d{mark}%m{mark}{year}" for year, mark in product(("%y", "%Y"), "/.-")],
    "month first": [f"%m{mark}%d{mark}{year}" for year, mark in product(("%y", "%Y"), "/.-")],
    "unambiguous": [*_NAMED_MONTHS, "%Y.%m.%d", "%Y-%m-%d", "%Y/%m/%d"],
}
_STANDARD_TIME = r"^\s*(\d{4}[-/]\d.*[^Mm]|[\d.eE+]*)\s*$"
_YEAR_FIRST_WITH_DOTS = r"^\s*\d+\.\d+\.\d"
_SERIAL_DAY = r"^\s*[2-5]\d{4}([.,]\d+)?\s*$"
_SERIAL_DAY_TO_ISO = """(
    TIMESTAMP '1899-12-30' + to_seconds(round(86400 * try_cast(replace(v, ',', '.') AS DOUBLE)))
)::VARCHAR"""
_CURRENCY = r"^(\s*[-+]?)[$€£¥₹]\s*|[\s\x{a0}]*[$€£¥₹]\s*$"
_DECIMAL_COMMA = r"^\s*[-+]?([1-9]\d{0,2}([. \x{a0}\x{202f}]\d{3})+|\d+)(,\d+([eE][-+]?\d+)?)?\s*$"
_DECIMAL_POINT = r"^\s*[-+]?([1-9]\d{0,2}([,' \x{a0}\x{202f}]\d{3})+|\d*)(\.\d+([eE][-+]?\d+)?)?\s*$"


def _is_text(values: pa.Array) -> bool:
    return bool(pa.types.is_string(values.type) or pa.types.is_large_string(values.type))


def _are_plain_numbers(values: pa.ChunkedArray) -> bool:
    try:
        values.cast(pa.float64())
    except pa.ArrowInvalid:
        return False
    return True


class DateSpelling:
    """How one file writes its dates, settled by the first batch that has any."""

    def __init__(self) -> None:
        self._formats: list[str] | None = None
        self._is_serial = False

    def read(self, values: pa.Array) -> pa.Array:
        """The same times, in ISO 8601 if they were spelt another way."""
        if not _is_text(values) or values.null_count == len(values):
            return values
        if self._formats is None:
            self._formats = _settle_dates(pc.unique(values.drop_null()))
            # A spreadsheet's days since 1900. As epochs they would all be the afternoon of 1 January 1970.
            self._is_serial = pc.all(pc.match_substring_regex(values, _SERIAL_DAY)).as_py()
        if self._is_serial:
            days = pc.if_else(pc.match_substring_regex(values, _SERIAL_DAY), values, None)
            return pc.coalesce(compute(_SERIAL_DAY_TO_ISO, days), values.cast(pa.string()))
        if not self._formats:
            return values
        return pc.coalesce(_parse(values, self._formats), values.cast(pa.string()))


def _settle_dates(values: pa.Array) -> list[str]:
    has_dots = pc.match_substring_regex(values, _YEAR_FIRST_WITH_DOTS)
    standard = pc.and_not(pc.match_substring_regex(values, _STANDARD_TIME), has_dots)
    if pc.sum(standard).as_py() > len(values) / 2:
        return []
    sample = values.take(list(range(0, len(values), max(1, len(values) // 500))))
    readings = []
    for dates in _ORDERS.values():
        formats = [date + clock for date, clock in product(dates, _CLOCKS)]
        readings.append((_parse(sample, formats), formats))
    (best, formats), (second, _), _ = sorted(readings, key=lambda reading: reading[0].null_count)
    if best.null_count == len(sample):
        return []
    if best.null_count == second.null_count and not best.equals(second):
        example = sample.filter(pc.not_equal(best, second))[0].as_py()
        raise InputError(
            f'the date "{example}" is ambiguous: it could be day first or month first. '
            'Set fields.timestamp.format, as in {from: timestamp, format: "%d-%m-%Y %H:%M"}.'
        )
    return formats


def _parse(values: pa.Array, formats: Iterable[str]) -> pa.Array:
    """ISO text, with an offset only where the value had one."""
    local = ", ".join(literal(form) for form in formats if "%z" not in form)
    zoned = ", ".join(literal(form) for form in formats if "%z" in form)
    readings = (f"try_strptime(trim(v), [{listed}])::VARCHAR" for listed in (local, zoned))
    return compute(f"coalesce({', '.join(readings)})", values)


class NumberSpelling:
    """Whether one file's decimal mark is a comma or a point, settled by the first batch that shows it."""

    def __init__(self, separator: str) -> None:
        self._separator = separator
        self._decimal_comma: bool | None = None

    def read(self, table: pa.Table, headers: Collection[str]) -> pa.Table:
        """The table with those columns' numbers spelt with a decimal point and no grouping or currency."""
        # Most columns are plain, and a cast finds that out far sooner than a pattern.
        odd = [name for name in headers if not _are_plain_numbers(table[name])]
        for name in odd:
            bare = pc.replace_substring_regex(pc.utf8_normalize(table[name], "NFKC"), _CURRENCY, r"\1")
            table = table.set_column(table.column_names.index(name), name, bare)
        marks = "[,' \\x{a0}\\x{202f}]"
        marked = [name for name in odd if pc.any(pc.match_substring_regex(table[name], marks)).as_py()]
        if self._decimal_comma is None and marked:
            chunks = [chunk for name in headers for chunk in table[name].chunks]
            self._decimal_comma = self._settle(pa.chunked_array(chunks))
        pattern = _DECIMAL_COMMA if self._decimal_comma else _DECIMAL_POINT
        grouping = r"[^\d,eE+-]" if self._decimal_comma else marks
        for name in headers if self._decimal_comma else marked:
            respelt = pc.replace_substring(pc.replace_substring_regex(table[name], grouping, ""), ",", ".")
            values = pc.if_else(pc.match_substring_regex(table[name], pattern), respelt, table[name])
            table = table.set_column(table.column_names.index(name), name, values)
        return table

    def _settle(self, values: pa.ChunkedArray) -> bool | None:
        comma = pc.match_substring_regex(values, _DECIMAL_COMMA)
        point = pc.match_substring_regex(values, _DECIMAL_POINT)
        only_comma = pc.sum(pc.and_not(comma, point)).as_py()
        only_point = pc.sum(pc.and_not(point, comma)).as_py()
        if only_comma != only_point:
            return bool(only_comma > only_point)
        either = values.filter(pc.and_(pc.and_(comma, point), pc.match_substring(values, ",")))
        if len(either) and self._separator != ",":
            raise InputError(
                f'the number "{either[0].as_py()}" is ambiguous: its comma could mark thousands or decimals. '
                "Save the file without thousands separators, or with decimal points."
            )
        return None
