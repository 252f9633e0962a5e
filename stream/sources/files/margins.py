"""Rows of a spreadsheet that are not data: empty ones, repeated headers, units and totals."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

_TOTAL = re.compile(r"\s*((grand )?totals?|sum|summe|gesamt):?\s*", re.IGNORECASE)
_ROWS_BELOW = 20


def without_margins(tables: Iterable[pa.Table], dropped: Counter[str]) -> Iterator[pa.Table]:
    """The tables are one file's batches, with every cell as text. Rows with text count in `dropped`."""
    held = None
    for table in filter(len, (_without_headers(_without_empty_rows(batch), dropped) for batch in tables)):
        if held is not None:
            yield held
        elif _starts_with_units(table):
            table = table[1:]
            dropped["margin_row"] += 1
        held = table
    if held:
        has_totals = _ends_with_totals(held)
        dropped["margin_row"] += has_totals
        yield held[: len(held) - has_totals]


def _without_empty_rows(table: pa.Table) -> pa.Table:
    if not all(column.null_count for column in table.columns):
        return table
    filled = table.column(0).is_valid()
    for column in table.columns[1:]:
        filled = pc.or_(filled, column.is_valid())
    return table.filter(filled)


def _without_headers(table: pa.Table, dropped: Counter[str]) -> pa.Table:
    """A file that was appended to may repeat its header. An index has no name, so the last two cells tell."""
    if table.num_columns < 2:
        return table
    matches = [pc.equal(table.column(at), table.column_names[at]).fill_null(False) for at in (-2, -1)]
    is_header = pc.and_(*matches)
    repeats = pc.sum(is_header).as_py() or 0
    dropped["margin_row"] += repeats
    return table.filter(pc.invert(is_header)) if repeats else table


def _starts_with_units(table: pa.Table) -> bool:
    """No digit in the row, though several columns have one in every filled cell below."""
    columns = [column[: _ROWS_BELOW + 1].to_pylist() for column in table.columns]
    numbered = [top for top, *below in columns if any(below) and all(map(_has_digit, filter(None, below)))]
    if len(numbered) < 2 or any(_has_digit(first) for first, *_ in columns):
        return False
    # A row of data whose numbers are all missing still shares its categories with the others.
    return any(numbered) and not any(first and first in below for first, *below in columns)


def _ends_with_totals(table: pa.Table) -> bool:
    for column in table.columns:
        if cell := column[-1].as_py():
            return bool(_TOTAL.fullmatch(cell)) and pc.sum(pc.equal(column, cell)).as_py() == 1
    return False


def _has_digit(cell: str | None) -> bool:
    return any(map(str.isdigit, cell or ""))
