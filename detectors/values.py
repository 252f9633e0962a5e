"""What a value means, however it is stored. Messages, files, frames and the detectors all read by this rule.

Among numbers, NaN is missing and infinity is invalid. A boolean is 0 or 1, a time or a duration is in
seconds, and a decimal or a narrow float is the number that it prints as.
"""

import json
from typing import Any
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detectors.arrays import Floats

TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_UUID_BYTES = 16
_LARGEST_WHOLE = 2.0**63


def to_arrow(values: Any) -> pa.Array:
    """One Arrow array from a sequence, a numpy array, or a column of pandas, Arrow or Polars."""
    if not isinstance(values, pa.Array | pa.ChunkedArray):
        try:
            is_polars = hasattr(values, "__arrow_c_stream__") and not hasattr(values, "iloc")
            values = pa.chunked_array(values) if is_polars else pa.array(values, from_pandas=True)
        except pa.ArrowException, TypeError, ValueError, OverflowError:  # mixed objects, or no Arrow type
            import pandas as pd

            values = pa.array(pd.Series(values).astype("string"), from_pandas=True)
    if isinstance(values, pa.ChunkedArray):
        return values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()
    return values


def simplified(values: pa.Array) -> pa.Array:
    """The same values as booleans, integers, 64-bit floats, times, durations or text.

    >>> simplified(pa.array([0.1], pa.float32())).to_pylist(), simplified(pa.array([[1, 2]])).to_pylist()
    ([0.1], ['[1,2]'])
    """
    kind, types = values.type, pa.types
    if types.is_string(kind) or types.is_float64(kind) or types.is_integer(kind) or types.is_boolean(kind):
        return values
    if types.is_temporal(kind) and not types.is_interval(kind):
        return values
    if types.is_dictionary(kind):
        return simplified(values.dictionary).take(values.indices)
    if types.is_run_end_encoded(kind):
        return simplified(pc.run_end_decode(values))
    if isinstance(kind, pa.BaseExtensionType):
        return _from_extension(values)
    if types.is_float32(kind):
        return values.cast(pa.string()).cast(pa.float64())
    if types.is_float16(kind):
        return pa.array(values.to_numpy(zero_copy_only=False).astype(str).astype(float), from_pandas=True)
    if types.is_decimal(kind):
        return pc.replace_substring_regex(values.cast(pa.string()), r"(\.\d*[1-9])0+$|\.0+$", r"\1")
    if types.is_null(kind) or types.is_large_string(kind) or types.is_string_view(kind):
        return values.cast(pa.string())
    if types.is_binary(kind) or types.is_large_binary(kind):  # each distinct value is spelt once
        encoded = values.dictionary_encode()
        return pa.array(map(_spelt, encoded.dictionary.to_pylist()), pa.string()).take(encoded.indices)
    return pa.array(map(_spelt, values.to_pylist()), pa.string())


def to_floats(values: pa.Array) -> Floats:
    """The values as 64-bit floats, with NaN for null. Raises ValueError for text that is not a number.

    >>> to_floats(pa.array([1500, None], pa.duration("ms"))).tolist()
    [1.5, nan]
    """
    values = simplified(values)
    if pa.types.is_date(values.type):
        values = values.cast(pa.timestamp("ms"))
    if not pa.types.is_temporal(values.type):
        return np.asarray(values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))
    ticks = values.view(pa.int32() if values.type.bit_width == 32 else pa.int64())
    # Whole seconds apart from the rest, so that the result does not depend on the unit.
    per_second = TICKS_PER_SECOND[values.type.unit]
    seconds, rest = np.divmod(ticks.fill_null(0).to_numpy(), per_second)
    return np.asarray(
        np.where(ticks.is_null().to_numpy(zero_copy_only=False), np.nan, seconds + rest / per_second)
    )


def to_text(values: pa.Array) -> pa.Array:
    """The values as text: whole numbers in plain digits, zoned times in UTC, durations in seconds."""
    values = simplified(values)
    if pa.types.is_duration(values.type):
        values = pa.array(to_floats(values), from_pandas=True)
    elif pa.types.is_timestamp(values.type) and values.type.tz:
        values = values.cast(pa.timestamp(values.type.unit, "UTC"))
    if not pa.types.is_float64(values.type):
        return values.cast(pa.string())
    # Arrow would write a large whole number with an exponent.
    is_whole = pc.and_(pc.equal(values, pc.floor(values)), pc.less(pc.abs(values), _LARGEST_WHOLE))
    digits = values.cast(pa.int64(), safe=False).cast(pa.string())
    return pc.if_else(is_whole, digits, values.cast(pa.string())) if is_whole.false_count else digits


def as_floats(values: Any) -> Floats:
    """Whatever a caller may hold numbers in, as one flat array.

    >>> import pandas as pd
    >>> as_floats([1, pd.NA, True]).tolist()
    [1.0, nan, 1.0]
    """
    if not hasattr(values, "__arrow_c_stream__") or np.ndim(values) > 1:
        values = values if isinstance(values, pa.Array) else np.ravel(values)
    if isinstance(values, np.ndarray) and values.dtype == np.float64:
        return np.asarray(np.ma.filled(values, np.nan))
    array = simplified(to_arrow(values))
    if pa.types.is_string(array.type):  # among mixed objects, booleans became words
        array = pc.replace_substring(pc.replace_substring(pc.utf8_lower(array), "true", "1"), "false", "0")
    return to_floats(array)


def _from_extension(values: pa.Array) -> pa.Array:
    name = values.type.extension_name
    if name.startswith("pandas."):  # periods and intervals, as pandas writes them to a CSV
        return to_arrow(pa.table({"v": values}).to_pandas()["v"].astype("string")).cast(pa.string())
    return values.storage.cast(pa.bool_()) if name == "arrow.bool8" else simplified(values.storage)


def _spelt(value: object) -> str | None:
    """Bytes are text if they read as text, and else a UUID or hexadecimal. Lists and objects are JSON."""
    if not isinstance(value, bytes):
        if value is None or isinstance(value, str):
            return value
        return json.dumps(value, separators=(",", ":"), ensure_ascii=False, default=str)
    text = value.decode(errors="ignore")
    is_text = text.encode() == value
    if len(value) == _UUID_BYTES and not (is_text and text.isprintable()):
        return str(UUID(bytes=value))
    return text if is_text else value.hex()
