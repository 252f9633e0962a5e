"""Opening each kind of file, by the ending of its name."""

import csv
import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from detectors.values import to_arrow
from stream.config.encoding import HEAD_BYTES, encoding_of
from stream.errors import InputError, prefixed
from stream.sources.files.columns import ColumnPicker
from stream.sources.files.delimited import Dropped, read_delimited
from stream.sources.files.json_rows import split_objects
from stream.sources.files.parts import parts_of

if TYPE_CHECKING:
    import pandas as pd

Rows: TypeAlias = "Path | pa.Table | pd.DataFrame"
Progress = Callable[[float], None]
"""Told the share of the input that has been read."""
_BATCH_CELLS = 6_000_000
_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
_JSON_LINES = (".jsonl", ".ndjson", ".json")
_DELIMITED = (".csv", ".tsv", ".txt")
_PARQUET = (".parquet", ".pq")


def no_progress(_: float) -> None:
    """For callers with nobody to tell."""


@contextmanager
def explaining(name: str) -> Iterator[None]:
    """Turns whatever goes wrong in reading into one line that names the file."""
    try:
        with prefixed(InputError, f"{name}: "):
            yield
    except FileNotFoundError:
        raise InputError(f"{name}: there is no such file. Check the path.") from None
    except (UnicodeError, OSError, csv.Error, pa.ArrowException) as error:
        if isinstance(error, UnicodeError) or "invalid UTF8" in str(error):
            raise InputError(f"{name}: this is not text in one encoding. Save it as UTF-8.") from None
        raise InputError(f"{name}: it cannot be read: {error}") from None


def part_of(progress: Progress, done: int, parts: int) -> Progress:
    """For one of several inputs, of which so many are done."""
    return lambda share: progress((done + share) / parts)


def is_json_lines(path: Path) -> bool:
    """Whether the file, or a folder's first part, is named as JSON of any layout."""
    return _ending(parts_of(path)[0].path) in _JSON_LINES


def read_lines(path: Path, progress: Progress) -> Iterator[pa.Array]:
    """A JSON file's rows, in batches."""
    parts = parts_of(path)
    for done, (part, constants) in enumerate(parts):
        opening = json.dumps(constants).removesuffix("}").replace("\\", "\\\\")
        with _as_utf8(part) as part, pa.OSFile(str(part)) as file:
            for rows in split_objects(_decompressed(part, file)):
                if constants:
                    rows = pc.replace_substring_regex(rows, r'^\s*\{(\s*")', rf"{opening},\1")
                yield rows
                progress((done + _share_read(part, file)) / len(parts))


def read_table(rows: Rows, picker: ColumnPicker, progress: Progress) -> Iterator[tuple[pa.Table, Dropped]]:
    """Batches of the columns that the picker chooses, each with the rows that were left out of it."""
    if not isinstance(rows, Path):
        if isinstance(rows, pa.Table):
            table = rows.select(picker.choose(rows.column_names))
        else:
            table = _from_pandas(rows, picker)
        size = _batch_rows(table.num_columns)
        for start in range(0, len(table), size):
            yield table.slice(start, size), {}
            progress(min(1, (start + size) / len(table)))
        return
    parts = parts_of(rows)
    for done, (path, constants) in enumerate(parts):
        if _ending(path) not in (*_PARQUET, *_DELIMITED):
            raise InputError(
                "its name must end in .parquet, .csv, .tsv, .jsonl or .json, with or without .gz."
            )
        read = _read_parquet if _ending(path) in _PARQUET else _read_csv
        picker.constants, picker.part = constants, "" if path == rows else path.name
        for table, dropped in read(path, picker, part_of(progress, done, len(parts))):
            yield picker.with_constants(table), dropped


def _from_pandas(frame: "pd.DataFrame", picker: ColumnPicker) -> pa.Table:
    index = {
        str(name): frame.index.get_level_values(level)
        for level, name in enumerate(frame.index.names)
        if name is not None and name not in frame
    }
    headers, picker.index_names = [*map(str, frame.columns), *index], list(index)
    columns = {
        name: to_arrow(index[name] if name in index else frame.iloc[:, headers.index(name)])
        for name in picker.choose(headers)
    }
    return pa.table(columns)


def _read_parquet(path: Path, picker: ColumnPicker, progress: Progress) -> Iterator[tuple[pa.Table, Dropped]]:
    schema = pyarrow.parquet.read_schema(path)
    extensions = [(field.metadata or {}).get(b"ARROW:extension:name", b"") for field in schema]
    if any(name.startswith(b"pandas.") for name in extensions):
        import pandas as pd

        pa.array(pd.period_range("2000", periods=0))  # this teaches Arrow pandas' periods and intervals
    index = (schema.pandas_metadata or {}).get("index_columns", ())
    picker.index_names = [name for name in index if name in schema.names]
    with pyarrow.parquet.ParquetFile(path, pre_buffer=False, buffer_size=2**16) as file:
        # Some writers leave the footer's own count at 0.
        rows = sum(file.metadata.row_group(at).num_rows for at in range(file.num_row_groups))
        chosen, done = picker.choose(schema.names), 0
        for batch in file.iter_batches(_batch_rows(len(chosen)), columns=chosen):
            yield pa.table(batch), {}
            done += len(batch)
            progress(done / max(rows, done, 1))


def _read_csv(path: Path, picker: ColumnPicker, progress: Progress) -> Iterator[tuple[pa.Table, Dropped]]:
    with _as_utf8(path) as path, ExitStack() as stack:
        files: list[pa.NativeFile] = []

        def open_file() -> pa.NativeFile:
            files.append(stack.enter_context(pa.OSFile(str(path))))
            return _decompressed(path, files[-1])

        for batch in read_delimited(open_file, picker):
            yield batch
            progress(_share_read(path, files[-1]))


def _batch_rows(columns: int) -> int:
    return max(10_000, _BATCH_CELLS // max(columns, 48))


def _ending(path: Path) -> str:
    return (path.with_suffix("") if path.suffix.lower() in _COMPRESSIONS else path).suffix.lower()


def _decompressed(path: Path, file: Any) -> pa.NativeFile:
    return pa.input_stream(file, compression=_COMPRESSIONS.get(path.suffix.lower()))


@contextmanager
def _as_utf8(path: Path) -> Iterator[Path]:
    """The file, or a temporary copy. Arrow would recode on a thread of its own, which can hang our exit."""
    with _decompressed(path, pa.OSFile(str(path))) as head:
        encoding = encoding_of(head.read(HEAD_BYTES))
    if encoding in ("utf-8", "utf-8-sig"):
        yield path
        return
    with TemporaryDirectory() as folder:
        copy = Path(folder, "rows")
        with _decompressed(path, pa.OSFile(str(path))) as source, copy.open("wb") as target:
            shutil.copyfileobj(pa.transcoding_input_stream(source, encoding, "utf-8"), target)
        yield copy


def _share_read(path: Path, file: Any) -> float:
    return 1.0 if file.closed else float(file.tell() / max(1, path.stat().st_size))
