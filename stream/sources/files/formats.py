"""Opening each kind of file, by the ending of its name."""

import csv
import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet
from pyarrow.types import is_nested

from detectors.values import to_arrow
from stream.config.encoding import HEAD_BYTES, encoding_of
from stream.errors import InputError, prefixed
from stream.sources.files.columns import ColumnPicker
from stream.sources.files.delimited import Dropped, read_delimited
from stream.sources.files.json_rows import split_objects
from stream.sources.files.parts import Part, parts_of

if TYPE_CHECKING:
    import pandas as pd

type Rows = Path | pa.Table | pd.DataFrame
Progress = Callable[[float], None]
"""Told the share of the input that has been read."""
_BATCH_CELLS = 6_000_000
_LEAST_BATCH_BYTES = 4 * 2**20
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


def read_lines(path: Path, progress: Progress, holds_rows: bool = False) -> Iterator[pa.Array]:
    """A JSON file's objects, in batches. With `holds_rows`, one of them may hold all the rows."""
    parts, held = parts_of(path), []
    for done, part in enumerate(parts):
        opening = json.dumps(part.constants).removesuffix("}").replace("\\", "\\\\")
        with _as_utf8(part) as text, text.open() as file:
            for rows in split_objects(_decompressed(text, file), holds_rows or len(parts) > 1):
                held.append(
                    pc.replace_substring_regex(rows, r'^\s*\{(\s*")', rf"{opening},\1")
                    if part.constants
                    else rows
                )
                if sum(own.nbytes for own in held) >= _LEAST_BATCH_BYTES:  # captures come as many small files
                    yield to_arrow(pa.chunked_array(held))
                    held = []
                progress((done + _share_read(text, file)) / len(parts))
    if held:
        yield to_arrow(pa.chunked_array(held))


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
    for done, part in enumerate(parts):
        if _ending(part.path) not in (*_PARQUET, *_DELIMITED):
            raise InputError(
                "its name must end in .parquet, .csv, .tsv, .jsonl or .json, with or without .gz."
            )
        read = _read_parquet if _ending(part.path) in _PARQUET else _read_csv
        picker.constants, picker.part = part.constants, "" if part.path.name == rows.name else part.path.name
        for table, dropped in read(part, picker, part_of(progress, done, len(parts))):
            yield picker.with_constants(table), dropped


def _from_pandas(frame: pd.DataFrame, picker: ColumnPicker) -> pa.Table:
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


def _read_parquet(part: Part, picker: ColumnPicker, progress: Progress) -> Iterator[tuple[pa.Table, Dropped]]:
    with part.open() as source:
        schema = pyarrow.parquet.read_schema(source)
    extensions = [(field.metadata or {}).get(b"ARROW:extension:name", b"") for field in schema]
    if any(name.startswith(b"pandas.") for name in extensions):
        import pandas as pd

        pa.array(pd.period_range("2000", periods=0))  # this teaches Arrow pandas' periods and intervals
    index = (schema.pandas_metadata or {}).get("index_columns", ())
    picker.index_names = [name for name in index if name in schema.names]
    is_remote = part.system.type_name != "local"  # where each small read is a request
    with (
        part.open() as source,
        pyarrow.parquet.ParquetFile(source, pre_buffer=is_remote, buffer_size=2**16) as file,
    ):
        # Some writers leave the footer's own count at 0.
        rows = sum(file.metadata.row_group(at).num_rows for at in range(file.num_row_groups))
        chosen, done = picker.choose(schema.names), 0
        for batch in file.iter_batches(
            _batch_rows(len(chosen), any(is_nested(schema.field(name).type) for name in chosen)),
            columns=chosen,
        ):
            yield pa.table(batch), {}
            done += len(batch)
            progress(done / max(rows, done, 1))


def _read_csv(part: Part, picker: ColumnPicker, progress: Progress) -> Iterator[tuple[pa.Table, Dropped]]:
    with _as_utf8(part) as text, ExitStack() as stack:
        files: list[pa.NativeFile] = []

        def open_file() -> pa.NativeFile:
            files.append(stack.enter_context(text.open()))
            return _decompressed(text, files[-1])

        for batch in read_delimited(open_file, picker):
            yield batch
            progress(_share_read(text, files[-1]))


def _batch_rows(columns: int, has_lists: bool = False) -> int:
    return max(10_000, 0 if has_lists else _BATCH_CELLS // max(columns, 48))


def _ending(path: PurePath) -> str:
    return (path.with_suffix("") if path.suffix.lower() in _COMPRESSIONS else path).suffix.lower()


def _decompressed(part: Part, file: Any) -> pa.NativeFile:
    return pa.input_stream(file, compression=_COMPRESSIONS.get(part.path.suffix.lower()))


@contextmanager
def _as_utf8(part: Part) -> Iterator[Part]:
    """The file, or a temporary copy. Arrow would recode on a thread of its own, which can hang our exit."""
    with _decompressed(part, part.open()) as head:
        encoding = encoding_of(head.read(HEAD_BYTES))
    if encoding in ("utf-8", "utf-8-sig"):
        yield part
        return
    with TemporaryDirectory() as folder:
        copy = Path(folder, "rows")
        with _decompressed(part, part.open()) as source, copy.open("wb") as target:
            shutil.copyfileobj(pa.transcoding_input_stream(source, encoding, "utf-8"), target)
        yield parts_of(copy)[0]


def _share_read(part: Part, file: Any) -> float:
    return 1.0 if file.closed else float(file.tell() / max(1, part.size))
