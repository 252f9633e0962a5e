"""JSON files as one object a value: JSON Lines, an array of objects, or indented objects in a row."""

import codecs
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import pyarrow as pa

from stream.config.parts import Column
from stream.errors import InputError
from stream.events.batch import MAX_MESSAGE_BYTES, RawBatch
from stream.events.json_decoder import JsonDecoder
from stream.events.messages import pack
from stream.sources.files.columns import may_go_by_name, plain
from stream.sources.files.spelling import DateSpelling

_BLOCK_BYTES = 16 * 2**20
_DOCUMENT = re.compile(rb'\s*(\[\s*[{\]]|\{[ \t]*[\r\n]|\{\s*"[^"]*"\s*:\s*\[\s*[\r\n])')
_BETWEEN_OBJECTS = re.compile(r"[\s,\[\]]*")
_ROWS_FOR_KEYS = 200


def split_objects(file: pa.NativeFile, holds_rows: bool = False) -> Iterator[pa.Array]:
    """Batches of rows, each row as the bytes of its JSON."""
    blocks = iter(lambda: file.read(_BLOCK_BYTES), b"")
    first = next(blocks, b"").removeprefix(codecs.BOM_UTF8)
    split = _from_document if _DOCUMENT.match(first) else _from_lines
    batches = filter(None, split(chain([first], blocks)))
    for number, rows in enumerate(batches):
        if not holds_rows and number == 0 and len(rows) == 1 and _is_whole_table(rows[0]):
            raise InputError("one JSON object holds the whole table. Save an array of rows, or one a line.")
        yield pack(rows)


def _from_lines(blocks: Iterator[bytes]) -> Iterator[list[bytes]]:
    rest = b""
    for block in chain(blocks, [b"\n"]):
        lines = (rest + block).splitlines()
        rest = b"" if not lines or block.endswith((b"\n", b"\r")) else lines.pop()
        yield [line.removesuffix(b",") for line in lines if line and not line.isspace()]


def _from_document(blocks: Iterator[bytes]) -> Iterator[list[bytes]]:
    # Only where each object ends is wanted, and reading its numbers would take most of the time.
    decoder, rest, done = json.JSONDecoder(parse_float=len, object_pairs_hook=len), "", 0
    for block in codecs.iterdecode(blocks, "utf-8"):
        text, rows, at = rest + block, [], 0
        while (gap := _BETWEEN_OBJECTS.match(text, at)) and (at := gap.end()) < len(text):
            try:
                _, end = decoder.raw_decode(text, at)
            except ValueError, RecursionError:  # most often, the next block holds its end
                break
            # JSON has line ends only between values, so the row can go on one line.
            rows.append(text[at:end].encode().translate(None, b"\r\n"))
            at = end
        rest, done = text[at:], done + len(rows)
        yield rows
        if len(rest) > MAX_MESSAGE_BYTES:
            break
    if rest:
        raise InputError(f"row {done + 1:,} is not well-formed JSON, or is too large. Mend it.")


def parse_json(row: bytes | str | None) -> Any:
    """None if it is not JSON."""
    try:
        return json.loads(row or b"")
    except ValueError, RecursionError:
        return None


def parse_object(row: bytes | str | None) -> dict[str, Any] | None:
    """The JSON object in those bytes; None for anything else."""
    return value if isinstance(value := parse_json(row), dict) else None


def _is_whole_table(row: bytes) -> bool:
    """As in {"rows": [...]}, or pandas' {"age": {"0": 31, ...}}."""
    values = (parse_object(row) or {}).values()
    has_rows = any(isinstance(value, list) and value and isinstance(value[0], dict) for value in values)
    return has_rows or any(isinstance(value, dict) and "0" in value for value in values)


class JsonPicker:
    """Finds columns as a table's are found: whatever the case of the keys or the spelling of the dates."""

    def __init__(self, columns: Sequence[Column], first_rows: pa.Array) -> None:
        rows = [parse_object(row) or {} for row in first_rows[:_ROWS_FOR_KEYS].to_pylist()]
        keys = list(dict.fromkeys(key for row in rows for key in row))
        flat = {key for row in rows for key, value in row.items() if not _may_have_parts(value)}
        self._as_saved = {column: _as_saved(column, columns, keys, flat) for column in columns}
        self._decoder = JsonDecoder(list(self._as_saved.values()), also_by_name=True)
        self._dates = DateSpelling()

    def pick(self, rows: pa.Array) -> RawBatch:
        """Decodes a batch of rows into the config's columns, with dates in ISO 8601."""
        raw = self._decoder.decode(rows)
        found = {column: raw.columns[saved] for column, saved in self._as_saved.items()}
        for column in found:
            if column.type == "time" and not column.format:
                found[column] = self._dates.read(found[column])
        return replace(raw, columns=found)


def _may_have_parts(value: object) -> bool:
    return isinstance(value, dict | list | None) or (
        isinstance(value, str) and value.lstrip().startswith(("{", "["))
    )


def _as_saved(column: Column, columns: Sequence[Column], keys: Sequence[str], flat: set[str]) -> Column:
    """`flat` has the keys that hold a plain value."""
    if column.path.split(".")[0] in flat and "." in column.path and column.path not in keys:
        # A plain table of nested events.
        return replace(column, path=column.name)
    if {column.path, column.path.split(".")[0]} & set(keys) or not may_go_by_name(column, columns):
        column = replace(column, name=column.path)  # else a null there would be filled from another field
    alike = [key for key in keys if plain(key) == plain(column.path)]
    if column.path in keys or len(alike) != 1:
        return column
    return replace(column, name=alike[0], path=alike[0])
