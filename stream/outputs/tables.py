"""Writing a table to a file, by the ending of its name.

The file readers' package is imported late, since it is slow to load and a printed summary does not need it.
"""

import sys
from collections.abc import Callable, Collection, Iterable
from contextlib import nullcontext
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from stream.errors import ConfigError, refuse_to_overwrite, writing

STANDARD_OUTPUT = Path("-")


def _write_csv(table: pa.Table, path: Path) -> None:
    columns = [_for_spreadsheets(column) for column in table.columns]
    pyarrow.csv.write_csv(pa.table(columns, table.column_names), path)


def _for_spreadsheets(values: pa.ChunkedArray) -> pa.ChunkedArray:
    from stream.sources.files.as_json import iso_times

    if pa.types.is_timestamp(values.type):
        return iso_times(values.cast(pa.timestamp("s", "UTC"), safe=False))
    if not pa.types.is_string(values.type):
        return values
    # A spreadsheet would run a cell that starts like a formula. A plain negative number is none.
    encoded = values.combine_chunks().dictionary_encode()
    quoted = pc.replace_substring_regex(encoded.dictionary, r"^([=+@\t\r-])", r"'\1")
    is_number = pc.match_substring_regex(encoded.dictionary, r"^-[\d.]+$")
    return pc.if_else(is_number, encoded.dictionary, quoted).take(encoded.indices)


def _write_json_lines(table: pa.Table, path: Path) -> None:
    from stream.sources.files.as_json import to_json

    with nullcontext(sys.stdout.buffer) if path == STANDARD_OUTPUT else path.open("wb") as file:
        for batch in table.to_batches(100_000):
            file.writelines(line + b"\n" for line in to_json(pa.table(batch)))


WRITERS: dict[str, Callable[[pa.Table, Path], None]] = {
    ".csv": _write_csv,
    ".jsonl": _write_json_lines,
    ".parquet": pyarrow.parquet.write_table,
}


def check_output(path: Path, endings: Collection[str], inputs: Iterable[Path] = ()) -> None:
    """Called before long work, so that a slip in the name does not waste it."""
    if path == STANDARD_OUTPUT:
        return
    refuse_to_overwrite(path, inputs)
    if path.suffix.lower() not in endings:
        raise ConfigError(f"{path}: the name must end in one of {', '.join(endings)}.")
    if not path.absolute().parent.is_dir():
        raise ConfigError(f"{path}: there is no folder {path.parent}. Create it.")


def write_table(table: pa.Table, path: Path) -> None:
    """Writes CSV, JSON Lines or Parquet, and raises ConfigError for any other ending."""
    check_output(path, WRITERS)
    if path == STANDARD_OUTPUT:
        _write_json_lines(table, path)
        return
    with writing(path):
        WRITERS[path.suffix.lower()](table, path)
