"""Event times, as milliseconds since the epoch. The host's zone plays no part.

A time without an offset is in the model's zone. A date is never guessed to be day first or month first.
"""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detectors.arrays import Floats, Ints
from detectors.values import TICKS_PER_SECOND, simplified, to_text
from stream.config.values import DAY_MS
from stream.errors import ConfigError
from stream.events.casts import to_numbers
from stream.events.sql import compute, flags, literal

# What stands in place of a time that cannot be read; all lie before any real one.
MISSING = np.iinfo(np.int64).min
INVALID = MISSING + 1
AMBIGUOUS = MISSING + 2
EARLIEST_MS = -2_208_988_800_000  # 1900
_LATEST_MS = 253_370_764_800_000  # 9999
EPOCH_DAYS = "epoch_days"
"""The format of a file's dates that count days. Unless told, a file's are taken for a spreadsheet's."""
_LIKELY_DAYS = range(3652, 47_482)  # 1980 to 2099. As seconds, all would fall on 1 January 1970.
ANY_DAYS = range(EARLIEST_MS // DAY_MS, _LATEST_MS // DAY_MS)
_OFFSET = r":\d\d(?:[.,]\d+)? ?(?:[A-Za-z]|[+-]\d)"
_YEAR_FIRST = r"^\d{4}[-/]\d"
_YEAR_LAST = r"^\d{1,2}[-/.]\d{1,2}[-/.]\d{2}"


def to_times(raw: pa.Array, zone: str, time_format: str | None = None) -> Ints:
    """Reads ISO 8601, epochs from seconds to nanoseconds, or the given strptime format.

    >>> to_times(pa.array(["1970-01-01T01:00:01+01:00", "1", "1970-01-01 00:00:01"]), "UTC").tolist()
    [1000, 1000, 1000]
    """
    raw = simplified(raw)
    if pa.types.is_date(raw.type):
        raw = raw.cast(pa.timestamp("ms"))
    if pa.types.is_timestamp(raw.type):
        return _from_timestamps(raw, zone)
    if time_format == EPOCH_DAYS:
        raw = with_days_as_dates(to_text(raw), ANY_DAYS)
    elif time_format:
        return _from_format(pc.utf8_trim_whitespace(to_text(raw)), zone, time_format)
    if pa.types.is_integer(raw.type) or pa.types.is_floating(raw.type):
        return _from_epochs(to_numbers(raw))
    text = to_text(raw)
    try:
        return _from_one_spelling(text, zone)
    except pa.ArrowInvalid:
        return _from_any_spelling(pc.utf8_trim_whitespace(text), zone)


def with_days_as_dates(raw: pa.Array, days: range = _LIKELY_DAYS) -> pa.Array:
    """Spells as dates the whole numbers that lie among those days since 1970, as Kafka Connect counts them.

    >>> with_days_as_dates(pa.array([20454, 1767225600, None])).to_pylist()
    ['2026-01-01', '1767225600', None]
    """
    if pa.types.is_string(raw.type):
        is_small = pc.less_equal(pc.binary_length(raw), len(str(days.stop)))
    elif pa.types.is_integer(raw.type):
        is_small = pc.less(raw.cast(pa.int64(), safe=False), days.stop)
    else:
        return raw
    if not pc.any(is_small).as_py():
        return raw
    is_day = rf"regexp_full_match(v, '-?\d+') AND TRY_CAST(v AS INT) BETWEEN {days[0]} AND {days[-1]}"
    date = "(DATE '1970-01-01' + TRY_CAST(v AS INT))::VARCHAR"
    return compute(f"CASE WHEN {is_day} THEN {date} ELSE v END", to_text(raw))


def parse_time(key: str, text: str, zone: str) -> int:
    """One time that the user gave under `key`."""
    time_ms = int(to_times(pa.array([text]), zone)[0])
    if time_ms < EARLIEST_MS or (text.isdigit() and len(text) < 9):
        raise ConfigError(
            f'{key}: "{text}" is not a time. Write it as in 2026-03-01 or 2026-03-01T12:00:00Z.'
        )
    return time_ms


def _from_one_spelling(text: pa.Array, zone: str) -> Ints:
    """Arrow's strict casts: several times faster, where every value is spelt like the first."""
    first = (text[0].as_py() if len(text) else None) or ""
    if not re.match(_YEAR_FIRST, first):
        return _from_epochs(to_numbers(text.cast(pa.float64())))
    return _from_timestamps(text.cast(pa.timestamp("ns", "UTC" if re.search(_OFFSET, first) else None)), zone)


def _from_any_spelling(text: pa.Array, zone: str) -> Ints:
    # DuckDB takes an offset only straight after seconds, and alone would read 03-04-26 as the year 3.
    tidy = pc.replace_substring_regex(text, r"([Tt ]\d\d:\d\d) ?([Zz]$|[+-]\d)", r"\1:00\2")
    tidy = pc.replace_substring_regex(tidy, r"(:\d\d(?:\.\d+)?) ([+-]\d)", r"\1\2")
    cast = f"CASE WHEN regexp_matches(v, '{_YEAR_FIRST}') THEN TRY_CAST(v AS TIMESTAMPTZ) END"
    parsed = compute(cast, tidy)
    has_offset = flags(pc.match_substring_regex(text, _OFFSET))
    local = _from_timestamps(parsed.cast(pa.timestamp("us")), zone)
    times = np.where(has_offset, _from_timestamps(parsed, zone), local)
    rest = np.flatnonzero(times == MISSING)
    others = text.take(rest)
    year_last = flags(pc.match_substring_regex(others, _YEAR_LAST))
    times[rest] = np.where(year_last, AMBIGUOUS, _from_epochs(to_numbers(others)))
    return times


def _from_format(text: pa.Array, zone: str, time_format: str) -> Ints:
    import duckdb  # late, as in `sql`

    try:
        times = _from_timestamps(compute(f"try_strptime(v, {literal(time_format)})", text), zone)
    except duckdb.Error:
        raise ConfigError(
            f'fields.timestamp.format: "{time_format}" is not a strptime format, as "%d-%m-%Y %H:%M" is.'
        ) from None
    given = flags(pc.not_equal(text, ""))
    return np.where(given & (times == MISSING), INVALID, times)


def _from_timestamps(stamps: pa.Array, zone: str) -> Ints:
    if stamps.type.tz is None and zone != "UTC":
        stamps = pc.assume_timezone(stamps, zone, ambiguous="earliest", nonexistent="latest")
    ticks = stamps.cast(pa.int64()).fill_null(0).to_numpy()
    per_second = TICKS_PER_SECOND[stamps.type.unit]
    times: Ints = ticks * 1000 if per_second == 1 else ticks // (per_second // 1000)
    times[(times < EARLIEST_MS) | (times > _LATEST_MS)] = INVALID
    if stamps.null_count:
        times[flags(stamps.is_null())] = MISSING
    return times


def _from_epochs(epochs: Floats) -> Ints:
    """The unit follows from the size, which is unambiguous for times from 1974 to 5138."""
    usable = (epochs >= 0) & (epochs < 1e20)
    ticks = np.where(usable, epochs, 0)
    ticks_per_ms = np.select([ticks < 1e14, ticks < 1e17], [1, 1e3], 1e6)
    # The small addition undoes binary rounding in seconds such as 1767225600.001.
    times = np.where(ticks < 1e11, ticks * 1e3 + 1e-3, ticks / ticks_per_ms).astype(np.int64)
    times[~usable] = INVALID
    times[np.isnan(epochs)] = MISSING
    times[(epochs >= 19000101) & (epochs <= 21001231)] = AMBIGUOUS  # 20260101 is a date, not August 1970
    return times
