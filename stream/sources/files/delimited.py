"""CSV as people save it. Every cell is read as text: types come from the config, never from a sniffer."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from stream.errors import InputError
from stream.sources.files.columns import ColumnPicker, plain
from stream.sources.files.margins import without_margins
from stream.sources.files.spelling import NumberSpelling

_SEPARATORS = ",;\t|"
_HEAD_BYTES = 2**19
_HEAD_ROWS = 50
_BLOCK_BYTES = 8 * 2**20
_BLOCK_ROWS = 50_000
_QUOTED_AFTER_SPACE = re.compile(r'^ +"(.*)"$')


# Spark escapes a quote with a backslash. One before a closing quote more likely ends a folder's name.
_ESCAPED_QUOTE = re.compile(r'\\"[^",;\t|\r\n]')
_SPACED_NAMES = re.compile(r'"[^"\n]*"( "[^"\n]*")+\r?\n')  # the header of R's write.table
_NUMBER = re.compile(r"\s*[-+]?(\d+|\d*[.,]\d+)([eE][-+]?\d+)?\s*")

Dropped = Mapping[str, int]
"""How many rows were left out, by reason."""


class _Header(NamedTuple):
    rank: tuple[int, ...]
    separator: str
    line: int
    names: list[str]
    below: list[list[str]]
    quotes_text: bool = False
    """As R does. A bare NA is then a missing value, and a quoted one a category."""
    escape: str | None = None


def read_delimited(
    open_file: Callable[[], pa.NativeFile], picker: ColumnPicker
) -> Iterator[tuple[pa.Table, Dropped]]:
    """Tables of text, each with the rows that were left out of it."""
    header = _find_header(open_file().read(_HEAD_BYTES), picker.expected)
    unquoted = [_QUOTED_AFTER_SPACE.sub(r"\1", name).strip() for name in header.names]
    names = [name or f"column {number}" for number, name in enumerate(unquoted, 1)]
    chosen, numbers, dropped = picker.choose(names), NumberSpelling(header.separator), Counter[str]()
    is_spaced = len(names) > 1 and all(name.startswith(" ") for name in header.names[1:])
    read = _read_spaced if is_spaced else _read_plain
    for table in without_margins(read(open_file(), header._replace(names=names), dropped), dropped):
        yield numbers.read(table.select(chosen), picker.numeric_headers()), dict(dropped)
        dropped.clear()
    if dropped:
        yield pa.table(dict.fromkeys(chosen, pa.array([], pa.string()))), dropped


def _read_plain(file: pa.NativeFile, header: _Header, dropped: Counter[str]) -> Iterator[pa.Table]:
    malformed: list[int] = []  # Arrow's reader runs ahead, on a thread of its own

    def skip(row: pyarrow.csv.InvalidRow) -> str:
        if row.text.strip(f' \t"{header.separator}'):
            malformed.append(row.actual_columns)
        return "skip"

    batches = pyarrow.csv.open_csv(
        file,
        pyarrow.csv.ReadOptions(
            use_threads=False, block_size=_BLOCK_BYTES, skip_rows=header.line, column_names=header.names
        ),
        pyarrow.csv.ParseOptions(
            delimiter=header.separator,
            escape_char=header.escape or False,
            newlines_in_values=True,
            invalid_row_handler=skip,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(header.names, pa.string()),
            strings_can_be_null=True,
            null_values=["", "NA"] if header.quotes_text else [""],
            quoted_strings_can_be_null=not header.quotes_text,
        ),
    )
    for table in map(pa.table, batches):
        if header.quotes_text:
            cells = [pc.if_else(pc.equal(column, ""), None, column) for column in table.columns]
            table = pa.table(cells, header.names)
        yield table
    dropped["malformed_row"] += len(malformed)


def _read_spaced(file: pa.NativeFile, header: _Header, dropped: Counter[str]) -> Iterator[pa.Table]:
    """Slower, for files with a space after each separator: Arrow sees no quote that follows a space."""
    lines = islice(io.TextIOWrapper(file, "utf-8", newline=""), header.line, None)
    reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True)
    while block := list(islice(reader, _BLOCK_ROWS)):
        dropped["malformed_row"] += sum(len(row) != len(header.names) and any(row) for row in block)
        if rows := [row for row in block if len(row) == len(header.names)]:
            columns = ([cell or None for cell in column] for column in zip(*rows, strict=True))
            yield pa.table([pa.array(column, pa.string()) for column in columns], header.names)


def _find_header(head: bytes, expected: Collection[str]) -> _Header:
    """The row with most of the expected names; with none expected, the first that is as full as the data."""
    text = head[: max(map(head.rfind, b"\r\n")) + 1 or None].decode("utf-8-sig")
    candidates, escape = [], "\\" if _ESCAPED_QUOTE.search(text) else None
    for separator in " " if _SPACED_NAMES.match(text) else _SEPARATORS:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, escapechar=escape)
        try:
            rows = [(reader.line_num, row) for row in islice(reader, _HEAD_ROWS) if any(map(str.strip, row))]
        except csv.Error:  # under the wrong separator, a quote can seem never to end
            continue
        widths = Counter(len(row) for _, row in rows)
        for at, (line, row) in enumerate(rows):
            below = [cells for _, cells in rows[at + 1 :]]
            if not at and _lacks_row_names(row, below):
                row = ["", *row]
            matches = len({plain(cell).strip('"') for cell in row}.intersection(expected))
            usual = 2 * widths[len(row)] >= len(rows)
            is_mostly_filled = sum(bool(cell.strip()) for cell in row) > len(row) / 2
            filled = is_mostly_filled or all(row[1:])  # an index has no name
            candidates.append(_Header((matches, usual, filled, len(row), -line), separator, line, row, below))
    header = max(candidates, key=lambda header: header.rank, default=None)
    if not header or (not header.rank[0] and _is_data(header)):
        raise InputError(
            "it has no header row. The first row of the table must name its columns: "
            "in Spark, save it with header=True."
        )
    own, _, rest = "".join(io.StringIO(text, newline="").readlines()[header.line - 1 :]).partition("\n")
    is_quoted = own.count('"') >= 2 * sum(map(bool, header.names)) and '"' in rest
    return header._replace(quotes_text=is_quoted, escape=escape)


def _lacks_row_names(row: list[str], below: list[list[str]]) -> bool:
    """R's write.table starts each row with its name, and gives that column no place in the header."""
    is_short = len(row) > 1 and len(below) > 2 and all(len(cells) == len(row) + 1 for cells in below)
    return is_short and all(_NUMBER.fullmatch(cells[0]) for cells in below)


def _is_data(header: _Header) -> bool:
    """Whether it is like the rows below it: a number where they have numbers, or one of their categories."""
    if header.names in ([*map(str, range(len(header.names)))], ["", *map(str, range(len(header.names) - 1))]):
        return False  # pandas' names for columns that have none
    rows = [row for row in header.below if len(row) == len(header.names)]
    columns = list(zip(header.names, *rows, strict=True))
    numeric = [top for top, *rest in columns if any(rest) and all(map(_NUMBER.fullmatch, filter(None, rest)))]
    if any(numeric):
        return all(map(_NUMBER.fullmatch, filter(None, numeric)))
    return any(rest.count(first) > 1 for first, *rest in columns if first)
