"""Opening each kind of file, by the ending of its name."""

import csv
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.parquet

from stream.config.encoding import HEAD_BYTES, encoding_of
from stream.errors import InputError, prefixed
from stream.sources.files.columns import ColumnPicker
from stream.sources.files.delimited import read_delimited
from stream.sources.files.json_rows import split_objects

if TYPE_CHECKING:
    import pandas as pd

Progress = Callable[[float], None]
"""Told the share of the input that has been read."""
_BATCH_CELLS = 6_000_000
_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
_JSON_LINES, _DELIMITED, _PARQUET = (
    (".jsonl", ".ndjson", ".json"),
    (".csv", ".tsv", ".txt"),
    (".parquet", ".pq"),
)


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
    except (UnicodeError, OSError, csv.Error, pa.ArrowInvalid) as error:
        if isinstance(error, UnicodeError) or "invalid UTF8" in str(error):
            raise InputError(f"{name}: this is not text in one encoding. Save it as UTF-8.") from None
        raise InputError(f"{name}: it cannot be read: {error}") from None


def is_json_lines(path: Path) -> bool:
    return _ending(path) in _JSON_LINES


def read_lines(path: Path, progress: Progress) -> Iterator[pa.Array]:
    """A JSON file's rows, in batches."""
    with _as_utf8(path) as path, pa.OSFile(str(path)) as file:
        for rows in split_objects(_decompressed(path, file)):
            yield rows
            progress(_share_read(path, file))


def read_table(
    rows: "Path | pd.DataFrame", picker: ColumnPicker, progress: Progress
) -> Iterator[tuple[pa.Table, int]]:
    """Batches of the columns that the picker chooses, each with its number of malformed rows."""
    if not isinstance(rows, Path):
        return _read_frame(rows, picker, progress)
    if _ending(rows) in _PARQUET:
        return _read_parquet(rows, picker, progress)
    if _ending(rows) in _DELIMITED:
        return _read_csv(rows, picker, progress)
    raise InputError("its name must end in .parquet, .csv, .tsv, .jsonl or .json, with or without .gz.")


def _read_frame(
    frame: "pd.DataFrame", picker: ColumnPicker, progress: Progress
) -> Iterator[tuple[pa.Table, int]]:
    index = {
        str(name): frame.index.get_level_values(level)
        for level, name in enumerate(frame.index.names)
        if name is not None and name not in frame
    }
    headers = [*map(str, frame.columns), *index]
    table = pa.table(
        {
            name: _from_pandas(index[name] if name in index else frame.iloc[:, headers.index(name)])
            for name in picker.choose(headers)
        }
    )
    size = _batch_rows(table.num_columns)
    for start in range(0, len(table), size):
        yield table.slice(start, size), 0
        progress(min(1, (start + size) / len(table)))


def _from_pandas(values: Any) -> pa.Array:
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowInvalid, pa.ArrowTypeError, OverflowError):  # a column of mixed Python objects
        return pa.array(values.astype("string"), from_pandas=True)


def _read_parquet(path: Path, picker: ColumnPicker, progress: Progress) -> Iterator[tuple[pa.Table, int]]:
    with pyarrow.parquet.ParquetFile(path, pre_buffer=False, buffer_size=2**16) as file:
        chosen, done = picker.choose(file.schema_arrow.names), 0
        for batch in file.iter_batches(_batch_rows(len(chosen)), columns=chosen):
            yield pa.table(batch), 0
            done += len(batch)
            progress(done / file.metadata.num_rows)


def _read_csv(path: Path, picker: ColumnPicker, progress: Progress) -> Iterator[tuple[pa.Table, int]]:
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
        with (
            _decompressed(path, pa.OSFile(str(path))) as source,
            (copy := Path(folder, "rows")).open("wb") as target,
        ):
            shutil.copyfileobj(pa.transcoding_input_stream(source, encoding, "utf-8"), target)
        yield copy


def _share_read(path: Path, file: Any) -> float:
    return 1.0 if file.closed else float(file.tell() / max(1, path.stat().st_size))
