"""CSV as people save it. Every cell is read as text: types come from the config, never from a sniffer."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from itertools import islice
from typing import NamedTuple

import pyarrow as pa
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


class _Header(NamedTuple):
    rank: tuple[int, ...]
    separator: str
    line: int
    names: list[str]


def read_delimited(
    open_file: Callable[[], pa.NativeFile], picker: ColumnPicker
) -> Iterator[tuple[pa.Table, int]]:
    """Tables of text, each with the number of malformed rows that were left out of it."""
    header = _find_header(open_file().read(_HEAD_BYTES), picker.expected)
    names = [
        _QUOTED_AFTER_SPACE.sub(r"\1", name).strip() or f"column {at + 1}"
        for at, name in enumerate(header.names)
    ]
    chosen = picker.choose(names)
    malformed: list[int] = []
    numbers = NumberSpelling(header.separator)
    is_spaced = len(names) > 1 and all(name.startswith(" ") for name in header.names[1:])
    read = _read_spaced if is_spaced else _read_plain
    for table in without_margins(read(open_file(), header._replace(names=names), malformed)):
        yield numbers.read(table.select(chosen), picker.numeric_headers()), len(malformed)
        malformed.clear()
    if malformed:
        yield pa.table(dict.fromkeys(chosen, pa.array([], pa.string()))), len(malformed)


def _read_plain(file: pa.NativeFile, header: _Header, malformed: list[int]) -> Iterator[pa.Table]:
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
            delimiter=header.separator, newlines_in_values=True, invalid_row_handler=skip
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(header.names, pa.string()), strings_can_be_null=True, null_values=[""]
        ),
    )
    return map(pa.table, batches)


def _read_spaced(file: pa.NativeFile, header: _Header, malformed: list[int]) -> Iterator[pa.Table]:
    """Slower, for files with a space after each separator: Arrow sees no quote that follows a space."""
    lines = islice(io.TextIOWrapper(file, "utf-8", newline=""), header.line, None)
    reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True)
    while block := list(islice(reader, _BLOCK_ROWS)):
        malformed += [len(row) for row in block if len(row) != len(header.names) and any(row)]
        if rows := [row for row in block if len(row) == len(header.names)]:
            columns = ([cell or None for cell in column] for column in zip(*rows, strict=True))
            yield pa.table([pa.array(column, pa.string()) for column in columns], header.names)


def _find_header(head: bytes, expected: Collection[str]) -> _Header:
    """The row with most of the expected names; with none expected, the first that is as full as the data."""
    text = head[: max(map(head.rfind, b"\r\n")) + 1 or None].decode("utf-8-sig")
    candidates = []
    for separator in _SEPARATORS:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
        try:
            rows = [(reader.line_num, row) for row in islice(reader, _HEAD_ROWS) if any(map(str.strip, row))]
        except csv.Error:  # under the wrong separator, a quote can seem never to end
            continue
        widths = Counter(len(row) for _, row in rows)
        for line, row in rows:
            matches = len({plain(cell).strip('"') for cell in row}.intersection(expected))
            usual = 2 * widths[len(row)] >= len(rows)
            filled = sum(bool(cell.strip()) for cell in row) > len(row) / 2
            candidates.append(_Header((matches, usual, filled, len(row), -line), separator, line, row))
    if not candidates:
        raise InputError("it has no header row. The first row of the table must name its columns.")
    return max(candidates, key=lambda header: header.rank)
