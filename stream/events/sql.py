"""Column arithmetic: DuckDB over Arrow arrays, and from Arrow to numpy."""

from functools import cache

import duckdb
import numpy as np
import pyarrow as pa

from detectors.arrays import Mask


@cache
def _database() -> duckdb.DuckDBPyConnection:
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
        result = cursor.from_arrow(pa.table({"v": values})).project(expression).to_arrow_table()
    return whole(result.column(0))


def literal(text: str) -> str:
    return str(duckdb.ConstantExpression(text))


def whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """One array for a column, with no copy where it is one already."""
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def flags(booleans: pa.Array | pa.ChunkedArray) -> Mask:
    """Arrow's booleans as numpy's, with null for false."""
    booleans = whole(booleans)
    filled = booleans.fill_null(False) if booleans.null_count else booleans
    return np.asarray(filled.to_numpy(zero_copy_only=False))
