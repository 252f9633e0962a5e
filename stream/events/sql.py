"""Column arithmetic: DuckDB over Arrow arrays, and from Arrow to numpy."""

from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa

from detectors.arrays import Mask
from detectors.values import to_arrow

_PIECE_BYTES = 2**19


@cache
def _database() -> Any:
    import duckdb  # commands that only read the store never need it

    # More threads cost more CPU than they save on batches of this size.
    database = duckdb.connect(
        config={"threads": 1, "autoinstall_known_extensions": False, "autoload_known_extensions": False}
    )
    database.execute("SET GLOBAL TimeZone = 'UTC'")
    return database


def compute(expression: str, values: pa.Array) -> pa.Array:
    """A SQL expression over `v`, for each of the values."""
    # A cursor is a connection of its own, so threads do not share one.
    with _database().cursor() as cursor:
        result = cursor.from_arrow(pa.table({"v": _in_pieces(values)})).project(expression).to_arrow_table()
    return to_arrow(result.column(0))


def _in_pieces(values: pa.Array) -> pa.ChunkedArray:
    """DuckDB parses a piece whole before it picks from it, so large messages must come few at a time."""
    if not pa.types.is_string(values.type):
        return pa.chunked_array([values])
    rows = max(1, _PIECE_BYTES * len(values) // max(1, values.nbytes))
    return pa.chunked_array([values.slice(at, rows) for at in range(0, len(values), rows)], values.type)


def literal(text: str) -> str:
    """The text as a quoted SQL string."""
    from duckdb import ConstantExpression

    return str(ConstantExpression(text))


def flags(booleans: pa.Array | pa.ChunkedArray) -> Mask:
    """Arrow's booleans as numpy's, with null for false."""
    booleans = to_arrow(booleans)
    filled = booleans.fill_null(False) if booleans.null_count else booleans
    return np.asarray(filled.to_numpy(zero_copy_only=False))
